"""No expert's input is lost, in real Chromium."""

import base64
import re
import secrets

import pytest
from fastapi import Request, Response
from playwright.sync_api import expect

from known_support import KNOWN
from page_support import MARKUP, lose_replies, press, second_tab
from review_support import filled_workbook
from support import GOLD, prediction
from tmgrade.reports.answers import ReviewReceipt
from tmgrade.server.web import receipts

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


def status(page):
    return expect(page.get_by_role("status"))


def at_threat(page, number):
    expect(page.get_by_role("heading", name=f"Threat {number} of")).to_be_visible()


def upload(page, content, name="review.xlsx"):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_label("Filled workbook").set_input_files(file)
    page.get_by_role("button", name="Upload").click()


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()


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

    page.goto(f"/review/predictions/{stored}/1")
    sign_in(page, guarded.tokens["ann"])
    at_threat(page, 1)
    page.context.clear_cookies()
    press(page, "5 n k Enter")
    expect(page.get_by_role("alert")).to_be_focused()
    expect(page.get_by_role("alert")).to_contain_text("You are signed out.")
    page.get_by_role("link", name="Sign in and come back").click()
    sign_in(page, guarded.tokens["ann"])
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

    blank = download.value.path().read_bytes()
    upload(page, filled_workbook(blank, realistic="often"), "Zoë's review.xlsx")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was stored. Correct 3 faults")
    fault = page.get_by_role("row", name="threats, row 2, realistic Zoë's review.xlsx")
    expect(fault).to_contain_text("from 1 to 5, not 'often'")
    upload(page, filled_workbook(blank))
    status(page).to_contain_text("Stored 7 answers")
    expect(page.get_by_role("link", name="Revise helpdesk")).to_be_visible()

    # A reload sends nothing again.
    newer = {"threat_id": "T1", "realistic": 1, "false_positive": True, "notes": "Newer"}
    server.http.put(f"/v1/predictions/{stored}/reviews/cy", json={"threats": [newer]}).raise_for_status()
    page.reload()
    status(page).to_have_count(0)
    assert ratings(server.http, stored)[0] == (1, "Newer")


def test_a_receipt_too_long_for_a_cookie_says_what_it_leaves_out(server, new_page, stored, run):
    warnings = [secrets.token_hex(100) for _ in range(100)]
    given = ReviewReceipt(run=run, accepted=7, skipped=0, predictions=[], warnings=warnings)
    response = Response()
    receipts.hand_over(Request({"type": "http"}), response, given)
    assert len(response.headers["set-cookie"]) < 2600
    name, _, value = response.headers["set-cookie"].partition(";")[0].partition("=")
    page = new_page(server)
    for cookie, is_shown in ((value, True), (value[:50], False)):
        page.context.add_cookies([{"name": name, "value": cookie, "url": server.url}])
        page.goto(f"/review/runs/{run}?reviewer=cy")
        expect(page.get_by_role("heading", name=f"Review {run}")).to_be_visible()
        for text in (warnings[0], re.compile(r"Not listed here: \d+ warnings")):
            expect(page.get_by_text(text)).to_have_count(int(is_shown))


def test_an_older_tab_adds_to_a_newer_draft(step):
    older = step()
    newer = second_tab(older)
    newer.get_by_label("Notes").fill("Ask the owner")
    status(newer).to_contain_text("Kept as a draft.")
    newer.close()
    press(older, "3")
    status(older).to_contain_text("Kept as a draft.")
    older.reload()
    expect(older.get_by_label("Notes")).to_have_value("Ask the owner")
    expect(older.get_by_role("radio", name="3")).to_be_checked()


def test_an_older_tabs_draft_replaces_no_stored_answer_unasked(step, http, stored):
    newer = step(expected=["status of 409"])
    older = second_tab(newer)
    press(newer, "5 n k")
    newer.get_by_label("Notes").fill("Ask the owner")
    status(newer).to_have_text("Saved.")
    press(older, "1 y")
    expect(older.get_by_role("alert")).to_contain_text("realistic: 5")
    newer.get_by_role("radio", name="2").click()
    expect(newer.get_by_role("alert")).to_contain_text("notes: 'Ask the owner'")
    assert ratings(http, stored) == [(5, "Ask the owner")]


