"""The spot check and the form for a missed threat, in real Chromium."""

import re
from contextlib import closing
from itertools import product

import pytest
from playwright.sync_api import expect

from judge_support import SAID, answer, fill, verdicts, write_systems
from page_support import lose_replies, press, second_tab
from servers import Server
from tmgrade import Client
from tmgrade.server.api.guard import SESSION_COOKIE
from tmgrade.server.service.access import create_token
from tmgrade.server.store.opening import open_database

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
MANY = [f"Flaw {n} lets someone change the accounts. {SAID[0]}" for n in range(1, 25)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    server = Server(folder, gold=write_systems(folder / "gold"), graders=0)
    with closing(open_database(server.db, create=True)) as db:
        server.ann, root = create_token(db, "ann", ["review"], "ann"), create_token(db, "root", ["admin"])
    with server, Client(server.url, root) as server.client:
        yield server


@pytest.fixture
def visit(site, new_page):
    """Opens a page as the reviewer ann."""

    def open_page(address, **options):
        page = new_page(site, **options)
        page.context.add_cookies([{"name": SESSION_COOKIE, "value": site.ann, "url": site.url}])
        page.goto(address)
        return page

    return open_page


@pytest.fixture
def long_run(site, run):
    site.client.declare(run, systems=["club"], rubric="threats", matcher="none")
    return site.client.submit(run, answer(said=MANY), system_id="club").id


def at(page, heading):
    expect(page.get_by_role("heading", name=heading)).to_be_visible()
    page.wait_for_load_state()


def said(site, run):
    """Ann's answers, in the spot check's order."""
    return [
        verdict.threat_id
        for item in site.client.spot_check(run).items
        for judge in site.client.verdicts(item.prediction_id, "ann").judges
        for verdict in judge.verdicts
        if verdict.known_id == item.known_id
    ]


def test_a_spot_check_by_keyboard_alone(site, visit, run, long_run):
    page = visit(f"/review/runs/{run}")
    page.get_by_role("link", name="Spot check").press("Enter")
    for heading, keys in [
        ("Question 1 of 3", "Enter 1 2 Enter"),
        ("Question 2 of 3", "1 Enter"),
        ("Question 3 of 3", "["),
        ("Question 2 of 3", "Tab ArrowDown Enter"),
        ("Question 3 of 3", "j j k N Enter"),
    ]:
        at(page, heading)
        press(page, keys)
    at(page, "3 questions answered")
    assert said(site, run) == ["T12", "T2", None]
    assert site.client.report(run).judges["ann"].calibrated_recall.value == 0.6667


def test_a_held_key_answers_once_and_a_later_visit_goes_on(site, visit, run, long_run):
    page = visit(f"/runs/{run}/spot-check")
    press(page, "n")
    page.keyboard.down("Enter")
    at(page, "Question 2 of 3")
    page.get_by_label("None does").check()
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    assert not page.locator("form.spot-check").evaluate("form => form.inert")
    page.goto(f"/runs/{run}/spot-check")
    at(page, "Question 2 of 3")
    assert said(site, run) == [None]


def test_no_verdict_of_another_judge_shows(site, visit, run):
    filled = fill(site.client, run)
    address = f"/runs/{run}/spot-check?n=2"
    before = visit(address).content()
    for prediction, system in filled.items():
        site.client.put_verdicts(prediction, "llm", verdicts(system, 3))
    assert visit(address).content() == before
    for prediction, system in filled.items():
        site.client.put_verdicts(prediction, "bo", verdicts(system, 3), kind="person")
    expect(visit(address).get_by_role("radio", checked=True)).to_have_count(0)


def test_on_a_phone_the_question_and_the_buttons_stay_in_sight(site, visit, run, long_run):
    page = visit(f"/runs/{run}/spot-check", **PHONE)
    page.get_by_text(MANY[19]).tap()
    for each in (
        page.get_by_role("heading", name="A known flaw"),
        page.get_by_label("None does"),
        page.get_by_role("button", name="Save and next"),
    ):
        expect(each).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="Save and next").tap()
    at(page, "Question 2 of 3")
    assert said(site, run) == ["T20"]


