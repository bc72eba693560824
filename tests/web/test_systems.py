"""The pages that show what a system is."""

import base64
import re
from html import unescape

import pytest
from playwright.sync_api import expect

import club
from known_support import FINDS_ONE, KNOWN
from page_support import PHONE, links, words
from support import GOLD
from tmgrade.client import Client
from tmgrade.gold.prompts import plain_prompt
from tmgrade.runner.answering.tasks import task_call


def test_every_system_has_a_page_with_none_of_its_answers(knowing):
    answers = [*KNOWN["threats"], *club.THREATS["threats"], *club.THREATS["ruled_out"]]
    secrets = {
        each[key] for each in answers for key in ("id", "title", "description", "because") if key in each
    }
    pages = [each for each in links(knowing.http.get("/systems")) if each.startswith("/systems/")]
    assert {"/systems/ledger", "/systems/bare", "/systems/secret-club"} < set(pages)
    for address in pages:
        page = knowing.http.get(address)
        assert [each for each in (*secrets, "Hush") if each in unescape(page.text)] == []
        assert all(knowing.http.get(each).is_success for each in links(page) if each.startswith("/v1/"))
    assert knowing.http.get("/systems/ledgr").status_code == 404


@pytest.mark.parametrize(("system", "format"), [("club", "text"), ("ledger", "mermaid")])
def test_the_prompt_is_the_one_that_a_run_sends(knowing, system, format):
    token = knowing.http.headers.get("Authorization", "").removeprefix("Bearer ")
    with Client(knowing.url, token=token) as client:
        sent = task_call(client, system, format, plain_prompt("threats")).prompt
    shown = re.search('(?s)id="prompt"[^>]*>(.*?)</textarea>', knowing.http.get(f"/systems/{system}").text)
    assert unescape(shown[1]) == re.sub("(?m)^%% .*\n", "", sent)


def test_every_result_links_to_its_system_as_the_run_took_it(knowing, declare, run):
    http, address = knowing.http, f"/systems/{run}?run={run}"
    gold = GOLD["ledger"].inventory | {"system_id": run, "suite": "apart", "system_name": run}

    def describe(text):
        files = {"description.md": base64.b64encode(text).decode()}
        http.put(
            f"/v1/gold/{run}", json=gold | {"known_threats": KNOWN, "task_files": files}
        ).raise_for_status()

    describe(b"The first design.")
    [stored] = declare(run, {run: FINDS_ONE})
    results = (f"/runs/{run}", f"/predictions/{stored}", f"/compare?run={run}&baseline={run}")
    assert all(address in links(http.get(each)) for each in results)
    assert "Grade the answer" in words(http.get(address))
    describe(b"The second design.")
    assert re.search("has changed since.* The first design", words(http.get(address)))
    http.delete(f"/v1/gold/{run}").raise_for_status()
    retired = words(http.get(address))
    assert ("retired since" in retired, "Grade the answer" in retired) == (True, False)
    assert http.get(f"/systems/ledger?run={run}").status_code == 404


def test_from_the_list_to_a_grade_by_keyboard_on_a_phone(knowing, new_page):
    page = new_page(knowing, viewport=PHONE)
    page.goto("/systems")
    page.get_by_role("link", name="club", exact=True).press("Enter")
    page.wait_for_url("**/systems/club")
    expect(page.get_by_role("heading", name="The club's books")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_role("button", name="Copy the prompt").press("Enter")
    expect(page.get_by_role("status")).to_have_text("Copied.")
    page.keyboard.press("Tab")
    page.keyboard.press("Control+V")
    box = page.get_by_label("The threat model, as it was written")
    expect(box).to_have_value(re.compile("You are a security engineer.*are parameterised", re.DOTALL))
    box.fill(club.answer())
    page.get_by_role("button", name="Grade").press("Enter")
    expect(page.locator(".lead")).to_contain_text("of 3 known threats")
