import re

import pytest

from drafts import Imported
from tmgrade import TmgradeError
from tmgrade.gold.importing import import_gold


@pytest.fixture
def read(tmp_path):
    def read(body, header="flowchart LR\n", encoding="utf-8", **options):
        file = tmp_path / "shop.mmd"
        file.write_bytes((header + body).encode(encoding))
        return Imported(import_gold(file, **options))

    return read


PROCESS_SHAPES = ["[%]", "(%)", "[[%]]", "((%))", "(((%)))", ">%]", "{%}", "{{%}}", "(-%-)", " [%]"]
PROCESS_SHAPES += ["[/%/]", "[\\%\\]", "[/%\\]", "[\\%/]", "@{ shape: hex, label: % }"]


@pytest.mark.parametrize(
    ("written", "name"), [("Till 2", "Till 2"), ('"a (b), [c]; {d}"', "a (b), [c]; {d}")]
)
@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        *((shape, "components") for shape in PROCESS_SHAPES),
        ("([%])", "external_actors"),
        ("[%]:::external", "external_actors"),
        ("[(%)]", "data_stores"),
        ("[(%)]:::external", "data_stores"),
        ("[%]:::dbStyle", "data_stores"),
        ("[|borders:tb|%]", "data_stores"),
        ("[|borders:lt|%]", "components"),
        ("@{ shape: bucket, label: % }", "data_stores"),
        ("@{\n  label: %\n  shape: lin-cyl\n}", "data_stores"),
    ],
)
def test_every_shape(read, shape, kind, written, name):
    got = read(f"A{shape.replace('%', written)}-->B")
    assert got.kinds == {name: kind, "B": "components"}
    assert got.arrows == [name + "B"]


@pytest.mark.parametrize(
    "link",
    [
        *(
            "-->|pay - now|",
            ' ---> |"pay - now"| ',
            "-.->|pay - now|",
            "==>|pay - now|",
            " e1@-->|pay - now|",
        ),
        *(" -- pay - now --> ", '--"pay - now"--->', " -. pay - now .-> ", " == pay - now ==> "),
        *(" -- pay - now --o ", " -- pay\n  - now --> ", " -. pay\n - now .-> ", "\n  -->|pay<br>- now|\n  "),
    ],
)
def test_every_way_to_label_an_arrow(read, link):
    assert read(f"A{link}B").flows == [("A", "B", "pay - now")]


@pytest.mark.parametrize(
    ("links", "arrows", "note"),
    [
        (["<-->", "<==>", "<-.->", "o--o", "x--x", "<-- sync -->"], ["AB", "BA"], "became two flows"),
        (["---", "===", "-.-", "-- sync ---"], ["AB"], "has no arrowhead"),
        (["<---", "<-.-"], ["BA"], "from the second to the first"),
        (["--x"], ["AB"], "ends in a cross"),
        (["~~~"], [], ""),
    ],
)
def test_links_that_are_not_one_plain_arrow(read, links, arrows, note):
    for link in links:
        got = read(f"A {link} B")
        assert got.arrows == arrows
        assert note in got.notes


def test_chains_groups_and_semicolons(read):
    got = read("A & B --> C -- go --> D & E; E-->F;\nx-->o", header="graph TD;")
    assert got.arrows == ["AC", "BC", "CD", "CE", "EF", "xo"]
    assert [label for *_, label in got.flows[:4]] == ["", "", "go", "go"]


def test_ids_may_be_any_word(read):
    ids = ["网关", "Größe", "api-gw", "a.b", "endpoint", "classifier", "styles", "subgraphs", "R&D", "7"]
    assert list(read("\n".join(f"{each}-->{ids[0]}" for each in ids)).kinds) == ids


