"""What the pages show and store, over HTTP."""

import base64
import csv
import gzip
import html
import io
import json
import re

import openpyxl
import pytest
from sqlalchemy import Engine, event

from servers import Server
from support import GOLD, GOLD_DIR, prediction
from tmgrade.formats.diagrams import graphviz
from tmgrade.review.cells import QUESTIONS

RATING = {"realistic": "4", "false_positive": "no"}
CY = {"reviewer": "cy"}


@pytest.fixture
def fresh(tmp_path):
    """A client of an empty service that runs in this process, where a test can watch and patch it."""
    with Server(tmp_path, gold=GOLD_DIR) as server:
        yield server.http


def history(http, stored):
    return [each["answer"] for each in http.get(f"/v1/predictions/{stored}/reviews").json()["history"]]


def test_a_run_page_makes_the_same_queries_and_rows_however_many_predictions(fresh, run, request):
    fresh.put(f"/v1/runs/{run}", json={"trials": 40})
    queries, costs = [], []
    listener = Engine, "before_cursor_execute", lambda *call: queries.append(call[2])
    event.listen(*listener)
    request.addfinalizer(lambda: event.remove(*listener))
    for trials in (range(1, 13), range(13, 41)):
        for trial in trials:
            fresh.post(f"/v1/runs/{run}/predictions?system_id=ledger&format=svg&trial={trial}", json={})
        queries.clear()
        rows = fresh.get(f"/runs/{run}").text.count("<tr")
        assert all("LIMIT" in each for each in queries if "FROM predictions" in each)
        costs.append((len(queries), rows))
    assert costs[0] == costs[1]
    assert min(costs[0]) > 0


def test_the_heat_map_tells_missing_from_zero_from_does_not_apply(http, store, run):
    http.put(f"/v1/runs/{run}", json={"systems": ["helpdesk", "ledger"], "formats": ["mermaid", "svg"]})
    stored = store(http, {})
    store(http, system="ledger")
    page = http.get(f"/runs/{run}?metric=phantom_b_fraction&sort=system").text
    cells = re.findall(r'<td class="(shade-\d|void|absent)">(.*?)</td>', page)
    assert [(kind, re.sub("<.*?>", "", text)) for kind, text in cells] == [
        ("shade-0", "0.000"),
        ("absent", "missing"),
        ("void", "n/a"),
        ("absent", "missing"),
    ]
    link = re.search('href="(.*?)"', cells[0][1])[1].replace("&amp;", "&")
    assert http.get(link).headers["location"] == f"/predictions/{stored}"


def test_every_link_on_the_result_pages_leads_somewhere(http, store, run):
    stored = store(http)
    pages = [f"/runs/{run}", f"/predictions/{stored}", f"/compare?run={run}&baseline={run}"]
    links = {link for each in pages for link in re.findall('href="(/[^"#]*)', http.get(each).text)}
    assert len(links) > 20
    for link in links:
        assert http.get(link.replace("&amp;", "&"), follow_redirects=True).status_code == 200, link


def test_a_replaced_revision_says_so(http, store):
    first, second = store(http), store(http, threats=2)
    assert "has replaced this" in http.get(f"/predictions/{first}").text
    assert "has replaced this" not in http.get(f"/predictions/{second}").text
    step = http.get(f"/review/predictions/{first}/1", params=CY).text
    assert f'<a href="/review/predictions/{second}?reviewer=cy">Review the new revision' in step


def wrong_types():
    return {key: [None, 1, [[]], {"id": []}] for key in prediction()} | {"inventory": {"data_flows": [7, {}]}}


def huge():
    document = prediction()
    document["inventory"]["components"] += [{"id": f"c{n}", "name": f"C {n}" * 50} for n in range(3000)]
    document["threats"] = [{"id": f"T{n}", "scenario": "x", "diagram_referent": f"r{n}"} for n in range(3000)]
    document["threats"][0] |= dict.fromkeys(
        ["id", "scenario", "asset", "diagram_referent"], "long " * 100_000
    )
    document["report"]["markdown"] = "Words. " * 200_000
    return document


@pytest.mark.parametrize(
    ("make", "reviewable"),
    [(bytes, False), (lambda: b"\xff\x00{", False), (dict, False), (wrong_types, True), (huge, True)],
    ids=["empty", "binary", "no-keys", "wrong-types", "huge"],
)
def test_any_document_gets_pages_of_a_bounded_size(http, store, run, make, reviewable):
    stored = store(http, make())
    for address in (f"/predictions/{stored}", f"/runs/{run}", f"/review/runs/{run}"):
        reply = http.get(address, params=CY)
        assert (reply.status_code, len(reply.content) < 400_000) == (200, True)
    step = http.get(f"/review/predictions/{stored}", params=CY, follow_redirects=True)
    assert (step.status_code, len(step.content) < 50_000) == (200 if reviewable else 404, True)


