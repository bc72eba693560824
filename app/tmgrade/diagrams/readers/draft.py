"""From a sketch to an inventory that is valid gold: names, ids, nesting and crossings."""

import hashlib
import re
from collections import Counter
from statistics import mode
from typing import Any, NamedTuple

from tmgrade.diagrams.readers.sketch import Flow, Node, Note, Sketch, UnimportableError, Zone, names
from tmgrade.text.phrasing import listing, normalise, quote, snippet
from tmgrade.vocabulary import BOUNDARIES, ELEMENT_TYPE, FLOWS, LLM_COMPONENTS, NODE_CLASSES

_LONGEST_ID = 60
_MEANINGLESS_ID = re.compile(r".{0,2}|[a-z]{0,8}-?\d+")
_LLM_NAME = re.compile(
    r"\b(llms?|(chat)?gpt\d*o?|claude|gemini|llama\d*|ollama|mistral|openai|anthropic|bedrock|vllm"
    r"|(language|foundation|chat)-models?)\b"
)


class Draft(NamedTuple):
    """An inventory for a person to check, and what to look at first."""

    inventory: dict[str, Any]
    notes: list[Note]


def build_draft(sketch: Sketch, *, system_id: str, system_name: str, source: str) -> Draft:
    if not sketch.nodes:
        raise UnimportableError("It has no nodes, so there is nothing to import.")
    _name_nodes(sketch)
    _name_flows(sketch)
    _name_zones(sketch)
    if not sketch.marks_llms:
        _guess_llms(sketch)
    paths = _nest(sketch)
    ids = _ids([*sketch.nodes, *sketch.zones])
    inventory = {
        "system_id": system_id,
        "system_name": system_name,
        "provenance": f"Imported from {source} ({sketch.format}). A draft that nobody has checked.",
        **{kind: [_node(node, ids) for node in sketch.nodes if node.kind == kind] for kind in NODE_CLASSES},
        FLOWS: _flows(sketch.flows, paths, ids),
        BOUNDARIES: _boundaries(sketch.zones, paths, ids),
        LLM_COMPONENTS: [ids[node] for node in sketch.nodes if node.llm],
        "missing_trust_boundaries": not sketch.zones,
    }
    return Draft(inventory, sorted(dict.fromkeys(sketch.notes), key=lambda note: note.kind))


# Matching is by name, and text with no letter or digit matches nothing. So everything gets a name.


def _name_nodes(sketch: Sketch) -> None:
    unnamed = [node for node in sketch.nodes if not normalise(node.name)]
    for n, node in enumerate(unnamed, 1):
        node.name = node.own_id if normalise(node.own_id) else f"Unnamed {ELEMENT_TYPE[node.kind]} {n}"
        sketch.guessed(f"A node has no name and is now {quote(node.name)}.")
    originals = Counter(normalise(node.name) for node in sketch.nodes if not node.replica_of)
    for node in sketch.nodes:
        if (count := originals.pop(normalise(node.name), 0)) > 1:
            sketch.guessed(f"{count} nodes are named {quote(node.name)} and were kept apart.")


def _name_flows(sketch: Sketch) -> None:
    for flow in sketch.flows:
        if not normalise(flow.label):
            flow.label = f"{snippet(flow.source.name)} to {snippet(flow.target.name)}"
            sketch.guessed(f"A flow has no label and is now {quote(flow.label)}.")


def _name_zones(sketch: Sketch) -> None:
    for n, zone in enumerate(sketch.zones, 1):
        if not normalise(zone.name):
            held = [node.name for node in sketch.nodes if node in zone.nodes]
            zone.name = f"Boundary around {listing(held, 2)}" if held else f"Unnamed boundary {n}"
            sketch.guessed(f"A trust boundary has no name and is now {quote(zone.name)}.")


def _guess_llms(sketch: Sketch) -> None:
    found = [
        node for node in sketch.nodes if node.kind != "data_stores" and _LLM_NAME.search(normalise(node.name))
    ]
    for node in found:
        node.llm = True
    outcome = f"by their names, they are {names(found)}" if found else "none is listed"
    sketch.guessed(f"The file does not say which nodes are LLM components; {outcome}.")


_Paths = dict[Node | Zone, list[Zone]]
_Ids = dict[Node | Zone, str]


def _nest(sketch: Sketch) -> _Paths:
    """The zones around each node and zone, outermost first. Overlaps go: no diagram of ours can show one."""
    paths: _Paths = {node: [] for node in sketch.nodes}
    # Widest first, so that a zone finds those around it already placed.
    for zone in sorted(sketch.zones, key=lambda zone: (-len(zone.nodes), _depth(zone))):
        held = [node for node in sketch.nodes if node in zone.nodes]
        if held:
            around = mode(sorted((tuple(paths[node]) for node in held), key=len))
        else:
            around = (*paths[zone.inside], zone.inside) if zone.inside in paths and zone.inside else ()
        paths[zone] = list(around)
        if outside := [node for node in held if paths[node] != paths[zone]]:
            sketch.dropped(f"{quote(zone.name)} overlaps another boundary, and loses {names(outside)}.")
        for node in set(held).difference(outside):
            paths[node].append(zone)
    return paths


def _depth(zone: Zone) -> int:
    return 1 + _depth(zone.inside) if zone.inside else 0


def _ids(items: list[Node | Zone]) -> _Ids:
    """The file's own id where it says something, else the name. Unique across nodes and boundaries."""
    ids: _Ids = {}
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    for item in items:
        own = normalise(item.own_id)
        stem = normalise(normalise(item.name if _MEANINGLESS_ID.fullmatch(own) else own)[:_LONGEST_ID])
        chosen = stem
        while chosen in taken:
            repeats[stem] += 1
            chosen = f"{stem}-{repeats[stem] + 1}"
        taken.add(chosen)
        ids[item] = chosen
    return ids


def _node(node: Node, ids: _Ids) -> dict[str, str]:
    row = {"id": ids[node], "name": node.name, "type": ELEMENT_TYPE[node.kind]}
    return row | {"replica_of": ids[node.replica_of]} if node.replica_of else row


def _flows(flows: list[Flow], paths: _Paths, ids: _Ids) -> list[dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {}
    repeats: Counter[str] = Counter()
    for flow in flows:
        # No model arrives at these ids by itself, so a prediction that has them has seen the gold.
        # They stay the same when the file is imported again, which keeps a contract's references good.
        what = "\n".join([ids[flow.source], ids[flow.target], flow.label])
        while (flow_id := _digest(what, repeats[what])) in rows:
            repeats[what] += 1
        start, end = paths[flow.source], paths[flow.target]
        crossed = [zone for zone in end if zone not in start] or [zone for zone in start if zone not in end]
        rows[flow_id] = {
            "id": flow_id,
            "from": ids[flow.source],
            "to": ids[flow.target],
            "label": flow.label,
            "crosses_boundary": ids[crossed[0]] if crossed else None,
        }
    return list(rows.values())


def _digest(what: str, repeat: int) -> str:
    return "flow-" + hashlib.sha256(f"{repeat} {what}".encode()).hexdigest()[:6]


def _boundaries(zones: list[Zone], paths: _Paths, ids: _Ids) -> list[dict[str, Any]]:
    contains: dict[Zone, list[str]] = {zone: [] for zone in zones}
    for item, item_id in ids.items():
        if paths[item]:
            contains[paths[item][-1]].append(item_id)
    return [{"id": ids[zone], "name": zone.name, "contains": contains[zone]} for zone in zones]