def test_an_answer_that_is_not_stored_stays_on_the_page(site, visit, run, long_run):
    page = visit(f"/runs/{run}/spot-check", expected=["Failed to load resource"])
    page.context.set_offline(True)
    press(page, "3 Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not saved. The service cannot be reached.")
    page.context.set_offline(False)
    cookies = page.context.cookies()
    page.context.clear_cookies()
    press(page, "Enter")
    expect(page.get_by_role("alert").get_by_role("link", name="Sign in")).to_be_visible()
    page.context.add_cookies(cookies)
    press(page, "Enter")
    at(page, "Question 2 of 3")
    assert said(site, run) == ["T3"]


def test_an_answer_goes_to_the_revision_that_was_on_the_screen(site, visit, run, long_run):
    page = visit(f"/runs/{run}/spot-check")
    later = site.client.submit(run, answer(), system_id="club").id
    expect(page.get_by_role("alert")).to_contain_text("A new revision has replaced this prediction")
    press(page, "9 Enter")
    expect(page.get_by_role("radio")).to_have_count(len(SAID) + 1)
    at(page, "Question 1 of 3")
    expect(page.get_by_role("alert")).to_contain_text("It is kept, but the run does not count it.")
    assert [len(site.client.verdicts(each).judges) for each in (long_run, later)] == [1, 0]


@pytest.mark.parametrize(("choice", "kept"), [("Keep that answer", "T2"), ("Replace it with this one", None)])
def test_an_older_tab_asks_before_replacing_an_answer(site, visit, run, long_run, choice, kept):
    older = visit(f"/runs/{run}/spot-check", expected=["status of 409"])
    newer = second_tab(older)
    press(newer, "2 Enter")
    at(newer, "Question 2 of 3")
    press(older, "n Enter")
    expect(older.get_by_role("alert")).to_contain_text("That answer is: threat 2, 'Flaw 2 lets")
    assert said(site, run) == ["T2"]
    with older.expect_navigation():
        older.get_by_role("button", name=choice).click()
    assert (said(site, run), older.evaluate("localStorage.length")) == ([kept], 0)


@pytest.mark.parametrize("text", ["thanks, on my way in ten min\n", "no\n", "10 min\n", "k\n", " in 5\n"])
def test_stray_typing_changes_no_answer_and_stores_none(site, visit, run, long_run, text):
    page = visit(f"/runs/{run}/spot-check")
    press(page, "2 Enter")
    at(page, "Question 2 of 3")
    page.keyboard.type(text)
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)
    press(page, "Escape [")
    at(page, "Question 1 of 3")
    page.keyboard.type(text.strip("\n"))
    expect(page.get_by_role("radio", name="Flaw 2 lets")).to_be_checked()
    press(page, "Escape n 3 j Enter")
    at(page, "Question 2 of 3")
    assert (said(site, run), page.evaluate("localStorage.length")) == (["T2"], 0)


def test_shortcuts_come_back_after_a_pause(site, visit, run, long_run):
    page = visit(f"/runs/{run}/spot-check")
    press(page, "m")
    expect(page.get_by_text("That looked like typing")).to_be_visible()
    expect(page.get_by_text("That looked like typing")).to_be_hidden()
    press(page, "n Enter")
    at(page, "Question 2 of 3")
    assert said(site, run) == [None]


