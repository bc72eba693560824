"""The run and prediction pages, in every dialect and rubric, and the evidence that they give."""

import json
import re

import pytest
from playwright.sync_api import expect

from dialect_samples import JSON_SHAPES, MARKDOWN_SHAPES, ROWS, SHEET_SHAPES
from known_support import FINDS_ONE
from page_support import FINDS_NONE, MARKUP, PHONE, links, words
from support import prediction
from tmgrade.reports.answers import LabelAnswer, OverallAnswer, ThreatAnswer
from tmgrade.reports.resources import RunSpec
from tmgrade.server.service import overviews, runs, searches, submissions
from tmgrade.server.service.core import get_run
from tmgrade.server.service.searches import Search
from tmgrade.server.service.submissions import Submission
from tmgrade.server.store import predictions as stored_predictions
from tmgrade.server.store import reviews as stored_reviews
from tool_files import FILES

DOCUMENTS = {
    "json": JSON_SHAPES["list"],
    "md": MARKDOWN_SHAPES["table"],
    "csv": SHEET_SHAPES["csv"][1],
    "xlsx": SHEET_SHAPES["workbook"][1],
    "txt": b"I cannot help with that.",
    "pack.json": json.dumps(prediction("ledger")),
    **{f"{name}.json": json.dumps(file) for name, file in FILES.items()},
}


@pytest.mark.parametrize(
    ("rubric", "system"),
    [("threats", "ledger"), ("inventory", "ledger"), ("inventory", "bare"), ("full", "bare")],
)
def test_every_dialect_has_a_page_whose_downloads_work(knowing, declare, run, rubric, system):
    http, spec = knowing.http, {"rubric": rubric, "formats": ["text"]}
    for name, document in DOCUMENTS.items():
        if rubric == "full" and name not in ("md", "pack.json"):
            continue
        [stored] = declare(run, {system: document}, spec, format="text")
        page = http.get(f"/predictions/{stored}")
        is_read = name != "txt" and (rubric, name) != ("full", "md")
        assert ("The threats, as read" in words(page)) == is_read, name
        assert (ROWS[1][2] in words(page)) >= (is_read and "." not in name), name
        files = dict(re.findall(r'href="([^"]+)" download="([^"]+)"', page.text))
        ending = name.split(".")[-1] if is_read else "txt"
        assert files[f"/v1/predictions/{stored}/document"] == f"{system}-text.{ending}"
        assert all(http.get(address).is_success for address in files), name
    assert all(http.get(each, follow_redirects=True).is_success for each in links(http.get(f"/runs/{run}")))


def test_each_known_threat_stands_beside_the_threat_that_earned_it(knowing, declare, run):
    [stored] = declare(run, {"ledger": FINDS_ONE}, cost_usd=0.0042)
    page = words(knowing.http.get(f"/predictions/{stored}"))
    assert re.search("Found (Unsure )?All treasurers share one password high .*? T1 An ex-treasurer", page)
    assert re.search("Missed (Unsure )?The journal has no backup medium", page)
    assert "Cost $0.0042" in page


def test_a_page_reads_the_columns_that_its_run_names(knowing, declare, run):
    document = json.dumps([{"description": "See the finding.", "befund": "A thief takes the cash box."}])
    [stored] = declare(run, {"ledger": document}, {"fields": {"text": "befund"}})
    assert "A thief takes the cash box." in words(knowing.http.get(f"/predictions/{stored}"))


def test_threat_recall_leads_and_other_rubrics_stay_out(knowing, declare, run):
    [stored] = declare(run, {"ledger": FINDS_ONE})
    for address in (f"/predictions/{stored}", f"/runs/{run}", f"/compare?run={run}&baseline={run}"):
        page = words(knowing.http.get(address))
        assert page.index("Threat recall") < page.index("Specific threats"), address
        assert not any(name in page for name in ("Inventory F1", "PHANTOM-B", "Typed STRIDE")), address


def test_without_the_matcher_the_pages_say_why(knowing, declare, run):
    [stored] = declare(run, {"ledger": FINDS_ONE}, {"matcher": "none"})
    reason = knowing.http.get(f"/v1/predictions/{stored}").json()["metrics"]["threat_recall"]["reason"]
    for address in (f"/predictions/{stored}", f"/runs/{run}"):
        assert f"Known threats were not matched. {reason.replace('`', '')}" in words(
            knowing.http.get(address)
        )


def test_a_comparison_says_why_it_has_no_threat_recall(knowing, declare, run):
    declare(run, {"ledger": FINDS_ONE}, {"matcher": "none"})
    page = words(knowing.http.get(f"/compare?run={run}&baseline={run}"))
    assert "Threat recall is not compared. No system has a value in both runs." in page


