import re
from contextlib import closing

import pytest

from judge_support import SAID, THREATS, answer, fill, verdicts, write_systems
from servers import Server
from support import ROOT
from tmgrade import Client, TmgradeError
from tmgrade.server.service.access import create_token
from tmgrade.server.store.opening import open_database

FOUND = {"known_id": "shared-password", "threat_id": "T1"}


def judge_all(client, filled, name, stated, kind="model"):
    for prediction, system in filled.items():
        client.put_verdicts(prediction, name, verdicts(system, stated), kind=kind)


def say(client, item, found, name="ann"):
    verdict = {"known_id": item.known_id, "threat_id": "T1" if found else None}
    client.put_verdicts(item.prediction_id, name, [verdict], kind="person")


def refusal(call, *words, **options):
    with pytest.raises(TmgradeError) as raised:
        call(*words, **options)
    return raised.value.status, raised.value.code


def test_a_judge_has_a_figure_once_no_verdict_is_missing(client, bench, run):
    ledger, club = filled = fill(client, run)
    before = client.report(run)
    addresses = (f"/v1/runs/{run}/report", f"/v1/predictions/{ledger}")
    tags = [bench.http.get(each).headers["etag"] for each in addresses]

    client.put_verdicts(ledger, "llm", verdicts("ledger", 1))
    client.put_verdicts(club, "llm", [FOUND])
    report = client.report(run)
    assert (report.judges["llm"].judged, report.judges["llm"].expected) == (3, 5)
    assert report.judges["llm"].threat_recall.reason.endswith("That leaves 1 prediction unjudged.")
    assert [each.judges["llm"].value for each in report.systems] == [None, 0.5]
    assert [client.prediction(each).judges["llm"].threat_recall.value for each in filled] == [0.5, None]
    assert not set(tags) & {bench.http.get(each).headers["etag"] for each in addresses}

    judge_all(client, filled, "llm", 1)
    report = client.report(run)
    assert report.judges["llm"].threat_recall.value == 0.4167, "systems weigh equally: (1/2 + 1/3) / 2"
    assert next(each for each in client.runs() if each.run == run).metrics["threat_recall@llm"] == 0.4167
    for name in ("ann", "bo"):
        judge_all(client, filled, name, 2, "person")
    apart = {"judges": True, "systems": {"__all__": {"judges", "by_judge"}}}
    assert client.report(run).model_dump(exclude=apart) == before.model_dump(exclude=apart)


def test_a_put_merges_and_keeps_what_the_judge_said(client, run):
    ledger, _ = fill(client, run)
    told = {"reason": "NUL \0 and <b>ü</b>", "model": "local/tiny", "prompt_version": "3"}
    client.put_verdicts(ledger, "local/tiny", verdicts("ledger", 0))
    receipt = client.put_verdicts(ledger, " Local/Tiny", [FOUND | told])
    assert (receipt.judge, receipt.accepted, receipt.warnings) == ("local/tiny", 1, [])
    (stored,) = client.verdicts(ledger, "local/tiny").judges
    assert [each.threat_id for each in stored.verdicts] == ["T1", None]
    assert stored.verdicts[0].model_dump(include=set(told)) == told
    assert client.verdicts(ledger, "other").judges == []
    twice = client.put_verdicts(ledger, "local/tiny", [{"known_id": "no-backup", "threat_id": "T1"}])
    assert "'T1' is named for 2 known threats" in twice.warnings[0]


def test_a_bad_put_stores_nothing(client, run):
    ledger, club = fill(client, run)
    client.put_verdicts(club, "Ann", [FOUND], kind="person")
    other = {"known_id": "no-backup", "threat_id": None}
    for name, second, want in [
        ("llm", other | {"known_id": "open-export"}, (422, "unknown-known-threat")),
        ("llm", other | {"threat_id": "T4"}, (422, "unknown-threat")),
        ("llm", other | {"threat_id": ""}, (422, "unknown-threat")),
        ("llm", {"known_id": "no-backup"}, (422, "invalid-request")),
        ("llm", FOUND, (422, "repeated-verdict")),
        ("llm", other | {"wording": "0" * 16}, (409, "wording-differs")),
        ("ann", other, (409, "judge-kind-differs")),
        *((name, other, (422, "invalid-judge")) for name in ("Matcher", "a\0", " ", "x" * 101)),
    ]:
        assert refusal(client.put_verdicts, ledger, name, [FOUND, second]) == want, (name, second)
    assert client.verdicts(ledger).judges == []
    assert list(client.report(run).judges) == ["matcher", "Ann"]


def test_a_missing_or_unreadable_slot_counts_0_and_is_never_asked_about(client, run):
    client.declare(run, systems=list(THREATS), rubric="threats", trials=3, matcher="none")
    assert client.spot_check(run).items == []
    good = client.submit(run, answer(), system_id="ledger", trial=2).id
    bad = client.submit(run, b"", system_id="ledger", format="text", record_failure=True).id
    assert refusal(client.put_verdicts, bad, "llm", [FOUND]) == (422, "nothing-to-judge")
    client.put_verdicts(good, "llm", verdicts("ledger", 2))
    check = client.spot_check(run)
    assert [each.prediction_id for each in check.items] == [good] * check.cells == [good] * 2
    client.put_verdicts(good, "ann", verdicts("ledger", 1), kind="person")
    llm = client.report(run).judges["llm"]
    assert (llm.expected, llm.threat_recall.value, llm.calibrated_recall.value) == (2, 0.1667, 0.0833)