def test_a_new_revision_is_told_and_its_gap_is_asked_first(site, visit, run):
    filled = fill(site.client, run, trials=4)
    page = visit(f"/runs/{run}/spot-check")
    for n in range(1, 13):
        at(page, f"Question {n} of 20")
        press(page, "n Enter")
    at(page, "Question 13 of 20")
    items = site.client.spot_check(run).items
    first = items[0].prediction_id
    trial = list(filled).index(first) % 4 + 1
    site.client.submit(run, answer("again"), system_id=filled[first], format="text", trial=trial)
    assert site.client.report(run).judges["ann"].calibrated_recall.value is None
    expect(page.get_by_role("alert")).to_contain_text("new revision has replaced")
    expect(page.get_by_role("alert").get_by_role("link", name="Go to the open question")).to_be_visible()
    for address, words in [
        (f"/review/runs/{run}", "Question 1 is open again: a new revision"),
        (f"/runs/{run}/spot-check?n=14", "Question 1 is open again: a new revision"),
        (f"/runs/{run}/spot-check", "This question is open again: a new revision"),
    ]:
        expect(visit(address).get_by_text(words)).to_be_visible()

    press(page, "n Enter")
    for n in [n for n, item in enumerate(items[:13], 1) if item.prediction_id == first]:
        at(page, f"Question {n} of 20")
        expect(page.get_by_text("This question is open again")).to_be_visible()
        press(page, "1 Enter")
    at(page, "Question 14 of 20")
    expect(page.locator(".notice:visible")).to_have_count(0)
    assert all(item.answered for item in site.client.spot_check(run).items[:13])


def test_an_answer_that_was_not_stored_is_listed_and_restored(site, visit, run, long_run):
    page = visit(f"/runs/{run}/spot-check", expected=["Failed to load resource"])
    page.context.set_offline(True)
    press(page, "3 Enter")
    expect(page.get_by_role("alert")).to_contain_text("kept in this browser")
    page.context.set_offline(False)
    page.goto(f"/review/runs/{run}")
    page.get_by_role("link", name="spot check, question 1").click()
    expect(page.get_by_role("status")).to_contain_text("Not saved yet.")
    press(page, "Enter")
    at(page, "Question 2 of 3")
    assert said(site, run) == ["T3"]


def test_a_missed_threat_outlasts_reloading_leaving_and_another_tab(site, visit, run, long_run):
    page = visit(f"/review/predictions/{long_run}/missed-threats")
    older = second_tab(page)
    page.get_by_label("The flaw").fill("Cheques need\none signature.")
    page.get_by_label("Severity").select_option("high")
    page.reload()
    expect(page.get_by_label("The flaw")).to_have_value("Cheques need\none signature.")
    page.goto(f"/review/runs/{run}")
    expect(page.get_by_role("link", name="Unsaved draft")).to_have_count(0)
    older.get_by_label("The flaw").fill("Nobody checks.")
    older.close()
    page.get_by_role("link", name="a missed threat").click()
    at(page, "What did the model miss")
    page.get_by_role("button", name="Add the threat").click()
    at(page, "You have added 1 threat")
    (added,) = site.client.missed_threats(run)
    assert (added.description, added.severity) == ("Cheques need\none signature.\nNobody checks.", "high")
    expect(page.get_by_label("The flaw")).to_have_value("")
    assert page.evaluate("localStorage.length") == 0


def test_the_fields_of_an_older_page_still_answer(site, run, long_run):
    wording = site.client.pinned_threats(long_run).items[0].wording
    for fields, stored in (({"threat_id": "T4"}, "T4"), ({"threat_id": "T4", "none": "yes"}, None)):
        site.http.post(
            f"/runs/{run}/spot-check",
            data=fields | {"prediction_id": long_run, "wording": wording},
            headers={"Authorization": f"Bearer {site.ann}"},
        )
        assert said(site, run) == [stored]


def test_both_forms_work_without_scripts(site, visit, run, long_run):
    page = visit(f"/runs/{run}/spot-check?size=1", java_script_enabled=False)
    page.get_by_label("None does").check()
    page.get_by_role("button", name="Save and next").click()
    page.get_by_role("link", name="Answer 2 more").click()
    expect(page.get_by_role("heading", name="Question 2 of 3")).to_be_visible()
    page.goto(f"/review/predictions/{long_run}/missed-threats")
    page.get_by_label("The flaw").fill("Cheques need one signature.")
    page.get_by_role("button", name="Add the threat").click()
    expect(page.get_by_role("heading", name="You have added 1 threat")).to_be_visible()
    assert said(site, run) == [None]


