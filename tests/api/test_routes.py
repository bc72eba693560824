import csv
import gzip
import io
import json

import pytest

import tmgrade
from support import GOLD, prediction

DOC = json.dumps(prediction())
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def post(http, run, content=DOC, **query):
    return http.post(f"/v1/runs/{run}/predictions", content=content, params=query)


def test_the_service_and_the_library_give_the_same_report(http):
    served = http.post("/v1/grade?system_id=helpdesk", content=DOC, headers=FORM)
    assert served.json() == json.loads(tmgrade.grade(DOC, GOLD["helpdesk"]).model_dump_json())
    assert (served.json()["valid"], served.json()["closure"], served.json()["id"]) == (True, False, None)


@pytest.mark.parametrize(
    ("query", "fields", "system", "by"),
    [
        ("?system_id=ledger", {"system_id": "brochure"}, "ledger", "query"),
        ("", {"system_id": "brochure"}, "brochure", "system_id"),
        ("", {}, "helpdesk", "system_name"),
        ("", {"system_name": "Something else"}, None, None),
    ],
)
def test_the_system_comes_from_the_query_then_the_id_then_the_name(http, query, fields, system, by):
    report = http.post(f"/v1/grade{query}", json=prediction() | fields).json()
    assert (report["system_id"], report["system_resolved_by"]) == (system, by)
    assert ("no-gold" in [each["rule"] for each in report["findings"]]) == (system is None)


def test_a_gzipped_retry_is_the_same_prediction(http, run):
    first = post(http, run)
    zipped = {"content": gzip.compress(DOC.encode()), "headers": {"Content-Encoding": "gzip"}}
    again = http.post(f"/v1/runs/{run}/predictions", **zipped)
    assert (first.status_code, again.status_code, again.json()) == (201, 200, first.json())
    assert http.get(first.headers["Location"]).json() == first.json()
    assert http.get(first.headers["Location"] + "/document").text == DOC


@pytest.mark.parametrize(
    "path", ["{run}/report", "{run}/report.csv", "{run}/report.md", "", "/report.csv", "/report.md"]
)
def test_every_report_answers_304_until_it_changes(http, run, path):
    location = post(http, run).headers["Location"]
    url = f"/v1/runs/{path.format(run=run)}" if "{run}" in path else location + path
    tag = http.get(url).headers["ETag"]
    for held in (tag, f'"other", W/{tag}', tag.strip('"')):
        unchanged = http.get(url, headers={"If-None-Match": held})
        assert (unchanged.status_code, unchanged.headers["ETag"], unchanged.content) == (304, tag, b"")
    http.post(f"/v1/runs/{run}/regrade").raise_for_status()
    assert http.get(url, headers={"If-None-Match": tag}).status_code == 200
    assert http.delete(f"/v1/runs/{run}").status_code == 204
    assert http.get(url, headers={"If-None-Match": "*"}).status_code == 404


def test_the_csv_has_a_row_for_every_slot_so_that_its_mean_is_the_runs(http, run):
    assert http.put(f"/v1/runs/{run}", content='{"systems": ["helpdesk"]}', headers=FORM).status_code == 201
    post(http, run)
    post(http, run, "{", system_id="helpdesk", format="svg", record_failure=True)
    rows = list(csv.reader(io.StringIO(http.get(f"/v1/runs/{run}/report.csv").text)))
    assert rows[0][:5] == ["system_id", "format", "inventory_macro_f1", "schema_ok", "threat_count"]
    assert [(row[1], row[2], row[3], row[14]) for row in rows[1:]] == [
        ("image", "0.0", "False", "missing"),
        ("mermaid", "1.0", "True", "graded"),
        ("svg", "0.0", "False", "unreadable"),
    ]
    assert http.get(f"/v1/runs/{run}/report").json()["metrics"]["inventory_macro_f1"]["value"] == 0.3333


def test_names_stay_text_in_markdown(http, run):
    doc = prediction()
    doc["inventory"]["components"].append({"id": "x", "name": "<img> | [a](b)\n# c"})
    markdown = http.get(post(http, run, json.dumps(doc)).headers["Location"] + "/report.md").text
    assert r"\<img\> \| \[a\](b) # c" in markdown
    assert "<img>" not in markdown


