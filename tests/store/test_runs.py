"""The use cases against the store. The `service` fixture runs each on SQLite and on PostgreSQL."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest
from sqlalchemy import func, select, update

import tmgrade
from support import GOLD, OVERALL, prediction, write_run
from tmgrade.core.errors import TmgradeError
from tmgrade.reports.resources import RegradeSpec, RunSpec
from tmgrade.review.answers import ReviewInput
from tmgrade.server.service import gold, predictions, regrades, reviews, run_reports, runs, submissions
from tmgrade.server.service.access import LOCAL
from tmgrade.server.service.submissions import Submission
from tmgrade.server.store import tables


def post(service, system="helpdesk", format="svg", data=None, run="r", **options):
    data = json.dumps(prediction(system, format)).encode() if data is None else data
    return submissions.submit(service, run, Submission(data, system, format, **options))


def declare(service, run="r", **spec):
    return runs.declare(service, run, RunSpec(**spec))


def report(service, run="r"):
    return run_reports.report(service, run).value


def macro_f1(service, run="r"):
    return report(service, run).metrics["inventory_macro_f1"].value


def refused(job, *args, **options):
    with pytest.raises(TmgradeError) as caught:
        job(*args, **options)
    return caught.value.status, caught.value.code


def rows(service, table):
    with service.db.read() as conn:
        return conn.scalar(select(func.count()).select_from(table))


def renamed_gold():
    """The helpdesk, with a store that no prediction has."""
    document = json.loads(json.dumps(gold.as_document(GOLD["helpdesk"])))
    document["data_stores"].append({"id": "vault", "name": "Key vault"})
    return document


def test_a_stored_run_reports_as_its_folder_does(service, tmp_path):
    folder = write_run(tmp_path / "r")
    (folder / "ledger/svg.json").write_text('{"cut": ')
    (folder / "helpdesk/image.json").write_text(json.dumps(prediction() | {"threats": []}))
    (folder / "brochure/svg.json").unlink()
    for file in folder.glob("*/*.json"):
        post(service, file.parent.name, file.stem, file.read_bytes(), record_failure=True)
    assert report(service) == tmgrade.grade_run(folder, GOLD).report


def test_the_latest_revision_counts_and_a_late_retry_undoes_nothing(service):
    declare(service, systems=["helpdesk"], formats=["svg"])
    first, is_new = post(service)
    assert (is_new, first.revision, macro_f1(service)) == (True, 1, 1)
    assert post(service)[0].model_dump_json() == first.model_dump_json()
    second, _ = post(service, data=b"{}")
    tag = run_reports.report(service, "r").tag
    late, is_new = post(service)
    assert (second.revision, late.id, is_new, macro_f1(service)) == (2, first.id, False, 0)
    assert run_reports.report(service, "r").tag == tag
    assert report(service).slots.revised == 1
    assert json.loads(predictions.document(service, first.id)) == prediction(format="svg")


def test_racing_posts_leave_exact_counts(service):
    bodies = [json.dumps(prediction() | {"n": n % 6}).encode() for n in range(24)]
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda body: post(service, data=body), bodies))
    assert sorted(each.revision for each, is_new in replies if is_new) == [1, 2, 3, 4, 5, 6]
    assert (report(service).slots.graded, report(service).slots.missing) == (1, 8)


def test_a_refused_post_leaves_no_run_behind(service):
    assert refused(post, service, data=b"{") == (422, "unreadable-document")
    assert refused(post, service, trial=2) == (422, "unexpected-slot")
    assert refused(post, service, "helpdes", data=b"{}") == (422, "unknown-system")
    assert refused(post, service, None, data=b"{}") == (422, "unknown-system")
    assert refused(post, service, format=None, data=b"{}") == (422, "unknown-format")
    assert refused(post, service, run="a/b") == (422, "invalid-request")
    assert rows(service, tables.runs) == 0


def test_the_document_can_name_its_own_slot(service):
    stored, _ = post(service, None, None, json.dumps(prediction("ledger", "image")).encode())
    assert (stored.system_id, stored.system_resolved_by, stored.format) == ("ledger", "system_name", "image")


def test_slots_change_only_until_predictions_are_in(service):
    assert declare(service, systems=["ledger"])[1]
    info, is_new = declare(service, systems=["helpdesk"], trials=2)
    assert (is_new, info.systems, report(service).slots.expected) == (False, ["helpdesk"], 6)
    post(service, trial=2)
    assert refused(post, service, "ledger") == (422, "unexpected-slot")
    assert refused(declare, service, trials=3) == (409, "slots-fixed")
    assert declare(service, systems=["helpdesk"], metadata={"a": 1})[0].metadata == {"a": 1}


def test_an_undeclared_run_is_declared_once_if_its_predictions_fit(service):
    post(service)
    assert refused(declare, service, systems=["ledger"]) == (409, "slots-fixed")
    declare(service, metadata={"only": "labels"})
    declare(service, systems=["helpdesk"], formats=["svg"])
    assert (report(service).complete, macro_f1(service)) == (True, 1)
    assert [each.run for each in run_reports.summaries(service, complete=True).items] == ["r"]
    assert refused(declare, service, formats=["svg", "image"]) == (409, "slots-fixed")


def test_a_sealed_run_takes_retries_and_reviews_but_nothing_new(service):
    first, _ = post(service)
    assert runs.seal(service, "r").sealed
    assert refused(post, service, format="image") == (409, "run-sealed")
    assert refused(declare, service, systems=["helpdesk"]) == (409, "run-sealed")
    assert post(service)[0].id == first.id
    reviews.answer(service, LOCAL, first.id, "r1", ReviewInput(**OVERALL))
    assert report(service).sme.reviewers == ["r1"]


def test_a_run_of_another_scoring_version_must_be_regraded_first(service):
    post(service)
    with service.db.write() as conn:
        conn.execute(update(tables.runs).values(scoring_version=0))
    assert refused(post, service, format="image") == (409, "scoring-version-differs")
    regrades.regrade(service, "r", RegradeSpec())
    assert post(service, format="image")[1]


def test_deleting_a_run_takes_everything_in_it_and_nothing_else(service):
    post(service, run="other")
    before = {table: rows(service, table) for table in tables.metadata.sorted_tables}
    stored, _ = post(service)
    declare(service, metadata={"a": "b"})
    reviews.answer(service, LOCAL, stored.id, "r1", ReviewInput(**OVERALL))
    regrades.regrade(service, "r", RegradeSpec())
    runs.delete(service, "r")
    assert {table: rows(service, table) for table in before} == before
    assert refused(predictions.report, service, stored.id) == (404, "unknown-prediction")


def test_a_run_keeps_the_gold_that_it_pinned(service):
    declare(service, systems=["helpdesk", "ledger"], formats=["svg"])
    assert gold.upload(service, "helpdesk", renamed_gold())[0].source == "upload"
    gold.retire(service, "ledger")
    post(service)
    post(service, "ledger")
    assert macro_f1(service) == 1
    assert post(service, run="new")[0].metrics["inventory_macro_f1"].value < 1
    assert runs.info(service, "new").systems == ["brochure", "helpdesk"]


def test_a_post_that_is_overtaken_by_a_regrade_is_graded_against_the_new_gold(service, monkeypatch):
    declare(service, systems=["helpdesk"], formats=["svg"])
    gold.upload(service, "helpdesk", renamed_gold())
    grade = service.graders.grade

    def overtaken(*args):
        monkeypatch.undo()
        regrades.regrade(service, "r", RegradeSpec(gold="current"))
        return grade(*args)

    monkeypatch.setattr(service.graders, "grade", overtaken)
    assert post(service)[0].provenance.gold_sha256 == report(service).provenance.gold_sha256["helpdesk"]
    assert macro_f1(service) < 1


def test_a_regrade_swaps_reports_and_keeps_ids_reviews_and_history(service):
    declare(service, systems=["helpdesk", "ledger"], formats=["svg"])
    post(service, data=b"{", record_failure=True)
    stored, _ = post(service)
    post(service, "ledger")
    reviews.answer(service, LOCAL, stored.id, "r1", ReviewInput(**OVERALL))
    gold.upload(service, "helpdesk", renamed_gold())
    gold.retire(service, "ledger")
    before, tag = report(service), predictions.report(service, stored.id).tag

    assert regrades.regrade(service, "r", RegradeSpec(gold="pinned")) == before
    after = regrades.regrade(service, "r", RegradeSpec(gold="current"))
    now = predictions.report(service, stored.id)
    assert (after.slots, after.sme) == (before.slots, before.sme)
    assert after.metrics["inventory_macro_f1"].value < 1
    assert (now.value.revision, now.value.inventory["data_stores"].missed[0].id) == (2, "vault")
    assert now.tag != tag
    assert [each.report.inventory["data_stores"].f1 for each in predictions.history(service, stored.id)] == [
        1,
        1,
    ]
    assert [each.report.model_dump_json() for each in run_reports.history(service, "r")] == [
        before.model_dump_json()
    ] * 2


def test_a_regrade_takes_in_what_arrives_meanwhile(service, monkeypatch):
    declare(service, systems=["helpdesk"], formats=["svg", "image"])
    first, _ = post(service)
    gold.upload(service, "helpdesk", renamed_gold())
    grade = service.graders.grade

    def interrupted(*args):
        monkeypatch.undo()
        post(service, format="image")
        return grade(*args)

    monkeypatch.setattr(service.graders, "grade", interrupted)
    after = regrades.regrade(service, "r", RegradeSpec(gold="current"))
    assert after.complete
    expected = predictions.report(service, first.id).value.metrics["inventory_macro_f1"].value
    assert macro_f1(service) == pytest.approx(expected, abs=1e-4)
    assert expected < 1


def test_of_two_regrades_at_once_one_wins_whole(service, monkeypatch):
    post(service)
    grade = service.graders.grade

    def overtaken(*args):
        monkeypatch.undo()
        regrades.regrade(service, "r", RegradeSpec())
        return grade(*args)

    monkeypatch.setattr(service.graders, "grade", overtaken)
    assert refused(regrades.regrade, service, "r", RegradeSpec()) == (409, "run-changed")
    assert (report(service).slots.graded, rows(service, tables.gradings)) == (1, 2)


def test_pages_do_not_shift_when_rows_arrive(service):
    for n in range(5):
        declare(service, f"r{n}")
        post(service, data=b'{"n": %d}' % n, run="r0")
    first = run_reports.summaries(service, 2), predictions.summaries(service, "r0", 3)
    post(service, run="r0")
    declare(service, "later")
    rest = run_reports.summaries(service, 3, first[0].next_cursor)
    assert [each.run for each in first[0].items + rest.items] == ["r4", "r3", "r2", "r1", "r0"]
    assert rest.next_cursor is None
    older = predictions.summaries(service, "r0", 3, first[1].next_cursor)
    assert [each.revision for each in first[1].items + older.items] == [5, 4, 3, 2, 1]
    assert [each.revision for each in predictions.summaries(service, "r0", current=True).items] == [6]
    assert refused(run_reports.summaries, service, 2, "x") == (422, "invalid-cursor")


def test_runs_are_found_by_metadata_and_time(service):
    awkward = "a\x00'; DROP TABLE runs; --%"
    declare(service, "one", metadata={"build": 7, "ok": True, awkward: awkward})
    between = datetime.now(UTC).astimezone(timezone(timedelta(hours=9)))
    declare(service, "two", metadata={"build": "7", "nested": {"a": [1]}})

    def found(**filters):
        return [each.run for each in run_reports.summaries(service, **filters).items]

    assert found(metadata={"build": "7"}) == ["two", "one"]
    assert found(metadata={"build": "7", "ok": "true"}) == found(metadata={awkward: awkward}) == ["one"]
    assert found(since=between) == ["two"]
    assert found(since=datetime.min.replace(tzinfo=between.tzinfo), complete=False) == ["two", "one"]
    assert found(complete=True) == []


def test_nul_and_odd_text_are_stored_whole(service):
    doc = prediction()
    doc["inventory"]["components"][0]["name"] = doc["threats"][0]["id"] = "a\x00😀"
    data = json.dumps(doc).encode("utf-16")
    stored, _ = post(service, data=data)
    assert predictions.document(service, stored.id) == data
    assert predictions.report(service, stored.id).value.model_dump_json() == stored.model_dump_json()
    assert refused(run_reports.report, service, "a\x00") == (404, "unknown-run")
    assert refused(post, service, "a\x00", data=data) == (422, "unknown-system")


def test_the_list_of_runs_says_what_each_report_does(service):
    runs.declare(service, "part", RunSpec(systems=["ledger", "brochure"], trials=2))
    post(service, "ledger", run="part")
    (summary,), report = run_reports.summaries(service).items, run_reports.report(service, "part").value
    assert summary.metrics == {name: each.value for name, each in report.metrics.items()}
    assert (summary.slots, summary.closure, summary.complete) == (report.slots, False, False)
    assert summary.threats_per_answer == report.threats_per_answer > 0
