"""Threat Dragon and TM-BOM files."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drafts import Imported
from tmgrade import TmgradeError
from tmgrade.formats.diagrams.picture import Picture
from tmgrade.formats.diagrams.readers.geometry import Box
from tmgrade.gold.importing import import_gold
from tool_files import places


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("import") / "model.json"

    def read(model, **options):
        file.write_text(json.dumps(model))
        return Imported(import_gold(file, **options))

    return read


def dragon(*diagrams):
    listed = [{"title": "View", "cells": cells} for cells in diagrams]
    return {"version": "2.3.0", "summary": {"title": "Shop"}, "detail": {"diagrams": listed}}


def node(name, x, y, shape="process", size=(40, 40), **data):
    place = {"position": {"x": x, "y": y}, "size": {"width": size[0], "height": size[1]}}
    return {"id": name, "shape": shape, **place, "data": {"name": name, **data}}


def box(name, x, y, *size):
    return node(name, x, y, "trust-boundary-box", size)


def point(at):
    return {"cell": at} if isinstance(at, str) else {"x": at[0], "y": at[1]}


def line(name, start, *rest, shape="flow", **data):
    ends = {"source": point(start), "target": point(rest[-1]), "vertices": [*map(point, rest[:-1])]}
    return {"shape": shape, **ends, "data": {"name": name, **data}}


def curve(name, *points):
    return line(name, *points, shape="trust-boundary-curve")


ROW = [node("A", 0, 0, "actor"), node("B", 200, 0), node("C", 400, 0, "store")]
CHAIN = [*ROW, line("order", "A", "B"), line("save", "B", "C")]


def test_cells_become_nodes_and_flows_and_the_rest_is_listed(read):
    cells = [
        *ROW,
        line("card\npayment", "A", "B", threats=[{}, {}], outOfScope=True),
        line("", "B", "C", isBidirectional=True),
        node("Draft only", 0, 90, "td-text-block"),
        node("?", 0, 90, "cloud"),
    ]
    got = read(dragon(cells))
    assert got.kinds == {"A": "external_actors", "B": "components", "C": "data_stores"}
    assert got.flows == [("A", "B", "card payment"), ("B", "C", ""), ("C", "B", "")]
    for said in (
        "text block 'Draft only'",
        "unknown shape 'cloud'",
        "out of scope",
        "two flows",
    ):
        assert said in got.notes


def test_a_name_may_be_only_in_what_is_drawn(read):
    cells = [
        node("", 0, 0) | {"id": "a", "attrs": {"text": {"text": "Till"}}},
        node("", 90, 0) | {"id": "b", "shape": "rect", "data": {"type": "tm.Store"}},
        line("Data Flow", "a", "b") | {"labels": [{"attrs": {"label": {"text": "sale"}}}]},
        line("", "b", "a") | {"labels": ["price"]},
        box("", -5, -5, 50, 50) | {"attrs": {"headerText": {"text": "Floor"}}},
        box("", 85, -5, 50, 50),
    ]
    got = read(dragon(cells))
    assert got.flows == [("Till", "Unnamed store 1", "sale"), ("Unnamed store 1", "Till", "price")]
    assert list(got.zones) == ["Floor", "Boundary around Unnamed store 1"]


def test_a_loose_end_joins_a_node_only_if_it_is_near(read):
    loose = [line("near", (50, 20), "B"), line("far", "B", (300, 300)), line("stale", "B", "deleted")]
    got = read(dragon([*ROW, *loose, line("both", (245, 20), (395, 20)), line("self", "B", (245, 20))]))
    assert got.flows == [("A", "B", "near"), ("B", "C", "both")]
    assert "guessed: The flow 'near' has a loose end, now on 'A'" in got.notes
    assert got.notes.count("is on no node and near none") == 3


def test_a_loose_end_is_measured_only_against_the_nodes_around_it(read, monkeypatch):
    measured, distance = [], Box.distance
    monkeypatch.setattr(Box, "distance", lambda *both: measured.append(both) or distance(*both))
    nodes = [node(f"N{n}", 200 * n, 0) for n in range(300)]
    wide = node("Wide", 0, 500, size=(60_000, 40))
    got = read(dragon([*nodes, wide, *(line("", (200 * n - 9, 0), (200 * n, 460)) for n in range(300))]))
    assert got.flows == [(f"N{n}", "Wide", "") for n in range(300)]
    assert len(measured) < 10 * len(nodes)


def test_boxes_hold_what_is_centred_in_them_and_nest(read):
    got = read(dragon([*CHAIN, box("Data", 390, -5, 60, 60), box("Cloud", 210, -20, 300, 100)]))
    assert got.zones == {"Cloud": {"B", "Data"}, "Data": {"C"}}
    assert got.crossed == ["Cloud", "Data"]


def test_coordinates_may_be_text_and_a_boundary_without_any_is_reported(read):
    got = read(dragon([*CHAIN, box("Data", "390", "-5.5", "60", 60), box("Lost", None, 0, 60, 60)]))
    assert got.zones == {"Data": {"C"}}
    assert "dropped: The boundary 'Lost' has no position" in got.notes


def test_an_overlap_is_resolved_and_reported(read):
    got = read(dragon([*CHAIN, box("Left", 0, 0, 260, 50), box("Right", 200, 0, 250, 50)]))
    assert got.zones == {"Left": {"A", "B"}, "Right": {"C"}}
    assert "dropped: 'Right' overlaps another boundary, and loses 'B'." in got.notes


@pytest.mark.parametrize(
    ("points", "held"),
    [
        ([(100, -200), (100, 200)], {"A", "D"}),
        ([(100, 0), (100, 20), (100, 40)], {"A", "D"}),
        # Drawn on, this stroke would run between A and D.
        ([(120, 0), (80, 40)], {"A", "D"}),
        ([(380, 10), (380, -30), (470, -30), (470, 70), (380, 70), (381, 5)], {"C"}),
        ([(900, 0), (900, 50)], set()),
    ],
)
def test_a_curve_holds_its_smaller_side(read, points, held):
    more = [node("D", 0, 300), line("ask", "D", "A"), node("E", 200, 300), line("log", "B", "E")]
    got = read(dragon([*CHAIN, *more, curve("Edge", *points)]))
    assert got.zones == {"Edge": held}
    assert "is a line, not a box" in got.notes


def test_parallel_curves_make_every_flow_across_them_cross(read):
    got = read(dragon([*CHAIN, curve("", (100, -50), (100, 90)), curve("", (300, -50), (300, 90))]))
    assert got.crossed == ["Boundary around A", "Boundary around C"]


def test_several_diagrams_are_one_system_unless_one_is_picked(read):
    first = [*CHAIN, box("Cloud", 190, -5, 300, 60)]
    second = [*ROW[:2], node("D", 300, 0), line("order", "A", "B"), line("ship", "B", "D"), first[-1]]
    got = read(dragon(first, second))
    assert got.arrows == ["AB", "BC", "BD"]
    assert got.zones == {"Cloud": {"B", "C", "D"}}
    assert read(dragon(first, second), diagram=2).arrows == ["AB", "BD"]
    with pytest.raises(TmgradeError, match="no diagram 3: it has 2 diagrams"):
        read(dragon(first, second), diagram=3)


def test_namesakes_in_one_diagram_stay_apart(read):
    got = read(dragon([node("Worker", 0, 0), node("Worker", 90, 0) | {"id": "other"}]))
    assert [each["id"] for each in got.inventory["components"]] == ["worker", "worker-2"]
    assert "2 nodes are named 'Worker'" in got.notes


def bom_flow(title, source, destination):
    ends = [dict(zip(("type", "object"), end.split(), strict=True)) for end in (source, destination)]
    return {"symbolic_name": title, "title": title, "source": ends[0], "destination": ends[1]}


BOM = {
    "scope": {"title": "Shop"},
    "trust_zones": [{"symbolic_name": "orders", "title": "Back office"}],
    "actors": [{"symbolic_name": "buyer", "title": "Buyer", "trust_zone": "street"}],
    "components": [
        {"symbolic_name": "orders", "title": "Order service", "trust_zone": "orders"},
        {"symbolic_name": "tax", "title": "Tax module", "parent_component": "orders"},
    ],
    "data_stores": [{"symbolic_name": "orders", "title": "Order table", "trust_zone": "orders"}],
    "data_flows": [
        bom_flow("buy", "actor buyer", "component orders"),
        bom_flow("save", "#/$defs/component orders", "#/$defs/data-store orders"),
        bom_flow("rate", "data_store tax", "component orders"),
        bom_flow("refund", "component orders", "actor buyers"),
        {"title": "half", "source": {"type": "actor", "object": "buyer"}},
    ],
    "assumptions": [{}],
}


def test_a_tm_bom_with_the_slips_that_real_ones_have(read):
    got = read(BOM)
    assert got.flows == [
        ("Buyer", "Order service", "buy"),
        ("Order service", "Order table", "save"),
        ("Tax module", "Order service", "rate"),
        ("Order service", "buyers", "refund"),
    ]
    assert got.kinds["buyers"] == "external_actors"
    assert got.zones == {"Back office": {"Order service", "Tax module", "Order table"}, "street": {"Buyer"}}
    assert got.crossed == ["Back office", None, None, "Back office"]
    for said in ("'street' is not declared", "Did you mean 'buyer'?", "'half'", "store 'tax'", "1 assum"):
        assert said in got.notes


DRAWN = dragon([*CHAIN, box("Cloud", 190, -5, 300, 60), curve("", (100, 0), (100, 40))], CHAIN)
JUNK = st.sampled_from([None, "", "-", "B", 0, -1e300, 10**400, True, [], [7], {}])


@settings(max_examples=300)
@given(st.sampled_from([BOM, DRAWN]), st.data())
def test_a_damaged_model_gives_drawable_gold_or_a_refusal(read, model, data):
    model = copy.deepcopy(model)
    for _ in range(3):
        holder, key = data.draw(st.sampled_from(list(places(model))))
        holder[key] = copy.deepcopy(data.draw(JUNK))
    try:
        outcome = list(Picture(read(model).inventory).left_outside)
    except TmgradeError as refusal:
        outcome = refusal.code
    assert outcome in ([], "unimportable-file")
