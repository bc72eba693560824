"""The result pages by each judge: marks, doubts and disagreements, and the files made of them."""

import gzip
import json
import re

import pytest
from playwright.sync_api import expect

import club
from page_support import PHONE, links, words

BY_LLM = {"judge": "my-llm"}
RESULTS = ("/runs/", "/predictions/", "/compare", "/v1/runs/")


@pytest.fixture
def judge(knowing):
    def store(prediction, verdicts=club.VERDICTS, threats=club.STANDINGS, name="my-llm"):
        body = {"kind": "model", "verdicts": verdicts, "threats": threats}
        knowing.http.put(f"/v1/predictions/{prediction}/verdicts/{name}", json=body).raise_for_status()
        return prediction

    return store


@pytest.fixture
def judged(declare, judge, run):
    """The id of an answer that `my-llm` has judged, in a run whose own judge is the matcher."""
    return judge(*declare(run, {"club": club.answer()}))


def downloads(page):
    return {
        file: address.replace("&amp;", "&")
        for address, file in re.findall('href="([^"]+)" download="(.*?)"', page.text)
    }


def test_a_prediction_marks_each_threat_and_says_why_it_missed(knowing, judged):
    text = words(knowing.http.get(f"/predictions/{judged}", params=BY_LLM))
    for part in (
        "Found 2 of 3 known threats. Of its 5 threats: 1 ruled out, 1 invented. Judged by my-llm.",
        "Found All treasurers .*? T1 An ex-treasurer .*? The judge: A telling reason.",
        "Found Unsure The journal .*? T2 With no backup .*? Its mitigation would not close it.",
        "Missed The members' list .*? The design says: Anyone who has the link",
        "asserts 1 of 2 .*? Asserted SQL injection .*? Queries take parameters. T3 An attacker injects",
        "T1 Known .* T2 Known Unsure .* T3 Ruled out .*? The design says: “All queries are parameterised.”",
        "T4 Invented .*? There is no payment provider. .*? T5 Holds",
    ):
        assert re.search(part, text), part


def test_a_run_gives_length_and_falsehood_beside_recall_and_recall_by_kind(knowing, judged, run):
    page = knowing.http.get(f"/runs/{run}", params=BY_LLM)
    for part in (
        "Threat recall is 0.67. An answer has 5 threats .*? 50% of the ruled-out .*? 60% .*? by my-llm",
        "Threat recall 0.667 .*? Threats per answer 5 .*? Sound threats 0.600",
        "keeps missing .*? The members' list .*? The design says: Anyone who has the link .*? 0 of 1",
        "Ruled-out threats that it asserts .*? SQL injection .*? 1 of 1",
        "Critical 1.000 1 of 1 High 0.000 0 of 1 .*? Spoofing 1.000 .*? authentication 0.500 1 of 2",
    ):
        assert re.search(part, words(page)), part
    [asserting] = [each for each in links(page) if "found=injection" in each]
    assert knowing.http.get(asserting).headers["location"] == f"/predictions/{judged}?judge=my-llm#ruled-out"


def test_only_the_matcher_is_doubted_and_the_page_says_how_to_get_another_judge(knowing, declare, judge, run):
    [stored] = declare(run, {"club": club.answer()})
    pages = (f"/runs/{run}", f"/predictions/{stored}")
    for address in pages:
        assert "invented one. Add a judge to this run" in words(knowing.http.get(address))
    judge(stored)
    for address in pages:
        assert "invented one. Choose another judge above" in words(knowing.http.get(address))
        assert "invented one" not in words(knowing.http.get(address, params=BY_LLM))


def test_a_run_counts_the_verdicts_that_its_pages_mark_unsure(knowing, declare, run):
    hints = [
        "Passwords might be shared.",
        "Data on the disk could be lost.",
        "A link could leak member data.",
    ]
    [stored] = declare(run, {"club": club.answer([(each, None) for each in hints])})
    known = words(knowing.http.get(f"/predictions/{stored}")).partition("Known threats Verdict")[2]
    unsure = len(re.findall("(?:Found|Missed) Unsure", known))
    counted = re.search(r"is unsure of (\d) of its 3 verdicts", words(knowing.http.get(f"/runs/{run}")))
    reported = knowing.http.get(f"/v1/runs/{run}/report").json()["unsure_verdicts"]
    assert unsure == reported == (int(counted[1]) if counted else 0)


