import json
import re
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from tmgrade import load_gold
from tmgrade.core import bundled
from tmgrade.core.errors import TmgradeError, UnavailableError
from tmgrade.core.text.escaping import mermaid_text
from tmgrade.formats.diagrams import graphviz
from tmgrade.formats.diagrams.picture import Picture
from tmgrade.formats.diagrams.stamp import stamp_of
from tmgrade.gold import parse_gold
from tmgrade.gold.render import KINDS, Mark, draw, render

AWKWARD = [
    '"] ; x -> y',
    "</svg><script>a()</script>",
    "&lt; &amp; &#60;",
    r"\N \G \l C:\new\\",
    "<!-- a --> <title>b</title>",
    "%% #35; `c` |",
    "数据库 ❤",
]


def groups(svg):
    """The SVG's nodes, arrows and boundaries, by id."""
    return {group.get("id"): group for group in ElementTree.fromstring(svg).iterfind(".//{*}g[@class]")}


def text_of(group):
    return " ".join(text.text for text in group.iterfind("{*}text"))


def boundaries(**contains):
    return [{"id": name, "name": name, "contains": members.split()} for name, members in contains.items()]


def outline(zone):
    return [node.id for node in zone.nodes] + [{inner.name: outline(inner)} for inner in zone.zones]


def stores(count, name="A store"):
    return [{"id": f"store-{n}", "name": name} for n in range(count)]


def test_mermaid_shows_each_kind_by_shape(inventory):
    inventory["data_stores"].append({"id": "copy", "name": "Standby", "replica_of": "Tickets"})
    lines = {line.strip() for line in draw(inventory, "mmd").decode().splitlines()}
    assert lines >= {
        'n1["Ticket desk"]',
        'n3(["Shopper"])',
        'n5[("Ticket archive")]',
        'n7[("Standby<br/>(replica of Ticket archive)")]',
        'subgraph b1["Public web"]',
        'n3 -->|"new ticket"| n1',
    }
    assert {line for line in lines if line.startswith("class n")} == {"class n2 llm", "class n4 llm"}


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ('say "hi" <b>', "say #quot;hi#quot; #60;b#62;"),
        ("%%{init}%% #35; `a|b`", "#37;#37;{init}#37;#37; #35;35; #96;a#124;b#96;"),
        ("two\r\nlines\0", "two lines"),
        ("direction LR", "direction#32;LR"),
        ("fa:fa-car **b** $$x$$", "fa#58;fa-car #42;#42;b#42;#42; #36;#36;x#36;#36;"),
        ("HTTPS: user_id (v2)", "HTTPS: user_id (v2)"),
        ("", " "),
    ],
)
def test_text_stays_text_in_mermaid(text, safe):
    assert mermaid_text(text) == safe


@pytest.mark.usefixtures("graphviz")
def test_text_stays_text_in_svg(inventory):
    inventory["components"] += [{"id": f"odd-{n}", "name": name} for n, name in enumerate(AWKWARD)]
    inventory["data_flows"] = [
        {"id": f"odd-{n}", "from": "desk", "to": f"odd-{n}", "label": name} for n, name in enumerate(AWKWARD)
    ]
    inventory["trust_boundaries"] = [{"id": f"odd-{n}", "name": name} for n, name in enumerate(AWKWARD)]
    inventory["components"][0]["name"] = "two\nlines\0\x1b"
    drawn = [text_of(group) for group in groups(draw(inventory, "svg")).values()]
    assert [drawn.count(name) for name in AWKWARD] == [3] * len(AWKWARD)
    assert "two lines" in drawn


@pytest.mark.usefixtures("graphviz")
def test_each_arrowhead_is_at_its_target_and_each_label_on_its_arrow(inventory):
    inventory["data_flows"] += [
        {"id": "loop", "from": "desk", "to": "desk", "label": "retry"},
        {"id": "bare", "from": "tickets", "to": "shopper"},
    ]
    drawn = groups(draw(inventory, "svg"))

    def nearest_node(x, y):
        places = {key: group.find("{*}text") for key, group in drawn.items() if re.fullmatch(r"n\d+", key)}
        return min(
            places,
            key=lambda key: abs(float(places[key].get("y")) - y) + abs(float(places[key].get("x")) - x),
        )

    for n, arrow in enumerate(Picture(inventory).arrows, 1):
        before = f"e{n}" if arrow.label else arrow.source
        tip = drawn[f"a{n}-{before}-to-{arrow.target}"].find("{*}polygon").get("points").split()[1]
        assert nearest_node(*map(float, tip.split(","))) == arrow.target
        if arrow.label:
            assert text_of(drawn[f"e{n}"]) == arrow.label
            assert drawn[f"a{n}-{arrow.source}-to-e{n}"].find("{*}polygon") is None


@pytest.mark.usefixtures("graphviz")
def test_a_mark_shows_as_text_and_line_and_needs_no_inline_style(inventory):
    missed = Mark("missed", "#b00020", "dotted")
    places = [("components", "drafter"), ("data_flows", "g1"), ("trust_boundaries", "public")]
    svg = draw(inventory, "svg", marks=dict.fromkeys(places, missed))
    drawn = groups(svg)
    marked = {text_of(group) for group in drawn.values() if text_of(group).endswith("missed")}
    assert marked == {"Reply drafter missed", "new ticket missed", "Public web missed"}
    for shape in (drawn["n2"].find("{*}polygon"), drawn["a1-e1-to-n1"].find("{*}path")):
        assert (shape.get("stroke"), shape.get("stroke-dasharray")) == ("#b00020", "1,5")
    assert drawn["n2"].find("{*}polygon").get("stroke-width") == "5"
    assert b"style" not in svg