def test_a_draft_that_has_only_fields_is_restored(step, stored, run):
    page = step()
    seen = page.locator("[name=seen]").input_value()
    page.evaluate(f"localStorage['tmgrade draft {stored} 1 cy'] = 'seen={seen}&notes=Older'")
    page.goto(f"/review/runs/{run}?reviewer=cy")
    expect(page.get_by_role("link", name="Unsaved draft")).to_be_visible()
    page.get_by_role("link", name="Start helpdesk").click()
    expect(page.get_by_label("Notes")).to_have_value("Older")


def test_a_review_begun_only_in_drafts_stays_listed(step, http, store, stored, run):
    page = step()
    press(page, "4")
    status(page).to_contain_text("Kept as a draft.")
    http.post(f"/review/predictions/{store(http, format='svg')}/1?reviewer=di", data=WHOLE)
    link = page.get_by_role("link", name="helpdesk, from mermaid: threat 1")
    for address, count in (
        (f"/review/runs/{run}?reviewer=di", 0),
        ("/review?reviewer=cy", 1),
        (f"/review/runs/{run}?reviewer=CY", 1),
    ):
        page.goto(address)
        expect(link).to_have_count(count)
    link.click()
    expect(page.get_by_role("radio", name="4")).to_be_checked()

    # In a tab of its own, since a dialog in the first would fail the test.
    listing = page.context.new_page()
    page.close()
    listing.goto(f"/review/runs/{run}?reviewer=cy")
    for reply, left in (("dismiss", 1), ("accept", 0)):
        listing.once("dialog", lambda dialog, reply=reply: getattr(dialog, reply)())
        listing.get_by_role("button", name="Discard").click()
        assert listing.evaluate("localStorage.length") == left


def test_the_list_does_not_say_done_over_an_unsaved_correction(step, http, stored, run):
    overall = {"clear_scenarios": 4, "enhances_experience": 4, "would_threat_model_again": "no"}
    for number, form in ((1, WHOLE), (2, WHOLE), (3, WHOLE), ("overall", overall)):
        http.post(f"/review/predictions/{stored}/{number}?reviewer=cy", data=form)
    page = step(expected=["ERR_INTERNET_DISCONNECTED"])
    context = page.context
    context.set_offline(True)
    page.get_by_role("radio", name="1").click()
    status(page).to_have_text("Not saved.")
    page.close()
    context.set_offline(False)
    page = context.new_page()
    page.goto(f"/review/runs/{run}?reviewer=cy")
    expect(page.get_by_role("link", name="Unsaved draft")).to_be_visible()
    expect(page.get_by_text("Done", exact=True)).to_be_hidden()
    page.get_by_role("link", name="threat 1").click()
    expect(page.get_by_role("radio", name="1")).to_be_checked()
    status(page).to_have_text("Saved.")
    page.get_by_role("link", name=run).click()
    expect(page.get_by_text("Done", exact=True)).to_be_visible()
    assert ratings(http, stored)[0] == (1, "")


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ("Shift+Tab", "more text here"),
        ("Shift+Tab", " test it"),
        ("Shift+Tab Shift+Tab", "test it, or not"),
    ],
)
def test_typing_after_tabbing_out_of_the_notes_changes_nothing(step, http, stored, keys, text):
    page = step()
    press(page, "4 n k")
    page.get_by_label("Notes").fill("Ask the owner")
    status(page).to_have_text("Saved.")
    before = http.get(f"/v1/predictions/{stored}/reviews").json()
    press(page, keys)
    page.keyboard.type(text)
    expect(page.get_by_label("The labels are right")).to_be_checked()
    press(page, "Escape ]")
    at_threat(page, 2)
    assert http.get(f"/v1/predictions/{stored}/reviews").json() == before


def test_tab_and_space_still_correct_a_confirmed_letter(step, http, stored):
    page = step()
    press(page, "4 n k")
    page.get_by_label("Notes").focus()
    press(page, "Shift+Tab Shift+Tab Space Enter")
    at_threat(page, 2)
    assert http.get(f"/v1/predictions/{stored}/reviews").json()["reviews"][0]["labels"][0]["cia"] == "IA"