def test_what_the_matcher_cannot_read_is_not_shown_as_missed(knowing, declare, run):
    [stored] = declare(
        run, {"club": club.answer([("所有财务主管共用一个密码、前任仍然可以修改账目。", None)])}
    )
    text = words(knowing.http.get(f"/predictions/{stored}"))
    assert (text.count("Unjudged"), "Missed" in text, "could not read" in text) == (3, False, True)
    assert "There is no recall yet" in words(knowing.http.get(f"/runs/{run}"))


def test_the_judge_is_kept_in_every_link_and_file(knowing, judged, declare, judge, run):
    http = knowing.http
    judge(
        *declare(f"{run}-base", {"club": club.answer()}),
        [club.VERDICTS[0] | {"threat_id": None}, *club.VERDICTS[1:]],
    )
    for address in (
        f"/runs/{run}?",
        f"/runs/{run}/predictions?",
        f"/predictions/{judged}?",
        f"/compare?run={run}&baseline={run}-base&",
    ):
        page = http.get(f"{address}judge=my-llm")
        assert "Judged by my-llm" in words(page)
        body = re.sub(
            '(?s)<header class="site">.*?</header>|<nav aria-label="Judges">.*?</nav>', "", page.text
        )
        kept = [each for each in re.findall('href="([^"]+)', body) if each.startswith(RESULTS)]
        # These are the same by any judge, or name their own.
        assert [
            each
            for each in kept
            if not re.search("judge=my-llm|spot-check|sheets|threats.json|missed_by", each)
        ] == []
        assert all(
            http.get(each, follow_redirects=True).is_success
            for each in links(page)
            if each.startswith(RESULTS)
        )
        for file, source in downloads(page).items():
            if "/report." in source:
                assert ("0.6667" if file.endswith(".csv") else "my-llm") in http.get(source).text, file
    assert http.get(f"/runs/{run}?judge=nobody").status_code == 404


def test_unjudged_is_never_shown_as_missed_or_as_zero(knowing, declare, run):
    [stored] = declare(run, {"club": club.answer()}, BY_LLM)
    prediction, whole, listed, compared = (
        words(knowing.http.get(address))
        for address in (
            f"/predictions/{stored}",
            f"/runs/{run}",
            f"/runs/{run}/predictions",
            f"/compare?run={run}&baseline={run}",
        )
    )
    assert (prediction.count("Unjudged"), "Missed" in prediction, "Found 0" in prediction) == (
        3,
        False,
        False,
    )
    assert ("There is no recall yet" in whole, "club unjudged" in whole, "keeps missing" in whole) == (
        True,
        True,
        False,
    )
    assert "Valid unjudged" in listed
    assert ("Not judged yet" in compared, "Known threats lost" in compared) == (True, False)
    assert not any(
        re.search(r"ecall 0\.000|club 0\.000", each) for each in (prediction, whole, listed, compared)
    )


def test_keeps_missing_counts_and_leads_to_the_answers_that_were_read_and_judged(
    knowing, declare, judge, run
):
    spec = BY_LLM | {"trials": 5}
    first, second, _, _ = (
        declare(run, {"club": document}, spec, trial=trial)[0]
        for trial, document in enumerate([*(club.answer(mark=n) for n in range(3)), b"No."], 1)
    )
    judge(first), judge(second)
    page = knowing.http.get(f"/runs/{run}")
    assert re.search(
        "keeps missing Known threat Found in The members' list [^0]* 0 of 2 Only answers", words(page)
    )
    listed = knowing.http.get(next(each for each in links(page) if "missed=" in each))
    assert "missed the known threat: The members' list can be downloaded" in words(listed)
    assert [each for each in links(listed) if each.startswith("/predictions/")] == [
        f"/predictions/{each}" for each in (second, first)
    ]


def test_a_disagreement_leads_to_the_answer_on_which_the_judges_differ(knowing, declare, judge, run):
    stored = [declare(run, {"club": club.answer(mark=n)}, BY_LLM | {"trials": 2}, trial=n)[0] for n in (1, 2)]
    also_found = [{"known_id": "open-export", "threat_id": "T5"}]
    judge(judge(stored[0]), also_found, [], "other")
    judge(judge(stored[1], also_found, []), also_found, [], "other")
    page = knowing.http.get(f"/runs/{run}")
    assert re.search(
        r"judges disagree .* The members' list [^.]*\. club other matcher, my-llm 1", words(page)
    )
    split = knowing.http.get(
        f"/runs/{run}/predictions?system_id=club&found=open-export&judge=other&missed_by=my-llm"
    )
    assert split.headers["location"] == f"/predictions/{stored[0]}?judge=other#known"
    assert any("found=open-export&missed_by=" in each for each in links(page))
    assert "other disagrees: T5 states it." in words(knowing.http.get(f"/predictions/{stored[0]}"))