def test_what_is_not_structure_is_passed_over(read):
    header = (
        '---\ntitle: "Corner: shop"\nconfig:\n  theme: dark\n---\n%%{init: {\n"a": 1}}%%\n%% X --> Y\ngraph\n'
    )
    body = """accTitle: P --> Q
        accDescr { R --> S
        }
        A e1@--> B %% T --> U
        e1@{ animate: true }
        classDef hot fill:#f96,stroke:#333; class A,B hot
        style A fill:#bbf
        linkStyle 0 stroke:#ff3;
        click A "page;C" "tip"
    """
    got = read(body, header)
    assert (list(got.kinds), got.arrows) == (["A", "B"], ["AB"])
    assert (got.inventory["system_id"], got.inventory["system_name"]) == ("corner-shop", "Corner: shop")


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Web and<br/>shop and<BR>front\\nend\n  two", "Web and shop and front end two"),
        ("**Web** shop", "Web shop"),
        ("<b>Web</b> <span style='color:red'>shop</span>", "Web shop"),
        ("List<Order>", "List<Order>"),
        ("#quot;C#35;#quot; &amp; #9829; &#65; #nosuch;", '"C#" & ♥ A #nosuch;'),
        ("#60;br#62; #35;35;", "<br> #35;"),
        ("`**Web** _shop_ of_a_kind`", "Web shop of_a_kind"),
        ("fa:fa-lock Vault", "Vault"),
        ("🔒", "till"),
    ],
)
def test_a_name_is_the_text_that_is_shown(read, written, name):
    assert list(read(f'till["{written}"]').kinds) == [name]


def test_subgraphs_nest_and_the_first_to_close_holds_a_node(read):
    got = read("""
        A --> B
        subgraph cloud [Our cloud]
          direction TB
          B --> C
          subgraph "Data (EU)"
            C --> D
          end
          subgraph Not yet used
          end
        end
        subgraph office; E --> B; end
    """)
    assert got.zones == {
        "Our cloud": {"B", "Data (EU)", "Not yet used"},
        "Data (EU)": {"C", "D"},
        "Not yet used": set(),
        "office": {"E"},
    }
    assert got.crossed == ["Our cloud", "Data (EU)", None, "Our cloud"]
    assert got.inventory["missing_trust_boundaries"] is False


def test_subgraphs_that_name_each_other_form_no_loop(read):
    assert read("subgraph p\nA\nq\nend\nsubgraph q\nB\np\nend").zones == {"p": {"A", "q"}, "q": {"B"}}


def test_links_to_subgraphs(read):
    got = read("""
        A -->|call| two
        subgraph two; B; C; end
        subgraph more; D; E; end
        subgraph empty [F]
        end
        two --> more
        B --> two
        A --> empty
    """)
    assert got.arrows == ["AB", "AC", "AF"]
    assert list(got.zones) == ["two", "more"]
    assert "guessed: The link from 'A' to 'two' became a flow for each node in 'two'." in got.notes
    assert "dropped: The link from 'two' to 'more'" in got.notes
    assert "dropped: The link from 'B' to 'two'" in got.notes


def test_a_legend_is_left_out_unless_the_system_uses_it(read):
    legend = "A --> B\nsubgraph Legend\nK --> L\nend\nB ~~~ K\n"
    assert (read(legend).arrows, read(legend).zones) == (["AB"], {})
    assert read(legend).inventory["missing_trust_boundaries"] is True
    assert read(legend + "B --> K").zones == {"Legend": {"K", "L"}}