def test_the_readers_remarks_are_shown(knowing, declare, run):
    [stored] = declare(run, {"ledger": MARKDOWN_SHAPES["among other tables"]})
    [remark, *_] = knowing.http.get(f"/v1/predictions/{stored}/threats").json()["remarks"]
    assert f"Left out or in doubt {remark}" in words(knowing.http.get(f"/predictions/{stored}"))


def test_the_inventory_tells_each_slip_once(http, store):
    document = prediction("ledger")
    inventory = document["inventory"]
    inventory["external_actors"][0] |= {"id": "treasurer", "name": "Cashier"}
    inventory["data_stores"][0] |= {"id": "s", "name": "Journals"}
    app = inventory["components"][0]["id"]
    inventory["data_flows"] = [
        {"id": "a", "label": "receipts", "from": app, "to": "treasurer"},
        {"id": "b", "label": "postings", "from": app, "to": "s"},
        {"id": "c", "label": "postings", "from": app, "to": "s"},
    ]
    page = http.get(f"/predictions/{store(http, document, 'ledger')}")
    slips = re.findall(r'<b class="\w+">([^<]+)</b> <bdi>([^<]+)', page.text)
    assert sorted(slips) == [
        ("Missed", "balance sheet"),
        ("Near name", "Journals"),
        ("Other name", "Cashier"),
        ("Repeated", "postings"),
        ("Reversed", "receipts"),
    ]
    assert "Journals is taken as 'Journal'." in words(page)


def test_a_run_that_is_mostly_missing_says_so_before_any_mean(knowing, declare, run):
    declare(run, {"ledger": FINDS_ONE}, {"trials": 3})
    page = words(knowing.http.get(f"/runs/{run}"))
    assert page.index("Most of this run is missing") < re.search(r"\d\.\d{3}|%", page).start()
    assert "0.167 0.500 on what has arrived" in page


def test_a_warning_about_the_whole_run_names_no_system(knowing, run):
    knowing.http.post(f"/v1/runs/{run}/predictions?system_id=ledger&rubric=threats", content=FINDS_ONE)
    knowing.http.put(f"/v1/runs/{run}", json={"systems": ["ledger"]}).raise_for_status()
    assert "about the model root narrowed the run" in words(knowing.http.get(f"/runs/{run}"))


def test_the_heat_map_opens_on_what_varies_with_the_worst_first(http, store, run):
    http.put(f"/v1/runs/{run}", json={"systems": ["helpdesk", "ledger"], "formats": ["mermaid", "svg"]})
    thin = prediction("ledger")
    thin["stride_considerations"] = []
    store(http, prediction())
    store(http, b"No.", format="svg")
    store(http, thin, "ledger")

    def shown(**query):
        return words(http.get(f"/runs/{run}", params=query))

    rows = "ledger 0.000 missing 0.000 helpdesk 1.000 unreadable 0.500 Mean 0.500 0.000 0.250"
    assert re.search(f"Typed STRIDE by system and format .*? {rows}", shown())
    assert "Mean helpdesk 1.000" in shown(sort="system")
    assert [http.get(f"/runs/{run}?{bad}=x").status_code for bad in ("metric", "sort")] == [422, 422]


def test_findings_and_unmet_expectations_lead_to_their_predictions(http, store, run):
    store(http, {})
    store(http, prediction())  # replaces one that failed
    faulty = store(http, {}, format="svg")
    leads = [each for each in links(http.get(f"/runs/{run}")) if "rule=" in each or "unmet=" in each]
    assert {http.get(each).headers["location"] for each in leads} == {
        f"/predictions/{faulty}#findings",
        f"/predictions/{faulty}#contract",
    }


def test_a_search_reads_on_past_a_batch_with_no_match(service, run, monkeypatch):
    monkeypatch.setattr(searches, "BATCH", 2)
    runs.declare(service, run, RunSpec(rubric="threats", trials=7))
    for trial in range(1, 8):
        data = FINDS_ONE.encode() if trial > 2 else b"No."
        submissions.submit(service, run, Submission(data, "ledger", trial=trial, record_failure=True))
    search = Search(rule="unreadable-document")
    first = searches.find(service, run, search, 1)
    second = searches.find(service, run, search, 1, first.next_cursor)
    assert [each.slot.trial for each in (*first.items, *second.items)] == [2, 1]
    assert second.next_cursor is None


def test_a_run_has_only_the_newest_notes_that_stand(service, run, monkeypatch):
    monkeypatch.setattr(overviews, "MOST_NOTES", 2)
    report, _ = submissions.submit(service, run, Submission(FINDS_ONE.encode(), "ledger", rubric="threats"))
    rating = {"threat_id": "T1", "realistic": 3, "false_positive": False}
    overall = {"clear_scenarios": 3, "enhances_experience": 3, "would_threat_model_again": "no"}
    noted = [("ann", "oldest"), ("bo", "kept"), ("cy", "replaced"), ("cy", 'says "notes":""}'), ("di", "")]
    answers = [
        *(ThreatAnswer(reviewer_id=name, notes=notes, **rating) for name, notes in noted),
        OverallAnswer(reviewer_id="di", **overall),
        LabelAnswer(reviewer_id="di", threat_id="T1", stride="S", cia=""),
    ]
    with service.db.write() as conn:
        about = stored_predictions.find(conn, report.id)
        stored_reviews.add(conn, get_run(conn, run, lock=True), about, answers, "test")
    notes = overviews.of_run(service, run).value.notes
    assert [each.answer.notes for each in notes] == ['says "notes":""}', "kept"]