def test_no_file_holds_a_private_systems_answers_and_each_says_so(knowing, declare, judge, run):
    http, missing = knowing.http, [each | {"threat_id": None} for each in club.VERDICTS]
    stored = judge(*declare(run, {"secret-club": club.answer()}, BY_LLM))
    judge(*declare(f"{run}-base", {"secret-club": club.answer()}, BY_LLM), missing)
    added = {"description": "A reviewer's telling words."}
    http.post(f"/review/predictions/{stored}/missed-threats?reviewer=ann", data=added)
    gold = [each[key] for kind in club.THREATS.values() for each in kind for key in ("id", "description")]
    secrets = [*gold, "authentication", "Anyone who has the link", "Queries take", "parameterised", "telling"]
    files = {}
    for address in (f"/runs/{run}", f"/predictions/{stored}", f"/compare?run={run}&baseline={run}-base"):
        page = http.get(address)
        assert any(each in page.text for each in gold)
        files |= downloads(page)
    assert len(files) == 12
    for name, source in files.items():
        text = http.get(source).raise_for_status().text.replace("Prompt injection", "")
        assert [each for each in secrets if each in text] == [], name
        is_only_figures_or_the_answer = name.endswith((".csv", "-text.json"))
        assert is_only_figures_or_the_answer or re.search(r"private systems.*: secret\\?-club", text), name
        assert "None." not in text, name


def test_threats_that_reviewers_added_show_on_the_result_pages(knowing, judged, run):
    added = {"title": "Cash box", "description": "Nobody counts the cash.", "severity": "high"}
    knowing.http.post(f"/review/predictions/{judged}/missed-threats?reviewer=ann", data=added)
    for address in (f"/runs/{run}", f"/predictions/{judged}"):
        assert "were missed Cash box high Nobody counts the cash. ann" in words(knowing.http.get(address))


def test_a_gzipped_document_is_named_so(knowing, declare, run):
    [stored] = declare(run, {"club": gzip.compress(club.answer().encode())})
    source = downloads(knowing.http.get(f"/predictions/{stored}"))["club-text.json.gz"]
    assert gzip.decompress(knowing.http.get(source).content).decode() == club.answer()


def test_the_html_file_has_the_chosen_metric(knowing, judged, run):
    page = knowing.http.get(f"/runs/{run}", params=BY_LLM | {"metric": "sound_fraction"})
    assert "Sound threats by system" in words(knowing.http.get(downloads(page)[f"{run}.html"]))


def test_long_evidence_opens_to_its_last_sentence(knowing, declare, judge, new_page, run):
    long = "The books are kept by volunteers. " * 60 + "One password serves them all."
    [stored] = declare(run, {"club": json.dumps([{"threat": long}])}, BY_LLM)
    judge(stored, club.VERDICTS[:1], [])
    page = new_page(knowing)
    page.goto(f"/predictions/{stored}")
    end = page.locator("#known").get_by_text("One password serves them all.")
    expect(end).to_be_hidden()
    page.locator("#known summary").press("Enter")
    expect(end).to_be_visible()


def test_menus_work_by_keyboard_on_a_phone_and_keep_the_focus(knowing, judged, new_page, run):
    page = new_page(knowing, viewport=PHONE)
    page.goto(f"/runs/{run}")
    download = page.locator("summary", has_text="Download")
    for button in page.locator(".menu summary").all():
        button.press("Enter")
        page.keyboard.press("Tab")
        box = page.locator(".menu[open] nav").bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= PHONE["width"]
        page.keyboard.press("Escape")
        expect(button).to_be_focused()
    download.press("Enter")
    page.keyboard.press("Tab")
    with page.expect_download():
        page.keyboard.press("Enter")
    expect(download).to_be_focused()
    download.press("Enter")
    page.keyboard.press("Shift+Tab")
    expect(page.locator(".menu[open]")).to_have_count(0)

    for menu, choice in (("#judge", "my-llm"), ("#metric", "Sound threats")):
        page.locator(menu).press("Enter")
        with page.expect_navigation():
            page.locator(".menu[open]").get_by_role("link", name=choice).press("Enter")
        expect(page.locator(menu)).to_be_focused()
    expect(page.locator(".lead")).to_contain_text("Judged by my-llm")
    expect(page.get_by_role("heading", name="Sound threats by system")).to_be_visible()
