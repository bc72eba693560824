"""No expert's input is lost, in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from review_support import filled_workbook
from support import prediction

PHONE = {"width": 360, "height": 740}
WHOLE = {"realistic": "4", "false_positive": "no", "labels_ok": "yes"}


@pytest.fixture
def stored(server, store):
    document = prediction()
    del document["threats"][3:]
    for threat in document["threats"]:
        threat.update(stride=["T"], cia=["I"])
    return store(server.http, document)


@pytest.fixture
def step(server, new_page, stored):
    """Opens the first threat, as cy."""

    def open_step(**options):
        page = new_page(server, **options)
        page.goto(f"/review/predictions/{stored}/1?reviewer=cy")
        return page

    return open_step


def press(page, keys):
    page.wait_for_load_state()
    for key in keys.split():
        page.keyboard.press(key)


def status(page):
    return expect(page.get_by_role("status"))


def at_threat(page, number):
    expect(page.get_by_role("heading", name=f"Threat {number} of")).to_be_visible()


def ratings(http, stored):
    reviews = http.get(f"/v1/predictions/{stored}/reviews").json()["reviews"]
    return [(each["realistic"], each["notes"]) for review in reviews for each in review["threats"]]


def test_a_half_answered_step_outlasts_every_way_of_leaving(step, http, stored):
    page = step()
    address = page.url
    press(page, "2 s")
    page.get_by_label("Notes").fill("Ask the owner")

    def skip_and_go_back():
        page.get_by_role("link", name="Skip", exact=True).click()
        at_threat(page, 2)
        expect(page.locator(".steps .draft")).to_have_count(1)
        expect(page.get_by_role("radio", checked=True)).to_have_count(0)
        page.get_by_role("link", name="Back").click()

    def use_the_history():
        page.goto("/")
        page.go_back()

    for leave in (page.reload, skip_and_go_back, use_the_history):
        leave()
        at_threat(page, 1)
        expect(page.get_by_role("radio", name="2")).to_be_checked()
        expect(page.get_by_label("Spoofing")).to_be_checked()
        expect(page.get_by_label("Notes")).to_have_value("Ask the owner")
        status(page).to_contain_text("Kept as a draft.")
    assert ratings(http, stored) == []

    page.goto(address.replace("=cy", "=di"))
    expect(page.get_by_label("Notes")).to_have_value("")
    page.goto(address)
    press(page, "n k")
    status(page).to_have_text("Saved.")
    assert (ratings(http, stored), page.evaluate("localStorage.length")) == ([(2, "Ask the owner")], 0)


def test_saved_is_never_said_over_a_note_being_typed(step, http, stored):
    page, held = step(), []
    press(page, "4 n")
    status(page).to_have_text("Still to say: that the labels are right.")
    page.route("**/1?*", lambda route: held.append(route))
    with page.expect_request("**/1?*"):
        press(page, "k")
    page.get_by_label("Notes").press_sequentially("Half a thou")
    with page.expect_request("**/1?*"):
        held[0].continue_()
    # The first save has come back, and the second is on its way.
    assert page.get_by_role("status").text_content() == "Saving…"
    held[1].continue_()
    status(page).to_have_text("Saved.")
    assert ratings(http, stored) == [(4, "Half a thou")]


def test_saving_while_offline_stays_on_the_form_and_says_why(step, http, stored):
    page = step(expected=["ERR_INTERNET_DISCONNECTED"])
    page.context.set_offline(True)
    press(page, "4 n k")
    page.get_by_role("button", name="Save and next").click()
    expect(page.get_by_role("alert")).to_contain_text("Not saved. The service cannot be reached.")
    expect(page.get_by_role("alert")).to_be_focused()
    expect(page.get_by_role("radio", name="4")).to_be_checked()
    page.context.set_offline(False)
    status(page).to_have_text("Saved.")
    assert ratings(http, stored) == [(4, "")]


def test_a_proxys_error_page_is_a_failed_save(step):
    page = step(expected=["status of 502"])
    page.route("**/1?*", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"))
    press(page, "4 n k Enter")
    expect(page.get_by_role("alert")).to_contain_text("status 502")
    at_threat(page, 1)


def test_an_answer_given_while_signed_out_is_saved_after_signing_in(guarded, new_page, store):
    stored, page = store(guarded.http), new_page(guarded, expected=["status of 401"])

    def sign_in():
        page.get_by_label("Token").fill(guarded.tokens["ann"])
        page.get_by_role("button", name="Sign in").click()
        at_threat(page, 1)

    page.goto(f"/review/predictions/{stored}/1")
    sign_in()
    page.context.clear_cookies()
    press(page, "5 n k Enter")
    expect(page.get_by_role("alert")).to_be_focused()
    expect(page.get_by_role("alert")).to_contain_text("You are signed out.")
    page.get_by_role("link", name="Sign in and come back").click()
    sign_in()
    status(page).to_have_text("Saved.")
    assert ratings(guarded.http, stored) == [(5, "")]


@pytest.mark.parametrize(("choice", "kept"), [("Keep that answer", 5), ("Replace it with this one", 1)])
def test_an_older_tab_asks_before_replacing_a_newer_answer(step, http, stored, choice, kept):
    older, newer = step(expected=["status of 409"]), step()
    press(newer, "5 n k")
    status(newer).to_have_text("Saved.")
    press(older, "1 y k Enter")
    expect(older.get_by_role("alert")).to_be_focused()
    expect(older.get_by_role("alert")).to_contain_text("realistic: 5; false positive: no")
    assert ratings(http, stored) == [(5, "")]
    older.get_by_role("button", name=choice).click()
    status(older).to_have_text("Saved.")
    expect(older.get_by_role("radio", name=str(kept))).to_be_checked()
    assert ratings(http, stored) == [(kept, "")]


def test_an_open_page_and_the_list_tell_of_a_new_revision(step, http, store, run):
    page = step()
    press(page, "4 n k")
    status(page).to_have_text("Saved.")
    expect(page.get_by_role("alert")).to_have_count(0)
    later = store(http, threats=2)
    page.get_by_role("alert").get_by_role("link", name="Review the new revision").click()
    expect(page).to_have_url(re.compile(f"{later}/1"))

    page.get_by_role("link", name=run).click()
    expect(page.get_by_role("listitem")).to_contain_text("you had done 1 of 4 steps")
    page.get_by_role("link", name="See your earlier answers").click()
    expect(page.get_by_role("radio", name="4")).to_be_checked()


def test_stray_typing_changes_no_confirmed_answer(step, http, stored):
    page = step()
    press(page, "4 n")
    page.get_by_label("The labels are right").click()
    status(page).to_have_text("Saved.")
    before = http.get(f"/v1/predictions/{stored}/reviews").json()
    page.keyboard.type(" I Can't say: 2 or 3 risky cases")
    page.get_by_role("radio", name="4").click()
    press(page, "ArrowDown ]")
    at_threat(page, 2)
    assert http.get(f"/v1/predictions/{stored}/reviews").json() == before

    # A click changes it, and so does the keyboard's own way to a control.
    press(page, "[")
    at_threat(page, 1)
    page.get_by_role("radio", name="2").click()
    press(page, "Tab Shift+Tab ArrowRight Enter")
    at_threat(page, 2)
    assert ratings(http, stored) == [(3, "")]


def test_a_phone_shows_the_threat_then_the_diagram_then_the_questions(step):
    page = step(viewport=PHONE)
    expect(page.get_by_text("An AI pipeline wrote a threat model")).to_be_visible()
    expect(page.get_by_text("A false positive is no real threat")).to_be_visible()
    tops = [page.locator(each).bounding_box()["y"] for each in (".scenario", ".canvas", "button.primary")]
    assert tops == sorted(tops)


def test_the_workbook_comes_back_through_the_page(server, new_page, stored, run):
    page = new_page(server, expected=["status of 422"])
    page.goto(f"/review/runs/{run}?reviewer=cy")
    with page.expect_download() as download:
        page.get_by_role("link", name="Blank sheets").click()

    def upload(**answers):
        content = filled_workbook(download.value.path().read_bytes(), **answers)
        file = {"name": "Zoë's review.xlsx", "mimeType": "application/octet-stream", "buffer": content}
        page.get_by_label("Filled workbook").set_input_files(file)
        page.get_by_role("button", name="Upload").click()

    upload(realistic="often")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was stored. Correct 3 faults")
    fault = page.get_by_role("row", name="threats, row 2, realistic Zoë's review.xlsx")
    expect(fault).to_contain_text("from 1 to 5, not 'often'")
    upload()
    status(page).to_contain_text("Stored 7 answers")
    expect(page.get_by_role("link", name="Revise helpdesk")).to_be_visible()


def test_a_part_done_review_stays_listed_when_another_format_gets_further(server, new_page, store, run):
    own, other = store(server.http, format="svg"), store(server.http, format="image")
    server.http.post(f"/review/predictions/{own}/1?reviewer=cy", data=WHOLE)
    for number in (1, 2):
        server.http.post(f"/review/predictions/{other}/{number}?reviewer=di", data=WHOLE)
    page = new_page(server)
    page.goto(f"/review/runs/{run}?reviewer=cy")
    expect(page.get_by_role("listitem")).to_contain_text(["from image", "nearer to closing"])
    page.get_by_role("link", name="Resume helpdesk").click()
    expect(page).to_have_url(re.compile(f"{own}/2"))


def test_the_grid_has_every_system_and_reviewer(server, new_page, store, run):
    http = server.http
    helpdesk, ledger = store(http, threats=1), store(http, system="ledger", threats=2)
    overall = {"clear_scenarios": 4, "enhances_experience": 4, "would_threat_model_again": "no"}
    for number, form in ((1, WHOLE), ("overall", overall)):
        http.post(f"/review/predictions/{helpdesk}/{number}?reviewer=ann", data=form)
    reviewers = ["ANN", "ann.", "bo", "cy", "di"]
    for reviewer in reviewers:
        http.post(f"/review/predictions/{ledger}/1", params={"reviewer": reviewer}, data=WHOLE)
    page = new_page(server)
    page.goto(f"/runs/{run}")
    grid = page.get_by_role("region", name="To do for closure")
    expect(grid.locator("thead th")).to_have_text(["System", "ann", *reviewers[1:], "Also needed"])
    expect(grid.get_by_role("rowheader")).to_have_text(["brochure", "helpdesk / mermaid", "ledger / mermaid"])
    cells = [grid.get_by_role("row", name=name).get_by_role("cell") for name in ("helpdesk", "ledger")]
    expect(cells[0]).to_contain_text(["Done", *["Not started"] * 4, "A second reviewer."])
    expect(cells[1]).to_contain_text([re.compile(r"1 rating\s+1 label check\s+Overall questions")] * 5)
    expect(page.get_by_text("'ANN', 'ann.' are alike")).to_be_visible()