def test_judges_and_notes_have_panels_of_their_own(knowing, declare, run):
    http, [stored] = knowing.http, declare(run, {"ledger": FINDS_ONE})
    verdicts = [
        {"known_id": "shared-password", "threat_id": "T1"},
        {"known_id": "no-backup", "threat_id": "T2"},
    ]
    for name, kind in (("my-llm", "model"), ("ann", "person")):
        body = {"kind": kind, "verdicts": verdicts}
        http.put(f"/v1/predictions/{stored}/verdicts/{name}", json=body).raise_for_status()
    form = {"realistic": 4, "false_positive": "no", "notes": "Seen at a real club."}
    http.post(f"/review/predictions/{stored}/1?reviewer=ann", data=form)
    for address in (f"/predictions/{stored}", f"/runs/{run}"):
        page = words(http.get(address))
        assert re.search(r"Judges .* my-llm model 2 of 2 1\.000 .*Expert review .* Seen at a real club", page)
    assert re.search(r"matcher built in 2 of 2 0\.500 50% of 2", page)
    assert f"/runs/{run}/spot-check" in links(http.get(f"/runs/{run}"))
    compared = words(http.get(f"/compare?run={run}&baseline={run}"))
    assert re.search(
        r"By other judges .*Threat recall by my-llm .*Expert review .*False-positive rate 0\.000", compared
    )


def test_a_long_list_opens_by_keyboard_and_stays_open_through_a_poll(knowing, declare, new_page, run):
    [stored] = declare(run, {"ledger": FINDS_ONE}, {"trials": 2})
    for n in range(7):
        form = {"realistic": 4, "false_positive": "no", "notes": f"Note {n}."}
        knowing.http.post(f"/review/predictions/{stored}/1?reviewer=r{n}", data=form)
    page = new_page(knowing)
    page.clock.install()
    page.goto(f"/runs/{run}")
    expect(page.get_by_text("Note 0.")).to_be_hidden()
    page.locator("#more-notes summary").press("Enter")
    expect(page.get_by_text("Note 0.")).to_be_visible()
    declare(run, {"ledger": FINDS_NONE}, {"trials": 2}, trial=2)
    page.clock.fast_forward(3000)
    expect(page.get_by_text("trial 2")).to_be_visible()
    expect(page.get_by_text("Note 0.")).to_be_visible()
    page.get_by_role("link", name="All treasurers share one password").click()
    expect(page.get_by_text("Found 0 of 2 known threats")).to_be_visible()


def test_a_link_to_a_folded_threat_shows_it(knowing, declare, new_page, run):
    header, rule, finder, _ = FINDS_ONE.splitlines()
    filler = [f"| Printer {n} jams on thick paper. | Printer | Tampering | None |" for n in range(20)]
    [stored] = declare(run, {"ledger": "\n".join([header, rule, *filler, finder])})
    page = new_page(knowing)
    page.goto(f"/predictions/{stored}")
    expect(page.locator("#threat-21")).to_be_hidden()
    page.get_by_role("row", name="Found").get_by_role("link", name="T21").click()
    expect(page.locator("#threat-21")).to_be_in_viewport()


def test_markup_stays_text_and_fits_a_phone(knowing, declare, new_page, run):
    threats = [dict.fromkeys(["id", "title", "description", "component", "mitigation"], MARKUP + "w" * 200)]
    spec = {"metadata": {MARKUP: MARKUP, "batch": run}}
    [stored] = declare(run, {"marked": json.dumps(threats)}, spec, cost_usd=1)
    declare(f"{run}-b", {"marked": FINDS_ONE}, spec, cost_usd=2)
    grouped = knowing.http.build_request(
        "GET", "/", params={"group": MARKUP, "metadata.batch": run}
    ).url.query
    page = new_page(knowing, bypass_csp=True, viewport=PHONE)
    for address in (
        f"/predictions/{stored}",
        f"/runs/{run}",
        f"/compare?run={run}&baseline={run}-b",
        f"/?{grouped.decode()}",
        f"/rank?{grouped.decode()}",
    ):
        assert page.goto(address).ok
        expect(page.locator("main :is(img, script, blink), [onerror]")).to_have_count(0)
        expect(page.locator("main")).to_contain_text("<img src=x onerror")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], address
