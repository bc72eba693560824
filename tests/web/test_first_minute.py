"""What a newcomer meets: the bundled examples, the box, and the commands on the front page."""

import json
import re
import subprocess
from html import unescape

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from dialect_samples import table
from known_support import FINDS_ONE
from page_support import words
from servers import Server, environment
from support import prediction
from tool_files import DRAGON


def test_from_an_empty_service_to_a_first_run(tmp_path, new_page, matcher):
    with Server(tmp_path, graders=0) as server:
        page = new_page(server)
        page.goto("/")
        commands = page.locator("pre").inner_text()
        page.get_by_role("link", name="A careful threat model").click()
        expect(page.locator(".lead")).to_have_text(re.compile("It found [4-6] of the 6 known threats"))
        page.get_by_role("link", name="The boilerplate one").click()
        expect(page.locator(".lead")).to_contain_text("It found 0 of")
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
        ("\n</textarea>" + BROKEN, "ledger", "Unreadable"),
        (table(), "", "Which system is this about?"),
        (json.dumps(prediction() | {"system_id": "helpdsk"}), "", "Did you mean helpdesk"),
    ],
    ids=["unreadable", "no system", "unknown system"],
)
def test_what_was_pasted_stays_in_the_box(server, new_page, document, system, says):
    page = new_page(server, expected=["status of 422"])
    page.goto("/grade")
    page.get_by_label("The system that it is about").select_option(system)
    page.get_by_role("textbox").fill(document)
    page.get_by_role("button", name="Grade").click()
    expect(page.get_by_text(says)).to_be_visible()
    expect(page.get_by_role("textbox")).to_have_value(document)
    expect(page.get_by_label("The system that it is about")).to_have_value(system)


def test_a_workbook_is_kept_until_its_system_is_chosen(knowing, new_page, tmp_path):
    book = Workbook()
    book.active.append(["Component", "Threat"])
    book.active.append(["Ledger", "An intruder reads the books."])
    book.save(tmp_path / "threats.xlsx")
    page = new_page(knowing)
    page.goto("/grade")
    page.locator("[type=file]").set_input_files(tmp_path / "threats.xlsx")
    expect(page.get_by_text("Which system is this about?")).to_be_visible()
    page.get_by_label("The system that it is about").select_option("ledger")
    page.get_by_role("button", name="Grade").click()
    expect(page.get_by_text("Which system is this about?")).to_have_count(0)
    expect(page.locator("header.page")).to_contain_text("Excel workbook")
    page.get_by_role("textbox").fill(table())
    page.get_by_role("button", name="Grade").click()
    expect(page.locator("header.page")).to_contain_text("Markdown")
