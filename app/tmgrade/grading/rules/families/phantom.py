"""PHANTOM-B."""

from collections.abc import Iterator

from tmgrade.core.text.phrasing import listing, quote
from tmgrade.core.vocabulary import PHANTOM_B
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.dialects.pack.view import per_document
from tmgrade.grading.rules.families.phases import status
from tmgrade.grading.rules.model import ERROR, Hit, PackFamily
from tmgrade.grading.rules.references import NODES, spelled, unknown

family = PackFamily("phantom", __doc__)

SUBSET = "/llm_subset/*"
_ROW = "/phantom_considerations/*"
_LISTS = ("/phantom_coverage/expected_elements/*", "/phantom_coverage/complete_elements/*")
_NAMED = (*_LISTS, "/phantom_coverage/missing/*/element_id")
_LETTERS = frozenset(PHANTOM_B)


@per_document
def lacking_letters(doc: Document) -> dict[str, str]:
    """For each member of the LLM subset that is in the inventory, the letters that have no row."""
    written = set(doc.letter_pairs("phantom_considerations"))
    return {
        key: "".join([letter for letter in PHANTOM_B if (key, letter) not in written])
        for key in dict.fromkeys(map(doc.keys.__getitem__, doc.strings(SUBSET)))
        if key in doc.inventory.ids
    }


@family.rule("llm-subset-skipped", ERROR, over=["/inventory/llm_components/*"], needs=[SUBSET])
def llm_subset_skipped(doc: Document) -> Iterator[Hit]:
    """`llm_subset` is empty, though the document's own inventory lists LLM components.

    Why: An empty subset switches PHANTOM-B off.
    Fix: Put the inventory's `llm_components` in `llm_subset`, and run PHANTOM-B on them.
    """
    if not doc.columns[SUBSET] and (listed := listing(doc.strings("/inventory/llm_components/*"))):
        yield Hit("/llm_subset", f"The LLM subset is empty, but llm_components lists {listed}.")


@family.rule("unknown-phantom-element", ERROR, over=_NAMED, needs=NODES.paths)
def unknown_phantom_element(doc: Document) -> Iterator[Hit]:
    """`phantom_coverage` names something that is no node.

    Why: PHANTOM-B is counted for the nodes of the LLM subset.
    Fix: Use the ids in `llm_subset`.
    """
    return unknown(doc, NODES, *_NAMED)


@family.rule("phantom-letter", ERROR, over=[_ROW])
def phantom_letter(doc: Document) -> Iterator[Hit]:
    """A PHANTOM-B row has a letter that belongs only to STRIDE.

    Why: The schema allows both alphabets here, but such a row covers nothing.
    Fix: Use P, H, A, N, T, O, M or B, and move STRIDE rows to `stride_considerations`.
    """
    if not _LETTERS.issuperset(doc.strings(f"{_ROW}/letter")):
        for pointer, letter in doc.cells(f"{_ROW}/letter"):
            if letter not in _LETTERS:
                yield Hit(pointer, f"{quote(letter)} is no PHANTOM-B letter.")


@family.rule(
    "phantom-not-complete",
    ERROR,
    when=lambda doc: status(doc, "phantom") == "complete",
    needs=[SUBSET, f"{_ROW}/element_id", f"{_ROW}/letter", "/phantom_coverage/status", *_LISTS],
    after=["unknown-llm-component", "unknown-row-referent", "unknown-phantom-element", "phantom-letter"],
)
def phantom_not_complete(doc: Document) -> Iterator[Hit]:
    """PHANTOM-B says `complete`, but a member of the subset lacks a row or is not listed as done.

    Why: Complete means that all eight letters were considered for every LLM component.
    Fix: Write eight rows for each member of `llm_subset`. Otherwise set the status to `incomplete`.
    """
    says = "PHANTOM-B says complete"
    lacking = lacking_letters(doc)
    expected, done = map(doc.key_set, _LISTS)
    if rows := listing(f"{key} ({letters})" for key, letters in lacking.items() if letters):
        yield Hit("/phantom_considerations", f"{says}, but these have no row: {rows}.")
    elif doc.columns["/phantom_coverage/missing/*/letters/*"]:
        yield Hit("/phantom_coverage/missing", f"{says}, but it lists missing letters.")
    elif unlisted := lacking.keys() - expected:
        names = spelled(doc, SUBSET, unlisted)
        yield Hit("/phantom_coverage/expected_elements", f"{says}, but it does not expect {names}.")
    elif unlisted := expected - done:
        names = spelled(doc, _LISTS[0], unlisted)
        yield Hit("/phantom_coverage/complete_elements", f"{says}, but it does not list {names} as complete.")