@pytest.mark.parametrize(
    ("system", "format", "is_open"),
    [("drawn", "text", True), ("drawn", "svg", False), ("prose", "text", True)],
)
def test_the_design_document_is_shown_as_text(request, knowing, new_page, run, system, format, is_open):
    text, http, name = f"# Design\n\n**Café** {MARKUP}", knowing.http, f"{system}-{format}"
    known = {"threats": [{"id": "open", "description": KNOWN["threats"][0]["description"]}]}
    gold = (GOLD["ledger"].inventory if system == "drawn" else {"system_name": "Prose"}) | {
        "system_id": name,
        "known_threats": known,
        "task_files": {"description.md": base64.b64encode(text.encode()).decode()},
    }
    http.put(f"/v1/gold/{name}", json=gold).raise_for_status()
    request.addfinalizer(lambda: http.delete(f"/v1/gold/{name}"))
    spec = {"systems": [name], "formats": [format], "rubric": "threats"}
    http.put(f"/v1/runs/{run}", json=spec).raise_for_status()
    document = {"threats": [{"description": "Someone reads the accounts."}]}
    reply = http.post(
        f"/v1/runs/{run}/predictions", params={"system_id": name, "format": format}, json=document
    )
    at, page = f"/review/predictions/{reply.json()['id']}", new_page(knowing)
    shown = page.get_by_role("region", name="The design document")
    for address in (f"{at}/1", f"{at}/overall", f"{at}/missed-threats", f"/runs/{run}/spot-check"):
        page.goto(f"{address}?reviewer=cy")
        if not is_open or "spot-check" in address:
            expect(shown).to_be_hidden()
            page.get_by_text("The design document").click()
        assert (shown.inner_text(), shown.locator("*").count()) == (text, 0)

    http.put(
        f"/v1/gold/{name}", json=gold | {"task_files": {"description.md": "TGF0ZXI="}}
    ).raise_for_status()
    page.goto(f"{at}/1?reviewer=cy")
    assert page.locator(".document").text_content() == text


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


def test_a_workbook_neither_replaces_anothers_review_nor_erases_a_note(step, http, stored, run):
    page = step(expected=["status of 422"])
    press(page, "2 n k")
    page.get_by_label("Notes").fill("Ask the owner")
    status(page).to_have_text("Saved.")
    workbook = filled_workbook(http.get(f"/v1/runs/{run}/sheets.xlsx?reviewer_id=Cy").content)
    page.goto(f"/review/runs/{run}?reviewer=di")
    upload(page, workbook)
    expect(page.get_by_role("alert")).to_contain_text(
        "names 'Cy' as its reviewer, but it is uploaded as 'di'"
    )
    assert ratings(http, stored) == [(2, "Ask the owner")]

    page.goto(f"/review/runs/{run}?reviewer=cy")
    upload(page, workbook)
    status(page).to_contain_text("Stored 7 answers")
    assert ratings(http, stored)[0] == (4, "Ask the owner")
    page.goto(f"/review/predictions/{stored}/1?reviewer=cy")
    page.get_by_label("Notes").clear()
    press(page, "Escape Enter")
    at_threat(page, 2)
    assert ratings(http, stored)[0] == (4, "")


@pytest.mark.parametrize("is_overtaken", [False, True])
def test_after_a_revision_the_banner_and_every_list_lead_to_one_prediction(
    step, http, store, stored, run, is_overtaken
):
    other = store(http, format="svg")
    http.post(f"/review/predictions/{stored}/1?reviewer=cy", data=WHOLE)
    offered = store(http, threats=2)
    if is_overtaken:
        http.post(f"/review/predictions/{(offered := other)}/1?reviewer=eve", data=WHOLE)
    page = step()
    page.get_by_role("alert").get_by_role(
        "link", name="offered now" if is_overtaken else "new revision"
    ).click()
    expect(page).to_have_url(re.compile(offered))
    page.goto(f"/review/runs/{run}?reviewer=di")
    page.get_by_role("link", name="Start helpdesk").click()
    expect(page).to_have_url(re.compile(offered))
    page.goto(f"/runs/{run}")
    expect(page.get_by_text("A new revision has replaced what cy reviewed")).to_have_count(
        int(not is_overtaken)
    )


