"""What a newcomer meets: the bundled examples, the box, and the commands on the front page."""

import base64
import json
import re
import subprocess
from html import unescape

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

import club
from dialect_samples import MARKDOWN_SHAPES, table
from known_support import FINDS_ONE
from page_support import links, words
from servers import Server, environment
from support import prediction
from tool_files import DRAGON

BOX = "The threat model, as it was written"


def test_from_an_empty_service_to_a_first_run(tmp_path, new_page, matcher):
    with Server(tmp_path, graders=0) as server:
        page = new_page(server)
        page.goto("/")
        commands = page.locator("pre").inner_text()
        page.get_by_role("link", name="A careful threat model").click()
        expect(page.locator(".lead")).to_have_text(re.compile("Found [4-6] of 6 known threats"))
        page.get_by_role("link", name="The boilerplate one").click()
        expect(page.locator(".lead")).to_contain_text("Found 0 of")
        page.get_by_role("link", name="Compare the two").click()
        expect(page.locator(".lead")).to_have_text(re.compile(r"finds [4-6] of the 6.*finds none", re.DOTALL))
        assert server.http.get("/v1/runs").json()["items"] == []

        direct = environment() | {"no_proxy": "*"}
        subprocess.run(["sh", "-ec", commands], cwd=tmp_path, env=direct, check=True, capture_output=True)
        [made] = server.http.get("/v1/runs").json()["items"]
        assert (made["complete"], made["metrics"]["threat_recall"] > 0.5) == (True, True)


@pytest.mark.parametrize(
    ("document", "chosen", "read_as"),
    [
        (FINDS_ONE, "", "Markdown under the rubric “threats”"),
        (json.dumps(DRAGON), "", "Threat Dragon under the rubric “inventory”"),
        (json.dumps(prediction("ledger")), "", "prompt pack 3.0 under the rubric “full”"),
        (json.dumps(prediction("ledger")), "threats", "prompt pack 3.0 under the rubric “threats”"),
    ],
    ids=["table", "diagram", "pack", "chosen"],
)
def test_the_box_picks_the_rubric_that_fits(knowing, document, chosen, read_as):
    form = {"document": document, "system_id": "ledger", "rubric": chosen}
    assert read_as in words(knowing.http.post("/grade", data=form))


BROKEN = '[\n{"threat": "a"},\n{"threat": "b" "oops"},\n{"threat": "c"}\n]'
IN_ENVELOPE = json.dumps({"choices": [{"message": {"role": "assistant", "content": BROKEN}}]}, indent=1)
ONE_LONG_LINE = BROKEN.replace("\n", " " * 900)


@pytest.mark.parametrize("document", [BROKEN, IN_ENVELOPE, ONE_LONG_LINE], ids=["plain", "envelope", "long"])
def test_an_unreadable_input_is_headed_by_its_cause_and_shows_its_line(http, document):
    page = http.post("/grade", data={"document": document}).text
    assert re.search("<h1>The (JSON is broken|answer in .* cannot be read)", page)
    [faulty] = re.findall("<mark>(.*?)</mark>", page)
    assert ('"b" "oops"' in unescape(faulty), len(unescape(faulty)) < 300) == (True, True)


@pytest.mark.parametrize(
    ("document", "system", "says"),
    [
        ("\n" + BROKEN.replace("oops", "</textarea>"), "ledger", "Unreadable"),
        (table(), "", "Which system is this about?"),
        (json.dumps(prediction() | {"system_id": "helpdsk"}), "", "Did you mean helpdesk"),
    ],
    ids=["unreadable", "no system", "unknown system"],
)
def test_what_was_pasted_stays_in_the_box(server, new_page, document, system, says):
    page = new_page(server, expected=["status of 422"])
    page.goto("/grade")
    page.get_by_label("The system that it is about").select_option(system)
    page.get_by_label(BOX).fill(document)
    page.get_by_role("button", name="Grade").click()
    expect(page.get_by_text(says)).to_be_visible()
    expect(page.get_by_label(BOX)).to_have_value(document)
    expect(page.get_by_label("The system that it is about")).to_have_value(system)


def test_a_workbook_is_kept_until_its_system_is_chosen(knowing, new_page, tmp_path):
    book = Workbook()
    book.active.append(["Component", "Threat"])
    book.active.append(["Ledger", "An intruder reads the books."])
    book.save(tmp_path / "threats.xlsx")
    page = new_page(knowing)
    page.goto("/grade")
    page.get_by_label("Choose a file").set_input_files(tmp_path / "threats.xlsx")
    expect(page.get_by_text("Which system is this about?")).to_be_visible()
    page.get_by_label("The system that it is about").select_option("ledger")
    page.get_by_role("button", name="Grade").click()
    expect(page.get_by_text("Which system is this about?")).to_have_count(0)
    expect(page.locator("header.page")).to_contain_text("Excel workbook")
    page.get_by_label(BOX).fill(table())
    page.get_by_role("button", name="Grade").click()
    expect(page.locator("header.page")).to_contain_text("Markdown")


