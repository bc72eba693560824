"""A drawn diagram holds everything that is scored, and import reads all of it back."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tmgrade
from tmgrade.core import bundled
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.keys import normalise
from tmgrade.core.vocabulary import NODE_CLASSES
from tmgrade.formats.diagrams.picture import KEY_TITLE, Picture
from tmgrade.gold import parse_gold
from tmgrade.gold.importing import import_gold
from tmgrade.gold.render import draw


@pytest.mark.parametrize("system", sorted(tmgrade.load_gold_set()))
def test_each_bundled_diagram_imports_as_its_gold(system):
    gold = tmgrade.load_gold(bundled.GOLD_DIR / system)
    draft = import_gold(bundled.GOLD_DIR / system / "diagram.mmd")
    report = tmgrade.grade({"inventory": draft.inventory}, gold)
    assert report.metrics["inventory_macro_f1"].value == 1
    assert report.metrics["flow_wiring_f1"].value == (1 if gold.flows else None)
    assert [flow.crosses for flow in parse_gold(draft.inventory).flows] == [f.crosses for f in gold.flows]
    assert draft.inventory["system_id"] == system
    assert draft.notes == []


SYNTAX = ["end", "subgraph x", "Legend", KEY_TITLE, "-->", "%%", "#35;", "&amp;", "<br/>", "<b>", "\\n", "\n"]
SYNTAX += ["(replica of a)", "fa:fa-user", "`**a**`", "User", "LLM", "数据库", " ", *"\"'|;[](){}&a"]
NAMES = (
    st.lists(st.sampled_from(SYNTAX) | st.text(max_size=3), min_size=1, max_size=4)
    .map("".join)
    .filter(lambda name: normalise(one_line(name)))
)


@st.composite
def inventories(draw):
    names = draw(st.lists(NAMES, min_size=1, max_size=6, unique_by=one_line))
    nodes = [{"id": f"node-{n}", "name": name} for n, name in enumerate(names)]
    ids = st.sampled_from([node["id"] for node in nodes])
    zones = [{"id": f"zone-{n}", "name": draw(NAMES), "contains": []} for n in range(draw(st.integers(0, 3)))]
    inventory = {"system_id": "any", "system_name": "Any", **{kind: [] for kind in NODE_CLASSES}}
    for node in nodes:
        inventory[draw(st.sampled_from(NODE_CLASSES))].append(node)
        if (original := draw(st.none() | ids)) != node["id"]:
            node["replica_of"] = original
    for item, homes in [*((node, zones) for node in nodes), *((z, zones[:n]) for n, z in enumerate(zones))]:
        if home := draw(st.sampled_from([None, *homes])):
            home["contains"].append(item["id"])
    flows = draw(st.lists(st.fixed_dictionaries({"from": ids, "to": ids, "label": NAMES}), max_size=5))
    return inventory | {
        "data_flows": [flow | {"id": f"flow-{n}", "crosses_boundary": None} for n, flow in enumerate(flows)],
        "trust_boundaries": zones,
        "llm_components": draw(st.lists(ids, unique=True)),
    }


def shown(inventory):
    """Everything in the picture, without the order in which it is listed."""
    picture = Picture(inventory)
    nodes = {
        node.id: (node.kind, node.name, node.llm, node.replica_of, *(z.name for z in picture.around[node.id]))
        for node in picture.nodes.values()
    }
    arrows = [(nodes[arrow.source], nodes[arrow.target], arrow.label) for arrow in picture.arrows]
    zones = Counter(one_line(zone["name"]) for zone in inventory["trust_boundaries"])
    return Counter(nodes.values()), arrows, zones


@settings(max_examples=150)
@given(inventories())
def test_any_names_survive_drawing_and_importing(tmp_path_factory, inventory):
    file = tmp_path_factory.getbasetemp() / "round-trip.mmd"
    file.write_bytes(draw(parse_gold(inventory).inventory, "mmd"))
    assert shown(import_gold(file).inventory) == shown(inventory)