def test_a_reviewer_adds_a_missed_threat_from_a_review(site, visit, run, long_run):
    site.client.add_missed_threat(long_run, "bo", "Not for ann to see.")
    page = visit(f"/review/predictions/{long_run}/overall", expected=["422"])
    page.get_by_role("link", name=re.compile("that the model missed")).click()
    at(page, "What did the model miss")
    page.get_by_label("Title").fill("One signature")
    page.get_by_label("Severity").select_option("high")
    page.get_by_label("The flaw").fill("  ")
    page.get_by_role("button", name="Add the threat").click()
    expect(page.get_by_role("alert")).to_contain_text("Not saved. The description")
    text = "<script>alert(1)</script> One person\ncan sign cheques."
    page.get_by_label("The flaw").fill(text)
    page.get_by_role("button", name="Add the threat").click()
    at(page, "You have added 1 threat")
    expect(page.get_by_role("listitem")).to_contain_text(f"One signature {text}")
    added = site.client.missed_threats(run)[1]
    assert (added.reviewer_id, added.description, added.severity) == ("ann", text, "high")


def test_both_pages_need_a_reviewers_own_token(guarded, store, run):
    for address in (f"/runs/{run}/spot-check", f"/review/predictions/{store(guarded.http)}/missed-threats"):
        for name, method in product(("reader", "pipeline", "bo"), ("GET", "POST")):
            token = {"Authorization": f"Bearer {guarded.tokens[name]}"}
            assert guarded.http.request(method, f"{address}?reviewer=ann", headers=token).status_code == 403
        assert guarded.http.get(f"{address}?reviewer=ann").status_code == 200


def test_a_missed_threat_is_corrected_and_removed(site, visit, run, long_run):
    added = site.client.add_missed_threat(long_run, "ann", "Cheqes need\none signature.", severity="high")
    page = visit(f"/review/predictions/{long_run}/missed-threats", expected=["409"])
    page.get_by_role("link", name="Correct or remove").click()
    expect(page.get_by_label("The flaw")).to_have_value(added.description)
    page.get_by_label("The flaw").fill("Cheques need one signature.")
    site.client.correct_missed_threat(added, title="From elsewhere")
    page.get_by_role("button", name="Save the correction").click()
    expect(page.get_by_role("alert")).to_contain_text("title: 'From elsewhere'")
    page.get_by_role("button", name="Replace it with this one").click()
    expect(page.get_by_role("button", name="Add the threat")).to_be_visible()
    assert site.client.missed_threats(run) == [
        added.model_copy(update={"description": "Cheques need one signature."})
    ]

    page.get_by_role("link", name="Correct or remove").click()
    page.get_by_role("button", name="Remove this threat").click()
    expect(page.get_by_role("button", name="Add the threat")).to_be_visible()
    assert site.client.missed_threats(run) == []


def test_a_lost_reply_leaves_no_conflict_and_no_draft(site, visit, run, long_run):
    page = visit(f"/runs/{run}/spot-check?n=1", expected=["ERR_FAILED"])
    with lose_replies(page, "**/spot-check?*size=30"):
        press(page, "4 Enter")
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    assert said(site, run) == ["T4"]
    page.get_by_label("None does").check()
    page.get_by_role("button", name="Save and next").click()
    at(page, "Question 2")
    assert said(site, run) == [None]

    page.goto(f"/review/predictions/{long_run}/missed-threats")
    page.get_by_label("The flaw").fill("Cheques need\none signature. ")
    with lose_replies(page, "**/missed-threats?*"):
        page.get_by_role("button", name="Add the threat").click()
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.goto(f"/review/runs/{run}")
    page.wait_for_function("() => !localStorage.length")