@pytest.mark.parametrize(
    ("title", "system"),
    [
        ("# Threat model: the LEDGER\n\n", "ledger"),
        ("Sure! Here are the threats to Secret Club.\n\n", "secret-club"),
        ("# The ledger and the vault\n\n", None),
        ("# Ledgers\n\n", None),
        ("", None),
    ],
)
def test_a_paste_is_graded_against_the_one_system_that_its_title_names(knowing, title, system):
    page = knowing.http.post("/grade", data={"document": title + FINDS_ONE.replace("books", "club")})
    assert re.search("<h1>(.*)</h1>", page.text)[1] == (system or "Which system is this about?")
    assert (f"/systems/{system}" in links(page), "Threat recall" in words(page)) == (bool(system),) * 2


def test_a_design_document_needs_no_system_and_means_the_rubric_threats(knowing):
    twice = club.answer(
        [*club.SAID, club.SAID[0], ("Traffic is encrypted from the browser to the server.", None)]
    )
    page = knowing.http.post("/grade", data={"document": twice, "design": club.DESIGN, "rubric": "full"})
    text = words(page)
    assert re.search("Against your design document .* 1 repeat.* under the rubric “threats”", text)
    assert re.search(
        "Specific threats .* T6 Repeat .* Repeats T1.* T7 Restates the task .* All queries are parameterised",
        text,
    )
    assert not [each for each in links(page) if each.startswith("/systems/")]


@pytest.mark.parametrize(
    ("form", "says"),
    [
        ({"design": club.DESIGN, "system_id": "ledger"}, "and not both"),
        ({"design": club.DESIGN, "dropped_design": base64.b64encode(b"PK\3\4\0\0").decode()}, "is not text"),
    ],
)
def test_a_design_document_that_cannot_be_used_loses_nothing(knowing, form, says):
    reply = knowing.http.post("/grade", data=form | {"document": FINDS_ONE})
    assert reply.is_client_error
    assert all(each in reply.text for each in (says, "An ex-treasurer", "All queries are parameterised"))


@pytest.mark.parametrize(
    ("document", "rubric"),
    [(FINDS_ONE, "full"), (club.answer(), "full"), (MARKDOWN_SHAPES["among other tables"], "")],
    ids=["table", "json", "remarks"],
)
def test_the_box_gives_no_advice_that_only_a_command_or_the_api_can_follow(knowing, document, rubric):
    form = {"document": document, "system_id": "ledger", "rubric": rubric}
    shown = words(knowing.http.post("/grade", data=form))
    assert not re.search(r"--[a-z]|\?\w+=|tmgrade ", shown)
    assert ("another dialect" in shown) == bool(rubric)


def drop(page, label, content):
    carry = "bytes => { const t = new DataTransfer(); t.items.add(new File([new Uint8Array(bytes)], 'f')); return t }"  # noqa: E501
    with page.expect_navigation():
        files = page.evaluate_handle(carry, list(content))
        page.get_by_label(label).dispatch_event("drop", {"dataTransfer": files})


def test_a_wrong_file_erases_nothing_and_back_returns_to_the_result(knowing, new_page):
    page = new_page(knowing)
    page.goto("/grade")
    page.get_by_label("The system that it is about").select_option("ledger")
    page.get_by_label(BOX).fill(FINDS_ONE)
    for wrong in (b"\x89PNG\r\n\x1a\n\0\0", b"Milk and eggs."):
        drop(page, BOX, wrong)
        expect(page.get_by_text("What you had pasted is still here")).to_be_visible()
        expect(page.get_by_label(BOX)).to_have_value(FINDS_ONE)
    page.get_by_role("button", name="Grade").click()
    expect(page.locator(".lead")).to_contain_text("of 2 known threats")
    page.locator("header.page p a").first.click()
    expect(page.get_by_role("button", name="Copy the prompt")).to_be_visible()
    page.go_back()
    expect(page.locator(".lead")).to_contain_text("of 2 known threats")


def test_a_design_document_can_be_dropped_in_any_encoding(knowing, new_page):
    page, label = new_page(knowing), "Or the design document"
    page.goto("/grade")
    drop(page, label, "# Café\n\nIt has one till.".encode("cp1252"))
    expect(page.get_by_label(label)).to_have_value("# Café\n\nIt has one till.")
    expect(page.get_by_label(BOX)).to_be_empty()
