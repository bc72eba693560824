"""What verdicts outlive and what they cost, on each kind of database."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count

import httpx
import pytest
from sqlalchemy import Engine, event, func, select

from judge_support import THREATS, answer, fill, verdicts
from servers import ServerProcess, wait_until
from tmgrade import Client
from tmgrade.reports.judges import MissedThreatInput, VerdictsInput
from tmgrade.reports.resources import RegradeSpec, RunSpec
from tmgrade.server.service import (
    Service,
    gold,
    missed_threats,
    predictions,
    regrades,
    run_reports,
    runs,
    spot_checks,
)
from tmgrade.server.service import verdicts as stored
from tmgrade.server.service.access import LOCAL
from tmgrade.server.service.submissions import Submission, submit
from tmgrade.server.settings import Settings
from tmgrade.server.store import tables
from tmgrade.server.store.opening import open_database


@pytest.fixture
def service(db, gold_dir):
    open_database(db, create=True).close()
    with closing(Service(Settings(db=db, gold=gold_dir, graders=0))) as made:
        yield made


def declare(service, run="r", trials=1):
    runs.declare(service, run, RunSpec(systems=["ledger"], rubric="threats", trials=trials, matcher="none"))


def post(service, mark="", trial=1, run="r"):
    sent = Submission(json.dumps(answer(mark)).encode(), system_id="ledger", format="text", trial=trial)
    return submit(service, run, sent)[0].id


def put(service, prediction, given, name="llm", kind="model"):
    return stored.record(service, LOCAL, prediction, name, VerdictsInput(kind=kind, verdicts=given))


def llm(service):
    judge = run_reports.report(service, "r").value.judges["llm"]
    return judge.judged, judge.threat_recall.value


def reword(service, **changes):
    first, second = THREATS["ledger"]
    document = gold.as_document(gold.get(service, "ledger"))
    gold.upload(service, "ledger", document | {"known_threats": {"threats": [first | changes, second]}})


def test_a_verdict_belongs_to_one_wording(service):
    declare(service)
    prediction = post(service)
    put(service, prediction, verdicts("ledger", 1))
    reword(service, description="Something else.")
    regrades.regrade(service, "r", RegradeSpec())
    assert llm(service) == (2, 0.5), "the run still pins the old wording"
    for changes, want in [
        ({"description": "Something else."}, (1, None)),
        ({"examples": ["One password for all."], "severity": "low"}, (2, 0.5)),
    ]:
        reword(service, **changes)
        regrades.regrade(service, "r", RegradeSpec(gold="current"))
        assert llm(service) == want
        assert predictions.report(service, prediction).value.judges["llm"].judged == want[0]


def test_a_verdict_belongs_to_one_revision(service):
    declare(service)
    first = post(service)
    put(service, first, verdicts("ledger", 1))
    put(service, first, verdicts("ledger", 1), "ann", "person")
    post(service, "again")
    assert not put(service, first, verdicts("ledger", 2)).current
    assert llm(service) == (0, None)
    assert run_reports.report(service, "r").value.judges["llm"].agreement is None
    assert predictions.report(service, first).value.judges["llm"].threat_recall.value == 1


def test_the_totals_are_those_of_the_verdicts_after_any_history(service):
    declare(service, trials=3)
    dice, marks = random.Random(1), count()
    current = {trial: post(service, trial=trial) for trial in (1, 2, 3)}
    every = list(current.values())

    def step(move):
        if move < 0.1:
            trial = dice.choice(list(current))
            every.append(post(service, next(marks), trial))
            current[trial] = every[-1]
        elif move < 0.15:
            regrades.regrade(service, "r", RegradeSpec())
        else:
            given = dice.sample(verdicts("ledger", dice.randrange(3)), dice.choice([1, 2]))
            put(service, dice.choice(every[-5:]), given)

    put(service, every[0], verdicts("ledger", 1))
    for _ in range(60):
        step(dice.random())
        judges = [each for id in current.values() for each in stored.of_prediction(service, LOCAL, id).judges]
        said = [verdict.threat_id is not None for each in judges for verdict in each.verdicts]
        assert llm(service) == (len(said), sum(said) / 6 if len(said) == 6 else None)


def test_a_report_reads_no_more_of_a_larger_run(service):
    def rows_read(run, trials):
        declare(service, run, trials)
        for trial in range(1, trials + 1):
            put(service, post(service, trial, trial, run), verdicts("ledger", 1))
        (item,) = spot_checks.spot_check(service, run, 1).items
        put(service, item.prediction_id, [{"known_id": item.known_id, "threat_id": None}], "ann", "person")
        asked = []

        def note(conn, cursor, statement, parameters, *_):
            asked.append((statement, parameters))

        event.listen(Engine, "before_cursor_execute", note)
        run_reports.report(service, run)
        event.remove(Engine, "before_cursor_execute", note)
        with service.db.read() as conn:
            return [len(conn.exec_driver_sql(*each).all()) for each in asked if each[0].startswith("SELECT")]

    small = rows_read("small", 2)
    assert rows_read("large", 25) == small != []


def test_deleting_a_run_leaves_nothing_of_its_judges(service):
    declare(service)
    prediction = post(service)
    put(service, prediction, verdicts("ledger", 1))
    missed_threats.add(service, LOCAL, prediction, "ann", MissedThreatInput(description="A flaw."))
    runs.delete(service, "r")
    with service.db.read() as conn:
        for table in (tables.judges, tables.verdicts, tables.verdict_tallies, tables.missed_threats):
            assert conn.scalar(select(func.count()).select_from(table)) == 0


@pytest.mark.slow
def test_a_kill_loses_no_verdict_that_was_acknowledged_and_halves_none(db, gold_dir, tmp_path):
    with ServerProcess(tmp_path, gold=gold_dir, db=db, graders=0) as server, Client(server.url) as client:
        filled, acknowledged = fill(client, "r", trials=10, systems=["club"]), []
        work = [(prediction, f"llm-{n}") for n in range(60) for prediction in filled]

        def send(prediction, name):
            body = {"kind": "model", "verdicts": verdicts("club", 2)}
            with suppress(httpx.TransportError):
                reply = server.http.put(f"/v1/predictions/{prediction}/verdicts/{name}", json=body)
                acknowledged.append((prediction, name, reply.status_code))

        with ThreadPoolExecutor(8) as pool:
            for each in work:
                pool.submit(send, *each)
            wait_until(lambda: len(acknowledged) >= 30)
            server.kill()
            pool.shutdown(cancel_futures=True)
        server.start()
        kept = {
            (id, each.judge, 200): len(each.verdicts) for id in filled for each in client.verdicts(id).judges
        }
        assert set(acknowledged) <= set(kept)
        assert set(kept.values()) == {3}
        assert (
            sum(each.judged for each in client.report("r").judges.values()) == 3 * len(kept) < 3 * len(work)
        )