def test_only_the_answered_start_of_the_order_calibrates(client, run):
    judge_all(client, fill(client, run, trials=4), "llm", 3)
    order = client.spot_check(run, 100).items
    assert (len(order), client.spot_check(run, 5).items) == (20, order[:5])

    def calibrated():
        return client.report(run).judges["llm"].calibrated_recall

    for item in order[:9]:
        say(client, item, True)
    for item in order[11:]:
        say(client, item, False)
    assert calibrated().reason == "It takes the first 10 answers of the spot check, and has 9."
    say(client, order[9], True)
    assert calibrated().value == 1 > calibrated().ci95[0]
    assert [each.answered for each in client.spot_check(run, 12).items[9:]] == [True, False, True]
    say(client, order[10], False)
    theirs = client.report(run).judges["ann"].threat_recall.value
    assert (calibrated().value, calibrated().ci95) == (theirs, (theirs, theirs))
    assert theirs < 0.7


def test_people_who_disagree_count_as_their_mean(client, run):
    filled = fill(client, run, systems=["ledger"])
    judge_all(client, filled, "llm", 2)
    judge_all(client, filled, "ann", 1, "person")
    assert client.report(run).judges["ann"].agreement is None
    judge_all(client, filled, "bo", 2, "person")
    judges = client.report(run).judges
    assert (judges["llm"].agreement.accuracy, judges["llm"].calibrated_recall.value) == (0.75, 0.75)
    assert judges["ann"].agreement.accuracy == 0.5, "a person is held against the others"
    assert (judges["matcher"].agreement, judges["matcher"].judged) == (None, 0)
    assert judges["matcher"].calibrated_recall.reason == "The matcher is turned off."


def test_the_matcher_is_held_against_people_too(matcher, client, run):
    filled = fill(client, run, matcher="built-in", systems=["ledger"])
    judge_all(client, filled, "ann", 2, "person")
    report = client.report(run)
    built_in = report.judges["matcher"]
    assert built_in.threat_recall.value == report.metrics["threat_recall"].value == 0.5
    assert (built_in.judged, built_in.agreement.accuracy, built_in.calibrated_recall.value) == (2, 0.5, 1)


def test_a_missed_threat_is_kept_once_and_changes_no_report(client, run):
    ledger, _ = fill(client, run)
    before = client.report(run)
    client.add_missed_threat(ledger, "ann", "Cheques need one signature. \0")
    client.add_missed_threat(ledger, "Ann", " Cheques need one signature. \0", severity="high")
    assert [(each.system_id, each.severity) for each in client.missed_threats(run)] == [("ledger", "high")]
    assert refusal(client.add_missed_threat, ledger, "ann", " ")[0] == 422
    assert refusal(client.add_missed_threat, ledger, "#1", "A flaw.")[0] == 422
    assert client.report(run) == before


def test_each_token_reads_and_writes_only_its_part(tmp_path):
    server = Server(tmp_path, gold=write_systems(tmp_path / "gold"), graders=0)
    with closing(open_database(server.db, create=True)) as db:
        pipeline, robot, ann, reader = (
            Client(server.url, create_token(db, scope, [scope], "ann" if scope == "review" else None))
            for scope in ("submit", "judge", "review", "read")
        )
    with server, pipeline, robot, ann, reader:
        (ledger,) = fill(pipeline, "r", systems=["ledger"])
        for each in (robot, ann):
            assert [(it.id, it.metrics) for it in each.predictions("r", current=True)] == [(ledger, {})]
            assert each.threats(ledger).items[0].text == SAID[0]
            assert [it.id for it in each.pinned_threats(ledger).items] == ["shared-password", "no-backup"]
            assert refusal(each.prediction, ledger)[0] == refusal(each.report, "r")[0] == 403
        assert refusal(pipeline.pinned_threats, ledger)[0] == refusal(robot.spot_check, "r")[0] == 403

        for who, name, kind in [
            (pipeline, "llm", "model"),
            (reader, "llm", "model"),
            (robot, "ann", "person"),
            (ann, "bo", "person"),
            (ann, "ann", "model"),
        ]:
            assert refusal(who.put_verdicts, ledger, name, [FOUND], kind=kind)[0] == 403
        assert refusal(ann.add_missed_threat, ledger, "bo", "A flaw.")[0] == 403
        robot.put_verdicts(ledger, "llm", [FOUND])
        ann.put_verdicts(ledger, "ann", [FOUND], kind="person")
        for who, seen in [(robot, ["llm"]), (ann, ["ann"]), (reader, ["ann", "llm"])]:
            assert [each.judge for each in who.verdicts(ledger).judges] == seen
        assert robot.verdicts(ledger, "ann").judges == ann.verdicts(ledger, "llm").judges == []


def test_the_manuals_judge_runs(client, bench):
    client.declare("nightly", systems=["ledger"], rubric="threats", matcher="none")
    client.submit("nightly", answer(said=["The journal has no backup at all."]), system_id="ledger")
    (script,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/judges.md").read_text("utf-8"), re.DOTALL)
    exec(script.replace("http://127.0.0.1:8000", bench.url), {})
    assert client.report("nightly").judges["by-title"].threat_recall.value == 0.5
