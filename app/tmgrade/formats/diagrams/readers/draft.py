"""From a sketch to an inventory: names, ids, nesting and crossings."""

import hashlib
import re
from collections import Counter
from statistics import mode
from typing import Any, NamedTuple

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.core.vocabulary import BOUNDARIES, ELEMENT_TYPE, FLOWS, LLM_COMPONENTS, NODE_CLASSES
from tmgrade.formats.diagrams.picture import crossed
from tmgrade.formats.diagrams.readers.sketch import Flow, Part, Sketch, SketchNode, SketchZone, names

_LONGEST_ID = 60
_MEANINGLESS_ID = re.compile(r".{0,2}|[a-z]{0,8}-?\d+")
_LLM_NAME = re.compile(
    r"\b(llms?|(chat)?gpt\d*o?|claude|gemini|llama\d*|ollama|mistral|openai|anthropic|bedrock|vllm"
    r"|(language|foundation|chat)-models?)\b"
)


class Layout(NamedTuple):
    """An inventory's lists, and the id that each part of the sketch has in them."""

    lists: dict[str, Any]
    ids: dict[Part, str]


def lay_out(sketch: Sketch) -> Layout:
    """Only what the file says, for grading."""
    return _layout(sketch, blank_ids(sketch))


def blank_ids(sketch: Sketch) -> dict[Part, str]:
    """Ids that say nothing, so that none matches a gold id by chance."""
    parts: list[Part] = [*sketch.nodes, *sketch.flows, *sketch.zones]
    return {part: f"drawn-{n}" for n, part in enumerate(parts, 1)}


def build_draft(sketch: Sketch) -> Layout:
    """Valid gold for a person to check. What had to be made up is in the sketch's notes."""
    for what in sketch.unused:
        sketch.dropped(f"{what}, for which gold has no place.")
    _name_nodes(sketch)
    _name_zones(sketch)
    if not sketch.marks_llms:
        _guess_llms(sketch)
    ids = _ids([*sketch.nodes, *sketch.zones])
    return _layout(sketch, ids | _flow_ids(sketch.flows, ids))


def _layout(sketch: Sketch, ids: dict[Part, str]) -> Layout:
    paths = _nest(sketch)
    lists = {
        **{kind: [_node(node, ids) for node in sketch.nodes if node.kind == kind] for kind in NODE_CLASSES},
        FLOWS: [_flow(flow, paths, ids) for flow in sketch.flows],
        BOUNDARIES: _boundaries(sketch.zones, paths, ids),
        LLM_COMPONENTS: [ids[node] for node in sketch.nodes if node.llm],
        "missing_trust_boundaries": not sketch.zones,
    }
    return Layout(lists, ids)


# Nodes and boundaries match by name, and text with no letter or digit matches nothing. So each gets a name.


def _name_nodes(sketch: Sketch) -> None:
    unnamed = [node for node in sketch.nodes if not normalise(node.name)]
    for n, node in enumerate(unnamed, 1):
        node.name = node.own_id if normalise(node.own_id) else f"Unnamed {ELEMENT_TYPE[node.kind]} {n}"
        sketch.guessed(f"A node has no name and is now {quote(node.name)}.")
    originals = Counter(normalise(node.name) for node in sketch.nodes if not node.replica_of)
    for node in sketch.nodes:
        if (count := originals.pop(normalise(node.name), 0)) > 1:
            sketch.guessed(f"{count} nodes are named {quote(node.name)} and were kept apart.")


def _name_zones(sketch: Sketch) -> None:
    for n, zone in enumerate(sketch.zones, 1):
        if not normalise(zone.name):
            held = [node.name for node in sketch.nodes if node in zone.nodes]
            zone.name = f"Boundary around {listing(held, 2)}" if held else f"Unnamed boundary {n}"
            sketch.guessed(f"A trust boundary has no name and is now {quote(zone.name)}.")


def _guess_llms(sketch: Sketch) -> None:
    found = [
        node
        for node in sketch.nodes
        if node.kind != "data_stores" and _LLM_NAME.search(normalise(" ".join([node.name, *node.aliases])))
    ]
    for node in found:
        node.llm = True
    outcome = f"by their names, they are {names(found)}" if found else "none is listed"
    sketch.guessed(f"The file does not say which nodes are LLM components; {outcome}.")


_Paths = dict[Part, list[SketchZone]]
_Ids = dict[Part, str]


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


def _depth(zone: SketchZone) -> int:
    return 1 + _depth(zone.inside) if zone.inside else 0


def _ids(items: list[SketchNode | SketchZone]) -> _Ids:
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


def _node(node: SketchNode, ids: _Ids) -> dict[str, Any]:
    row: dict[str, Any] = {"id": ids[node], "name": node.name, "type": ELEMENT_TYPE[node.kind]}
    if node.aliases:
        row["aliases"] = node.aliases
    if node.replica_of:
        row["replica_of"] = ids[node.replica_of]
    return row


def _flow(flow: Flow, paths: _Paths, ids: _Ids) -> dict[str, Any]:
    return {
        "id": ids[flow],
        "from": ids[flow.source],
        "to": ids[flow.target],
        "label": flow.label,
        "crosses_boundary": ids[zone] if (zone := crossed(paths[flow.source], paths[flow.target])) else None,
    }


def _flow_ids(flows: list[Flow], ids: _Ids) -> _Ids:
    """No model arrives at these ids by itself, so a prediction that has them has seen the gold.

    They stay the same when the file is imported again, which keeps a contract's references good.
    """
    taken: dict[str, Flow] = {}
    repeats: Counter[str] = Counter()
    for flow in flows:
        what = "\n".join([ids[flow.source], ids[flow.target], flow.label])
        while (flow_id := _digest(what, repeats[what])) in taken:
            repeats[what] += 1
        taken[flow_id] = flow
    return {flow: flow_id for flow_id, flow in taken.items()}


def _digest(what: str, repeat: int) -> str:
    return "flow-" + hashlib.sha256(f"{repeat} {what}".encode()).hexdigest()[:6]


def _boundaries(zones: list[SketchZone], paths: _Paths, ids: _Ids) -> list[dict[str, Any]]:
    contains: dict[SketchZone, list[str]] = {zone: [] for zone in zones}
    for item, item_id in ids.items():
        if paths.get(item):
            contains[paths[item][-1]].append(item_id)
    return [
        {"id": ids[zone], "name": zone.name, "contains": contains[zone]}
        | ({"aliases": zone.aliases} if zone.aliases else {})
        for zone in zones
    ]
