"""The inventory."""

from collections.abc import Iterator

from tmgrade.core.text.phrasing import quote
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.model.inventory import Entry
from tmgrade.grading.rules.model import ERROR, WARNING, Hit, PackFamily
from tmgrade.grading.rules.references import (
    ELEMENTS,
    EVIDENCE,
    MEMBERS,
    NODES,
    PATHS,
    POSITIONS,
    repeated,
    unknown,
)

family = PackFamily("inventory", __doc__)

_LLM_COMPONENTS = "/inventory/llm_components/*"
_ENDS = ("/inventory/data_flows/*/from", "/inventory/data_flows/*/to")
_CONTAINED = "/inventory/trust_boundaries/*/contains/*"
_ID_LISTS = (
    *ELEMENTS.paths,
    _LLM_COMPONENTS,
    *POSITIONS.paths,
    *EVIDENCE.paths,
    *PATHS.paths,
    "/existing_controls/*/id",
)


@family.rule("repeated-id", ERROR, over=_ID_LISTS)
def repeated_id(doc: Document) -> Iterator[Hit]:
    """One list of elements, positions, controls, absences, claims or paths has the same id twice.

    Why: A reference to that id could mean either item. Ids that differ only in case or punctuation are equal.
    Fix: Drop the second item if it is a copy, or give it an id of its own.
    """
    for path in _ID_LISTS:
        yield from repeated(doc, path)


@family.rule("id-in-two-lists", WARNING, over=ELEMENTS.paths)
def id_in_two_lists(doc: Document) -> Iterator[Hit]:
    """Two lists of the inventory share an id.

    Why: A reference then goes to the node before the flow, and to the flow before the boundary.
    Fix: File each element once, and give a flow or boundary an id that no node has.
    """
    first: dict[str, Entry] = {}
    for kind, entries in doc.inventory.entries.items():
        for entry in entries:
            other = first.setdefault(entry.id_key, entry)
            if other.field != kind and entry.id_key:
                yield Hit(entry.place("id"), f"{quote(entry.id)} is also an id in {other.field}.")


@family.rule("unknown-flow-endpoint", ERROR, over=_ENDS, needs=NODES.paths)
def unknown_flow_endpoint(doc: Document) -> Iterator[Hit]:
    """A flow starts or ends at something that is no component, actor or store.

    Why: The arrow cannot be matched with the gold's, and the node it touches is never analysed.
    Fix: Use the node's id, and add the node to the inventory if the diagram draws it.
    """
    return unknown(doc, NODES, *_ENDS)


@family.rule("unknown-boundary-member", ERROR, over=[_CONTAINED], needs=MEMBERS.paths)
def unknown_boundary_member(doc: Document) -> Iterator[Hit]:
    """A boundary contains something that is no node or boundary.

    Why: Zones decide which flows cross a boundary and where an attacker stands.
    Fix: List only ids of nodes and nested boundaries, and add any node that the inventory lacks.
    """
    return unknown(doc, MEMBERS, _CONTAINED)


@family.rule("unknown-llm-component", ERROR, over=[_LLM_COMPONENTS, "/llm_subset/*"], needs=NODES.paths)
def unknown_llm_component(doc: Document) -> Iterator[Hit]:
    """An entry of `llm_components` or `llm_subset` is no node.

    Why: These lists pick the nodes that receive PHANTOM-B.
    Fix: Use the id of a component, actor or store of the inventory.
    """
    return unknown(doc, NODES, _LLM_COMPONENTS, "/llm_subset/*")