@pytest.mark.parametrize(
    ("node", "frame", "kind", "clue"),
    [
        ("[End users]", "Site", "external_actors", "name"),
        ("[User service]", "Site", "components", ""),
        ("[Orders DB (EU)]", "Site", "data_stores", "name"),
        ("[OrdersDB]", "Site", "data_stores", "name"),
        ("[Redis sessions]", "Site", "data_stores", "name"),
        ('["Sessions<br/>(Redis)"]', "Site", "data_stores", "name"),
        ("[Database proxy]", "Data tier", "components", ""),
        ("[External tax API]", "Site", "external_actors", "name"),
        ("[External load balancer]", "Site", "components", ""),
        ("[fa:fa-user-tie Night shift]", "Site", "external_actors", "icon"),
        ("[🗄️ Stock]", "Site", "data_stores", "icon"),
        ('@{ icon: "mdi:database", label: Stock }', "Site", "data_stores", "icon"),
        ("[Tax API]", "Third-party services", "external_actors", "the frame around them"),
        ("[Tax API]", "External-facing DMZ", "components", ""),
        ("[Stock]", "Data tier", "data_stores", "the frame around them"),
        ("([Stock DB])", "Data tier", "external_actors", "shape or class"),
    ],
)
def test_a_kind_comes_from_the_best_clue_whatever_else_is_marked(read, node, frame, kind, clue):
    got = read(f"subgraph f [{frame}]\nA{node}\nend\nB([Bank]) --> C[(Books)]")
    ((name, found),) = [each for each in got.kinds.items() if each[0] not in ("Bank", "Books")]
    assert found == kind
    assert re.search(
        f"(By {clue}|otherwise), these are {kind.replace('_', ' ')}: '{re.escape(name)}'", got.notes
    )


def test_names_decide_the_llms_only_where_none_is_marked(read):
    assert read("a[Helper] --> b[GPT-4o]").llms == ["GPT-4o"]
    assert read("a[Helper]:::llm --> b[GPT-4o]").llms == ["Helper"]
    assert read('a["Helper<br/>(Claude)"] --> b[Till]').llms == ["Helper"]


@pytest.mark.parametrize(
    ("written", "name", "subtitle"),
    [
        ("Till<br/><small>front desk</small>", "Till", "front desk"),
        ("<b>Till</b><br>front desk", "Till", "front desk"),
        ("`**Till**\n  front desk`", "Till", "front desk"),
        ("Till<br/><i>front desk</i>", "Till", "front desk"),
        ("Till<br/>Java 21", "Till", "Java 21"),
        ("Web<br/>till<br/>(Kiosk mode)", "Web till", "Kiosk mode"),
        ("🔒 Till gateway\\nKong", "Till gateway", "Kong"),
        ("Search and<br/>browse pages", "Search and browse pages", None),
        ("<small>Till</small>", "Till", None),
    ],
)
def test_a_subtitle_is_an_alias_and_a_wrapped_name_stays_whole(read, written, name, subtitle):
    (node,) = read(f'a["{written}"]').inventory["components"]
    assert (node["name"], node.get("aliases", [None])[-1]) == (name, subtitle)


@pytest.mark.parametrize(
    ("written", "names"),
    [
        ("Worker<br/>Celery", ["Worker", "Worker Celery", "Celery"]),
        ("Frontend<br/>Elm", ["Frontend", "Frontend Elm", "Elm"]),
        ("Cache<br/>Redis", ["Cache", "Cache Redis", "Redis"]),
        ("Ledger<br/>PostgreSQL", ["Ledger", "Ledger PostgreSQL", "PostgreSQL"]),
        ("Mailer<br/>sends receipts", ["Mailer", "Mailer sends receipts", "sends receipts"]),
        ("Auth<br/>Service<br/>Go", ["Auth Service", "Auth Service Go", "Go"]),
        ("API<br/>Gateway", ["API Gateway", "API"]),
        ("Price list<br/>service", ["Price list service", "Price list"]),
        ("Billing<br/>Zuora", ["Billing Zuora", "Billing", "Zuora"]),
        ("Amazon<br/>S3", ["Amazon S3", "Amazon", "S3"]),
        ("Customer<br/>Portal", ["Customer Portal"]),
        ("Till<br/>[Kiosk]<br/>Sells", ["Till", "Till [Kiosk] Sells", "Kiosk"]),
        ("«service»<br/>Till", ["Till", "«service» Till"]),
        ("1.0<br/>Take order", ["Take order", "1.0 Take order", "1.0"]),
    ],
)
def test_each_reading_of_a_line_break_names_the_node(read, written, names):
    inventory = read(f'a["{written}"]').inventory
    (node,) = inventory["components"] + inventory["data_stores"]
    assert [node["name"], *node.get("aliases", [])] == names


