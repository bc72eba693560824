"""The pages in real Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from page_support import MARKUP, PHONE, press
from support import GOLD, prediction


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def heading(page, text):
    expect(page.get_by_role("heading", name=text)).to_be_visible()


def standing(http, prediction_id):
    reviews = http.get(f"/v1/predictions/{prediction_id}/reviews").json()["reviews"]
    return {each["reviewer_id"]: each for each in reviews}


def test_two_reviewers_take_a_run_to_closure(guarded, new_page, store, run):
    http = guarded.http
    http.put(f"/v1/runs/{run}", json={"systems": ["helpdesk"], "formats": ["mermaid"]})
    document = prediction()
    del document["threats"][2:]
    for threat in document["threats"]:
        threat.update(stride=["T"], cia=["I"])
    stored = store(http, document)

    ann = new_page(guarded)
    ann.goto("/")
    sign_in(ann, guarded.tokens["ann"])
    ann.get_by_role("link", name=run).click()
    ann.get_by_role("link", name="Start helpdesk").click()
    heading(ann, "Threat 1 of 2")
    expect(ann.locator("svg .lit").first).to_be_visible()
    press(ann, "4 n k Enter")
    heading(ann, "Threat 2 of 2")
    press(ann, "2 y s t Shift+C k")
    expect(ann.get_by_role("status")).to_have_text("Saved.")

    # She leaves without pressing Save, and comes back to the next thing to do.
    ann.goto(f"/review/runs/{run}")
    ann.get_by_role("link", name="Resume helpdesk").click()
    heading(ann, "Overall")
    press(ann, "5 3 b Enter")
    expect(ann.get_by_role("link", name="Revise helpdesk")).to_be_visible()
    assert not http.get(f"/v1/runs/{run}/report").json()["closure"]

    bo = new_page(guarded, java_script_enabled=False)
    bo.goto(f"/review/predictions/{stored}")
    sign_in(bo, guarded.tokens["bo"])
    for number in (1, 2):
        heading(bo, f"Threat {number} of 2")
        expect(bo.get_by_role("radio", checked=True)).to_have_count(0)
        expect(bo.get_by_label("Tampering")).to_be_checked()
        bo.get_by_role("radio", name="3").check()
        bo.get_by_role("radio", name="No", exact=True).check()
        bo.get_by_label("The labels are right").check()
        bo.get_by_role("button", name="Save and next").click()
    for question in ("scenarios are clear", "modelling better"):
        bo.get_by_role("group", name=question).get_by_role("radio", name="4").check()
    bo.get_by_role("radio", name="Yes", exact=True).check()
    bo.get_by_role("button", name="Save and finish").click()
    expect(bo.get_by_text("Review closed")).to_be_visible()

    hers = standing(http, stored)["ann"]
    assert [(each["realistic"], each["false_positive"]) for each in hers["threats"]] == [
        (4, False),
        (2, True),
    ]
    assert [(each["stride"], each["cia"]) for each in hers["labels"]] == [("T", "I"), ("S", "CI")]
    assert list(hers["overall"].values())[2:5] == [5, 3, "yes_but_not_recommend"]
    assert http.get(f"/v1/runs/{run}/report").json()["closure"]

    reader = new_page(guarded)
    reader.goto(f"/runs/{run}")
    sign_in(reader, guarded.tokens["reader"])
    expect(reader.get_by_text("1 of 1 system closed")).to_be_visible()
    expect(reader.get_by_role("row", name="False-positive rate")).to_contain_text("0.250")


def test_signing_in_and_out(guarded, new_page):
    page = new_page(guarded, expected=["status of 401"])
    page.goto("/grade")
    sign_in(page, "tmg_wrong")
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
    sign_in(page, f" {guarded.tokens['reader']} ")
    heading(page, "Grade a threat model")
    assert page.evaluate("document.cookie") == ""
    page.get_by_role("button", name="Sign out").click()
    heading(page, "Sign in")
    page.goto("/grade")
    heading(page, "Sign in")


def test_keys_typed_in_a_note_answer_nothing(server, new_page, store):
    stored = store(server.http)
    page = new_page(server)
    page.goto(f"/review/predictions/{stored}")
    page.get_by_label("Reviewer id").fill("Cy")
    page.get_by_role("button", name="Continue").click()
    heading(page, "Threat 1 of 3")
    press(page, "3 n")
    page.get_by_label("Notes").press_sequentially("5 y k")
    press(page, "Escape ]")
    heading(page, "Threat 2 of 3")
    review = standing(server.http, stored)["Cy"]
    assert [(each["realistic"], each["notes"]) for each in review["threats"]] == [(3, "5 y k")]
    assert review["labels"] == []


def test_keys_meant_for_the_next_threat_do_not_change_this_one(server, new_page, store):
    stored, held = store(server.http), []
    page = new_page(server)
    page.goto(f"/review/predictions/{stored}/1?reviewer=cy")
    page.route("**/review/**", lambda route: route.continue_() if held else held.append(route))
    press(page, "3 n k Enter 1 y")
    held[0].continue_()
    heading(page, "Threat 2 of 3")
    [rating] = standing(server.http, stored)["cy"]["threats"]
    assert (rating["realistic"], rating["false_positive"]) == (3, False)


def test_a_run_page_polls_with_its_etag_and_shows_what_arrives(server, new_page, store, run):
    store(server.http)
    page = new_page(server)
    page.clock.install()
    page.goto(f"/runs/{run}")
    page.get_by_role("link", name="Review this run").focus()
    with page.expect_response(f"**/runs/{run}") as poll:
        page.clock.fast_forward(3000)
    assert poll.value.status == 304
    store(server.http, format="svg")
    expect(page.get_by_role("link", name="helpdesk / svg")).to_be_visible()
    expect(page.get_by_role("link", name="Review this run")).to_be_focused()


@pytest.mark.parametrize("way", ["pasted", "chosen", "dropped"])
def test_a_prediction_is_graded_in_the_box(server, new_page, way):
    text = json.dumps(prediction())
    page = new_page(server)
    page.goto("/grade")
    if way == "pasted":
        page.get_by_label("The threat model, as it was written").fill(text)
        page.get_by_role("button", name="Grade").click()
    elif way == "chosen":
        file = {"name": "p.json", "mimeType": "application/json", "buffer": text.encode("utf-16")}
        page.get_by_label("Choose a file").set_input_files(file)
    else:
        carry = "text => { const t = new DataTransfer(); t.items.add(new File([text], 'p')); return t }"
        page.dispatch_event("[name=document]", "drop", {"dataTransfer": page.evaluate_handle(carry, text)})
    heading(page, "helpdesk / mermaid")
    expect(page.get_by_text("Valid", exact=True)).to_be_visible()


def with_markup(value, keep=()):
    """Every string, with markup after it."""
    if isinstance(value, dict):
        return {key: each if key in keep else with_markup(each, keep) for key, each in value.items()}
    if isinstance(value, list):
        return [with_markup(each, keep) for each in value]
    return value + MARKUP if isinstance(value, str) else value


@pytest.fixture
def awkward_pages(guarded, store, run):
    """Each page, over a gold, documents and reviews that have markup and a long word in their text."""
    http, system = guarded.http, f"{run}-{'w' * 80}"
    inventory = json.loads(json.dumps(GOLD["helpdesk"].inventory))
    inventory |= {"system_id": system, "system_name": MARKUP}
    for kind in ("components", "external_actors", "data_stores", "data_flows", "trust_boundaries"):
        for item in inventory[kind]:
            item["label" if kind == "data_flows" else "name"] += MARKUP
    assert http.put(f"/v1/gold/{system}", json=inventory).is_success
    http.put(f"/v1/runs/{run}", json={"systems": [system], "metadata": {MARKUP: MARKUP, "w" * 99: "w" * 99}})
    assert http.delete(f"/v1/gold/{system}").is_success

    document = with_markup(prediction()) | {MARKUP: MARKUP}
    document["inventory"]["components"].append({"id": MARKUP, "name": "w" * 300})
    document["threats"][0]["scenario"] += "w" * 300
    document["report"]["markdown"] = (
        f"{MARKUP}\n\n[a](javascript:alert(3)) <javascript:alert(4)> ![b](/picture.png)\n\n"
        f"| a | b |\n|:-:|--:|\n| {MARKUP} | {'w' * 300} |\n\n```{MARKUP}\n{'w' * 300}\n```"
    )
    stored = store(http, document, system)
    unreadable = store(http, MARKUP.encode(), system, "svg")
    store(http, into=f"{run}-base")
    reviewer = {"reviewer": MARKUP}
    answers = {"realistic": 3, "false_positive": "no", "labels_ok": "yes", "notes": MARKUP}
    assert http.post(f"/review/predictions/{stored}/1", params=reviewer, data=answers).status_code == 303
    review = [
        "/review",
        f"/review/runs/{run}",
        *(f"/review/predictions/{stored}/{n}" for n in (1, "overall")),
    ]
    return {
        "marked": [
            f"/runs/{run}",
            f"/predictions/{stored}",
            f"/predictions/{unreadable}",
            f"/systems/{system}?run={run}",
            *(str(http.build_request("GET", path, params=reviewer).url) for path in review),
        ],
        "others": [
            "/",
            f"/runs/{run}/predictions",
            f"/compare?run={run}&baseline={run}-base",
            "/grade",
            "/systems",
            "/rank",
        ],
    }


def test_markup_in_every_text_field_stays_text(guarded, new_page, awkward_pages):
    # With the policy off, so that this tests the escaping and not the second line of defence.
    page = new_page(
        guarded, bypass_csp=True, extra_http_headers={"Authorization": guarded.http.headers["Authorization"]}
    )
    for address in awkward_pages["marked"] + awkward_pages["others"]:
        assert page.goto(address).ok
        expect(page.locator("main :is(img, script, blink), [onerror], a[href^=javascript]")).to_have_count(0)
        if address in awkward_pages["marked"]:
            expect(page.locator("main")).to_contain_text("<img src=x onerror=alert(1)><script>")
    page.goto(awkward_pages["marked"][-2])
    expect(page.get_by_label("Notes")).to_have_value(MARKUP)
    expect(page.locator("svg .node").first).to_contain_text(re.compile("<img.*<blink>{{7\\*7}}&lt;"))


def test_pages_fit_a_phone_and_label_their_controls(guarded, new_page, awkward_pages):
    page = new_page(guarded, viewport=PHONE, color_scheme="dark")
    page.goto("/")
    sign_in(page, guarded.tokens["root"])
    heading(page, "Runs")
    unlabelled = """[...document.querySelectorAll('input:not([type=hidden]), select, textarea')]
        .filter(each => !each.labels.length).map(each => each.outerHTML)"""
    for address in [*awkward_pages["marked"], *awkward_pages["others"], "/review", "/sign-in"]:
        assert page.goto(address).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], address
        assert page.evaluate(unlabelled) == []