@pytest.mark.parametrize(
    ("form", "status", "says"),
    [
        ({"document": "{}"}, 200, "No threats were found"),
        ({"document": '{"a":', "system_id": "ledger"}, 200, "cut off"),
        ({"file": base64.b64encode(gzip.compress(json.dumps(prediction()).encode())).decode()}, 200, "Valid"),
        ({"document": "{}", "system_id": "helpdsk"}, 422, "Did you mean helpdesk"),
        ({"file": "not base64"}, 422, "did not arrive whole"),
        ({str(n): "x" for n in range(200)}, 422, "at most 100 fields"),
    ],
)
def test_the_box_grades_or_says_why_not(http, form, status, says):
    reply = http.post("/grade", data=form)
    assert (reply.status_code, says in reply.text) == (status, True)


def test_without_graphviz_the_system_is_listed(fresh, store, monkeypatch):
    monkeypatch.setattr(graphviz, "find_spec", lambda name: None)
    fresh.put("/v1/gold/helpdesk", json=GOLD["helpdesk"].inventory | {"notes": "Never drawn before."})
    document = prediction()
    document["inventory"]["data_stores"].pop()
    stored = store(fresh, document)
    page = fresh.get(f"/predictions/{stored}").text
    assert "tmgrade[diagrams]" in page
    assert '<li class="missed"><bdi>Canned replies' in page
    assert '<li class="lit">' in fresh.get(f"/review/predictions/{stored}/1", params=CY).text


def test_reviewers_get_the_prediction_that_the_blank_sheets_hold(http, store, run):
    first, second = store(http, format="svg"), store(http, format="image")

    def offered():
        sheet = csv.DictReader(http.get(f"/v1/runs/{run}/sheets/overall.csv").text.splitlines())
        page = http.get(f"/review/runs/{run}", params=CY).text
        return re.findall(r"/review/predictions/(\w+)", page), [row["prediction_id"] for row in sheet]

    assert offered() == ([first], [first])
    http.post(f"/review/predictions/{second}/1?reviewer=di", data=RATING)
    assert offered() == ([second], [second])


def test_labels_count_only_once_confirmed_and_each_answer_is_stored_once(http, store):
    stored = store(http)
    step = f"/review/predictions/{stored}/1?reviewer=cy"
    form = RATING | {"stride": ["S", "E"], "notes": "one\r\ntwo"}
    unconfirmed = http.post(step, data=form)
    assert (unconfirmed.status_code, "that the labels are right" in unconfirmed.text) == (422, True)
    assert [each["sheet"] for each in history(http, stored)] == ["threats"]

    for _ in range(2):
        assert "/2?" in http.post(step, data=form | {"labels_ok": "yes"}).headers["location"]
    rating, labels = history(http, stored)
    assert (rating["notes"], labels["stride"], labels["cia"]) == ("one\ntwo", "SE", "")


def test_finishing_leads_back_to_a_skipped_threat(http, store):
    stored = store(http, threats=2)
    http.post(f"/review/predictions/{stored}/1", params=CY, data=RATING | {"labels_ok": "yes"})
    overall = {"clear_scenarios": 4, "enhances_experience": 4, "would_threat_model_again": "no"}
    reply = http.post(f"/review/predictions/{stored}/overall", params=CY, data=overall)
    assert reply.headers["location"] == f"/review/predictions/{stored}/2?reviewer=cy"


@pytest.mark.parametrize(
    ("step", "form", "status"),
    [
        ("1?reviewer=cy", {"realistic": "6", "false_positive": "no"}, 422),
        ("1?reviewer=cy", RATING | {"notes": "x" * 10_001}, 422),
        ("overall?reviewer=cy", {"clear_scenarios": 1, "enhances_experience": 1}, 422),
        ("1?reviewer=cy", RATING | {"notes": "x" * 300_000}, 413),
        ("1", RATING, 422),
        ("4?reviewer=cy", RATING, 404),
        ("0?reviewer=cy", RATING, 404),
    ],
)
def test_a_bad_answer_stores_nothing(http, store, step, form, status):
    stored = store(http)
    assert http.post(f"/review/predictions/{stored}/{step}", data=form).status_code == status
    assert history(http, stored) == []


def test_without_a_script_an_older_page_is_shown_the_newer_answer_first(http, store):
    stored = store(http)
    step = f"/review/predictions/{stored}/1?reviewer=cy"

    def form_in(reply):
        return RATING | {"labels_ok": "yes", "seen": re.search(r'name="seen" value="([^"]*)"', reply.text)[1]}

    older = form_in(http.get(step))
    http.post(step, data=older | {"realistic": "1"})
    refused = http.post(step, data=older)
    assert (refused.status_code, "realistic: 1" in refused.text) == (409, True)
    assert http.post(step, data=form_in(refused)).status_code == 303
    assert [each["realistic"] for each in history(http, stored) if each["sheet"] == "threats"] == [1, 4]


def test_the_page_and_the_workbook_ask_the_same_questions(http, store, run):
    stored = store(http)
    pages = "".join(
        http.get(f"/review/predictions/{stored}/{step}", params=CY).text for step in (1, "overall")
    )
    book = openpyxl.load_workbook(io.BytesIO(http.get(f"/v1/runs/{run}/sheets.xlsx").content))
    guide = dict(book["guide"].values)
    for term in ("The task", "False positive", *QUESTIONS["threats"], *QUESTIONS["overall"]):
        assert guide[term] in html.unescape(pages)