def test_a_name_that_the_diagram_lacks_is_not_called_a_missing_element(server, new_page, http, run):
    node = GOLD["ledger"].inventory["components"][0]["name"]
    threats = [{"description": "Someone reads the accounts.", "component": f"{node.split()[0]} widget"}]
    stored = http.post(
        f"/v1/runs/{run}/predictions?system_id=ledger&rubric=threats", json={"threats": threats}
    )
    page = new_page(server)
    page.goto(f"/review/predictions/{stored.json()['id']}/1?reviewer=cy")
    expect(page.locator(".threat .note")).to_contain_text(f"may still mean one of its parts, such as {node}")


@pytest.mark.parametrize("is_reloaded", [False, True])
def test_a_save_whose_reply_was_lost_is_no_conflict(step, http, stored, is_reloaded):
    page = step(expected=["ERR_FAILED", "ERR_INTERNET_DISCONNECTED"])
    with lose_replies(page, "**/1?*"):
        press(page, "4 n s")
        status(page).to_have_text("Not saved.")
    assert ratings(http, stored) == [(4, "")]
    if is_reloaded:
        page.route("**/review/drafts", lambda route: route.abort(), times=1)
    with page.expect_request("**/review/drafts"):
        page.get_by_role("radio", name="2").click()
    if is_reloaded:
        page.reload()
    status(page).to_contain_text("Still to say: that the labels are right.")
    assert ratings(http, stored) == [(2, "")]


def test_a_stored_note_is_not_listed_as_a_draft(step, http, stored, run):
    page = step(expected=["ERR_FAILED"])
    for number, address in ((1, f"/review/runs/{run}"), (2, f"/review/predictions/{stored}/3")):
        page.goto(f"/review/predictions/{stored}/{number}?reviewer=cy")
        with lose_replies(page, f"**/{number}?*"):
            press(page, "4 n k")
            page.get_by_label("Notes").fill("Ask the owner")
            status(page).to_have_text("Not saved.")
        page.goto(f"{address}?reviewer=cy")
        page.wait_for_function("() => !localStorage.length")
        expect(page.locator(".steps .draft, #drafts:visible")).to_have_count(0)
    assert ratings(http, stored) == [(4, "Ask the owner")] * 2


def test_stray_typing_changes_no_open_answer(step, http, stored):
    page = step()
    for text in ("see you at 3\n", "test", "see", "risk", "I think so", "no it is\n", "kind of", "side "):
        press(page, "Escape")
        page.keyboard.type(text)
        expect(page.get_by_text("That looked like typing")).to_be_visible()
        assert [each.get_attribute("value") for each in page.locator("input:checked").all()] == ["T", "I"], (
            text
        )
    press(page, "Escape 4 n t s r Shift+A k Enter")
    at_threat(page, 2)
    history = http.get(f"/v1/predictions/{stored}/reviews").json()["history"]
    assert [(each["answer"].get("stride"), each["answer"].get("cia")) for each in history[1:]] == [
        ("SR", "IA")
    ]


def test_signed_out_the_sheets_lead_to_signing_in_and_an_upload_is_said_to_be_lost(
    guarded, new_page, store, run
):
    stored, page = store(guarded.http), new_page(guarded)
    workbook = filled_workbook(guarded.http.get(f"/v1/runs/{run}/sheets.xlsx").content)
    heading = expect(page.get_by_role("heading", name=f"Review {run}"))
    page.goto(f"/review/runs/{run}")
    for act, alerts in (
        (page.get_by_role("link", name="Blank sheets").click, 0),
        (lambda: upload(page, workbook), 1),
    ):
        sign_in(page, guarded.tokens["ann"])
        heading.to_be_visible()
        page.context.clear_cookies()
        act()
        expect(page.get_by_label("Token")).to_be_visible()
        expect(page.get_by_text("nothing that you sent was stored")).to_have_count(alerts)
    assert ratings(guarded.http, stored) == []