def test_an_alias_is_no_other_nodes_name_or_alias(read):
    labels = ["Tax<br>Go", "Post<br>Go", "Order<br>API", "Orders", "Worker<br>Celery", "Worker Celery"]
    got = read("\n".join(f'n{n}["{label}"]' for n, label in enumerate(labels)))
    assert [(node["name"], node.get("aliases")) for node in got.inventory["components"]] == [
        ("Tax", ["Tax Go"]),
        ("Post", ["Post Go"]),
        ("Order API", None),
        ("Orders", None),
        ("Worker", ["Celery"]),
        ("Worker Celery", None),
    ]


def test_a_frame_has_a_subtitle_and_a_tag_tells_a_kind(read):
    got = read('subgraph f["Edge<br/><small>public</small>"]\nA["Underwriter<br/>[Person]"]\nend')
    assert (got.zones, got.kinds) == ({"Edge": {"Underwriter"}}, {"Underwriter": "external_actors"})


@pytest.mark.parametrize(
    "heading", ["Key", 'L["Legend / colours"]', "L[🎨 Colour key]", "Key to symbols", "Notes"]
)
def test_a_key_goes_by_many_titles(read, heading):
    got = read(f"A --> B\nsubgraph {heading}\nK --> M\nend\nsubgraph Legend\nN\nend\nLegend --- A")
    assert (list(got.kinds), got.arrows, got.zones) == (["A", "B"], ["AB"], {})
    assert got.notes.count("dropped: The subgraph") == 2


@pytest.mark.parametrize("title", ["Key management", "Key Vault", "API keys", "Signing key"])
def test_a_boundary_about_keys_is_no_key(read, title):
    assert read(f"A --> B\nsubgraph key [{title}]\nK\nend").zones == {title: {"K"}}


def test_what_is_only_called_a_note_stays_and_a_spacer_goes(read):
    got = read('comment[Comment service] --- A -.-> note[(Drafts)]\nA --> key[Signer]\ngap[" "] ~~~ A')
    assert list(got.kinds) == ["Comment service", "A", "Signer", "Drafts"]


@pytest.mark.parametrize("link", ["-- pay\n%\nnow -->", "-->|pay\n%\nnow|", '-. "pay\n%\nnow" .->'])
def test_a_comment_line_inside_a_label_is_no_part_of_it(read, link):
    assert read("A " + link.replace("%", '  %% was "X" --> | Y') + " B").flows == [("A", "B", "pay now")]


def test_what_two_nodes_share_names_neither(read):
    got = read('a["Till<br>(EU)"]; b["Till<br>(US)"]; c["Tax<br>(Go)"]; d["Post<br>(Go)"]')
    assert [(node["name"], node.get("aliases")) for node in got.inventory["components"]] == [
        ("Till (EU)", None),
        ("Till (US)", None),
        ("Tax", ["Tax (Go)"]),
        ("Post", ["Post (Go)"]),
    ]


@pytest.mark.parametrize(
    "note",
    [
        "n@{ shape: comment, label: Slow } --> A",
        "n@{ shape: text, label: Slow }",
        "n[Slow]:::note -.- A",
        "note2[Slow] -.- A",
        "n[Note: Slow] --- A",
        'n["Note: Slow"] -.-> A',
        "A --> n[TODO - Slow]",
        "A -.-> apiNote[Slow]",
        "A --> n[📝 Note<br/>Slow]",
        "A -.-> n[⚠️ Slow]",
        "title[Slow]",
        "subgraph Side\nn@{ shape: braces, label: Slow }\nend",
    ],
)
def test_a_note_is_no_component(read, note):
    got = read(f"A --> note[Note: taker] --> A\n{note}")
    assert (list(got.kinds), len(got.flows), got.zones) == (["A", "Note: taker"], 2, {})
    assert re.search("dropped: The note '.*Slow'", got.notes)