@pytest.mark.parametrize(
    ("contains", "expected"),
    [
        ({"inner": "desk", "outer": "inner drafter"}, [{"outer": ["n2", {"inner": ["n1"]}]}]),
        ({"inner": "desk", "outer": "desk drafter"}, [{"outer": ["n2", {"inner": ["n1"]}]}]),
        ({"inner": "desk drafter", "outer": "inner"}, [{"outer": [{"inner": ["n1", "n2"]}]}]),
        ({"a": "b desk", "b": "a drafter"}, [{"a": [{"b": ["n1", "n2"]}]}]),
        ({"a": "a desk drafter", "empty": ""}, [{"a": ["n1", "n2"]}, {"empty": []}]),
    ],
)
def test_boundaries_nest_however_the_gold_says_so(inventory, contains, expected):
    picture = Picture(inventory | {"trust_boundaries": boundaries(**contains)})
    assert outline(picture.page) == ["n3", "n4", "n5", "n6", *expected]
    assert not picture.left_outside


def test_boundaries_that_the_gold_calls_missing_are_not_drawn(inventory):
    assert b"Public web" not in draw(inventory | {"missing_trust_boundaries": True}, "mmd")


def test_the_fingerprint_follows_what_is_drawn_and_not_ids_or_context(inventory):
    def after(old, new):
        return Picture(json.loads(json.dumps(inventory).replace(old, new))).fingerprint

    unseen = [('"desk"', '"other-id"'), ('"g1"', '"other-id"'), ("AI-PaaS", "IaaS")]
    seen = [
        ("Ticket desk", "Desk"),
        ("new ticket", "ticket"),
        ("Public web", "Web"),
        ('"from": "shopper", "to": "desk"', '"from": "desk", "to": "shopper"'),
        ('["shopper"]', "[]"),
        ('["drafter", "llm"]', '["llm"]'),
        ('"id": "macros"', '"id": "macros", "replica_of": "tickets"'),
    ]
    assert {after(*change) for change in unseen} == {Picture(inventory).fingerprint}
    assert len({after(*change) for change in seen} - {Picture(inventory).fingerprint}) == len(seen)


@pytest.mark.usefixtures("graphviz")
def test_the_stamp_leaves_a_png_sound(inventory):
    png = draw(inventory, "png")
    names, at = [], 8
    while at < len(png):
        end = at + 8 + int.from_bytes(png[at : at + 4])
        assert zlib.crc32(png[at + 4 : end]) == int.from_bytes(png[end : end + 4])
        names.append(png[at + 4 : at + 8])
        at = end + 4
    assert (names[:2], names[-1]) == ([b"IHDR", b"tEXt"], b"IEND")
    assert stamp_of(png) == (Picture(inventory).fingerprint, True)


@pytest.mark.usefixtures("graphviz")
def test_threads_may_draw_at_once(inventory):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: draw(inventory, "svg"), range(4)))) == 1


def test_without_the_extra_only_new_pictures_are_refused(inventory, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    folder = bundled.GOLD_DIR / "support-copilot"
    for kind in KINDS:
        assert render(load_gold(folder), kind) == (folder / f"diagram.{kind}").read_bytes()
    assert render(parse_gold(inventory), "mmd").startswith(b"flowchart")
    with pytest.raises(UnavailableError, match=r"tmgrade\[diagrams\]"):
        render(parse_gold(inventory), "png")


def test_other_gold_under_a_bundled_id_gets_its_own_diagram(inventory):
    assert b"Ticket desk" in render(parse_gold(inventory | {"system_id": "support-copilot"}), "mmd")


@pytest.mark.parametrize(
    ("kind", "more", "cause"),
    [
        ("svg", {"data_stores": stores(500)}, "512 nodes and flows"),
        ("svg", {"data_stores": stores(1, "x" * 1001)}, "1,001 characters"),
        ("mmd", {"trust_boundaries": stores(198)}, "201 trust boundaries"),
    ],
)
def test_what_is_too_large_to_read_is_refused(inventory, kind, more, cause):
    with pytest.raises(TmgradeError, match=cause) as refusal:
        draw(inventory | {key: inventory[key] + items for key, items in more.items()}, kind)
    assert refusal.value.code == "diagram-too-large"


@pytest.mark.usefixtures("graphviz")
def test_a_png_is_refused_rather_than_shrunk(inventory, monkeypatch):
    monkeypatch.setattr(graphviz, "MOST_PIXELS", 500)
    with pytest.raises(TmgradeError, match="over 500 pixels"):
        draw(inventory, "png")


def test_a_slow_layout_is_stopped(inventory, monkeypatch):
    monkeypatch.setattr(graphviz, "MOST_SECONDS", 0.001)
    with pytest.raises(TmgradeError, match="no layout"):
        draw(inventory, "svg")


@pytest.mark.usefixtures("graphviz")
def test_a_failure_of_graphviz_is_a_refusal():
    with pytest.raises(TmgradeError, match="Graphviz could not draw") as refusal:
        graphviz.run_dot("digraph {", "svg")
    assert refusal.value.code == "diagram-failed"
