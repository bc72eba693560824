"""Metrics of agreement between a pipeline's answers to the image, SVG and Mermaid of one system."""

from tmgrade.grading.metrics.case import Case
from tmgrade.grading.metrics.definition import agreement, no_inventory, zero_threats_expected

_OF_THREATS = (no_inventory, zero_threats_expected)


@agreement("inventory_jaccard", title="Inventory agreement", rubric="inventory", null_when=[no_inventory])
def inventory_jaccard(case: Case) -> set[str]:
    """The same ids from each format."""
    return case.answer.inventory.ids


@agreement("referent_jaccard", title="Referent agreement", rubric="inventory", null_when=_OF_THREATS)
def referent_jaccard(case: Case) -> set[str]:
    """Threats on the same ids."""
    return case.placed.keys() - {""}


# An unaligned id is marked, so that it cannot pass for a gold id that happens to be spelled the same.


@agreement(
    "aligned_inventory_jaccard",
    title="Aligned inventory agreement",
    rubric="inventory",
    null_when=[no_inventory],
)
def aligned_inventory_jaccard(case: Case) -> set[str]:
    """The same elements, whatever their ids."""
    aligned = {(entry.field, entry.id_key) for entry in case.alignment.stands_for}
    entries = (entry for entries in case.answer.inventory.entries.values() for entry in entries)
    unaligned = {
        f"?{each.id_key}" for each in entries if each.id_key and (each.field, each.id_key) not in aligned
    }
    return unaligned | {element.id_key for element in case.alignment.seen_as}


@agreement(
    "aligned_referent_jaccard", title="Aligned referent agreement", rubric="inventory", null_when=_OF_THREATS
)
def aligned_referent_jaccard(case: Case) -> set[str]:
    """Threats on the same elements."""
    return {element.id_key if element else f"?{key}" for key, element in case.placed.items() if key}