def test_a_comma_ends_a_property_only_on_one_line_or_before_a_key(read):
    got = read("A@{\n label: Tax, old\n}\nB@{ label: Post, shape: cyl }\nC@{\n label: Till, shape: cyl,\n}")
    assert got.kinds == {"Tax, old": "components", "Post": "data_stores", "Till": "data_stores"}


def test_a_link_reaches_a_subgraph_by_its_quoted_title(read):
    assert read('A --> Yard\nsubgraph "Yard"\nB\nend').arrows == ["AB"]


def test_link_text_that_may_be_a_lost_arrowhead_is_noted(read):
    assert "The text 'B C' runs over a line's end" in read("A -- B\nC --> D").notes


def test_flow_ids_are_distinct_stable_and_say_nothing(read):
    def ids(body):
        return [flow["id"] for flow in read(body).inventory["data_flows"]]

    twice = "A -->|order| B\n" * 2
    assert len(set(ids(twice))) == 2
    assert ids("C --> A\n" + twice)[1:] == ids(twice)
    assert "order" not in "".join(ids(twice))


def test_a_flowchart_in_markdown(read):
    page = "# Shop\n```mermaid\nsequenceDiagram\n```\n- a\n  ```mermaid\n  graph TD\n  A-->B\n  ```\n"
    page += "~~~mermaid\nflowchart\nC-->D\n~~~\n"
    assert read(page, header="").arrows == ["AB"]
    assert "dropped: 1 flowchart after the first" in read(page, header="").notes
    assert read(page, header="", diagram=2).arrows == ["CD"]
    with pytest.raises(TmgradeError, match="at line 12, column 6"):
        read(page.replace("C-->D", "C--> )"), header="", diagram=2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_any_unicode_encoding_and_line_ending(read, encoding, newline):
    text = "---\ntitle: Café\n---\ngraph TD\nsubgraph 社内\n  A[Caisse à café]\nend\nA --> B\n"
    assert read(text.replace("\n", newline), "", encoding).inventory == read(text, "").inventory


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("graph TD\nA[Till --> B[Bank]", "label is not closed.* at line 2, column 2"),
        ("graph TD\nA -> B", "Expected a link .* at line 2"),
        ("graph TD\nA -- B\nC", "Expected a link .* at line 2"),
        ("graph TD\nA -->", "Expected a node at line 2"),
        ("graph TD\nA\nsubgraph s\nB", "no end at line 3"),
        ("graph TD\nA\nend", "closes no subgraph at line 3"),
        ("graph TD\n", "no nodes"),
        ("graph TD\n" + "subgraph s\n" * 300, "nested more than 200 deep"),
        ("graph TD\n" + "A & " * 200 + "A --> B" + " & B" * 200, "more than 20,000 links"),
        ("sequenceDiagram\nA->>B: hi", "'sequenceDiagram'. Only flowcharts"),
        ("graph G {\n a -- b\n}", "Import reads a Mermaid flowchart"),
        ("<mxfile></mxfile>", "Import reads a Mermaid flowchart"),
        ('{"components": [{"name": "left-pad"}]}', "Import reads a Mermaid flowchart"),
        ('{"detail": {"diagrams": [', "cut off"),
        ("// saved by hand\n{}", "Comments are not JSON"),
        ("```json\n{}\n```", "No threats were found"),
        (" \n", "empty"),
    ],
    ids=lambda text: text[:30],
)
def test_anything_else_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(TmgradeError, match=f"shop.mmd: .*{cause}") as refusal:
        read(text, header="")
    assert refusal.value.code == "unimportable-file"