def test_the_list_of_runs_is_flat_enough_to_plot(http, run):
    http.put(f"/v1/runs/{run}", json={"systems": ["ledger"], "formats": ["svg"], "metadata": {"for": run}})
    for f1 in (0, 1):
        (row,) = http.get(f"/v1/runs?metadata.for={run}").json()["items"]
        assert (row["run"], row["complete"], row["metrics"]["inventory_macro_f1"]) == (run, bool(f1), f1)
        assert row["metrics"]["phantom_b_fraction"] is None
        post(http, run, json.dumps(prediction("ledger", "svg")))


def chunks():
    yield from [b" " * (1 << 20)] * 17


@pytest.mark.parametrize(
    ("method", "url", "options", "status", "code"),
    [
        ("GET", "/v1/nothing", {}, 404, "not-found"),
        ("PATCH", "/v1/runs/a", {}, 405, "method-not-allowed"),
        ("GET", "/v1/runs/absent/report", {}, 404, "unknown-run"),
        ("GET", "/v1/predictions/absent", {}, 404, "unknown-prediction"),
        ("GET", "/v1/gold/helpdsk", {}, 404, "unknown-system"),
        ("GET", "/v1/schemas/absent", {}, 404, "not-found"),
        ("GET", "/v1/runs?limit=0", {}, 422, "invalid-request"),
        ("PUT", "/v1/runs/a", {"json": {"system" * 999: ["x"]}}, 422, "invalid-request"),
        ("PUT", "/v1/runs/a", {"json": {"systems": ["x" * 9999]}}, 422, "unknown-system"),
        ("PUT", "/v1/runs/a", {"content": '{"trials": NaN}'}, 422, "unreadable-body"),
        ("PUT", "/v1/runs/a", {"content": '{"metadata": {"a": 1e999}}'}, 422, "unreadable-body"),
        ("PUT", "/v1/runs/a", {"content": bytes(range(256))}, 422, "unreadable-body"),
        ("PUT", "/v1/gold/a", {"json": {"components": 1}}, 422, "invalid-gold"),
        ("POST", "/v1/grade?format=pdf", {"content": DOC}, 422, "invalid-request"),
        ("POST", "/v1/grade", {"content": DOC[:5000]}, 422, "unreadable-document"),
        ("POST", "/v1/grade", {"json": {"threats": [0] * 20_001}}, 422, "limit-exceeded"),
        (
            "POST",
            "/v1/grade",
            {"content": DOC, "headers": {"Content-Encoding": "gzip"}},
            422,
            "unreadable-document",
        ),
        (
            "POST",
            "/v1/grade",
            {"content": DOC, "headers": {"Content-Encoding": "br"}},
            415,
            "unsupported-encoding",
        ),
        ("POST", "/v1/grade", {"content": b" " * (17 << 20)}, 413, "body-too-large"),
        ("PUT", "/v1/runs/a", {"content": chunks()}, 413, "body-too-large"),
    ],
)
def test_every_refusal_is_a_short_problem_with_a_code(http, method, url, options, status, code):
    reply = http.request(method, url, **options)
    assert (reply.status_code, reply.json()["status"], reply.json()["code"]) == (status, status, code)
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert len(reply.content) < 2000


def test_refusals_carry_what_a_program_needs(http):
    assert http.post("/v1/grade?system_id=helpdsk", content=DOC).json()["suggestions"] == ["helpdesk"]
    broken = http.post("/v1/grade", content='{\n"a": [1,]}').json()
    assert (broken["line"], broken["column"]) == (2, 9)
    assert http.patch("/v1/runs/a").headers["Allow"] == "DELETE, GET, HEAD, PUT"


@pytest.mark.usefixtures("graphviz")
def test_gold_is_served_without_its_answers_in_the_task(http):
    listed = http.get("/v1/gold").json()["items"]
    assert [(each["system_id"], each["sha256"]) for each in listed] == [
        (name, GOLD[name].sha256) for name in sorted(GOLD)
    ]
    assert http.get("/v1/gold/helpdesk").json()["contract"] == GOLD["helpdesk"].contract
    assert "Ticket desk" not in http.get("/v1/gold/helpdesk/context").text
    assert "Ticket desk" in http.get("/v1/gold/helpdesk/diagram.mmd").text
    assert http.get("/v1/gold/helpdesk/diagram.png").content.startswith(b"\x89PNG")


def test_the_api_page_needs_no_other_host(http):
    page = http.get("/docs").text
    assert "http" not in page.replace("http-equiv", "")
    assert "SwaggerUIBundle" in http.get("/docs/swagger-ui-bundle.js").text
