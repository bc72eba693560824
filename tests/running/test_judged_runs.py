"""A judge through the commands: `run`, `grade`, `submit` and `judge --follow`."""

import json
import shutil
import signal
import subprocess
from contextlib import closing
from types import SimpleNamespace

import pytest

import tmgrade
from scripted_judge import ANSWER, JUDGE_COMMAND, QUOTE, TASK, judging, write_club
from servers import COMMAND, Server, environment, wait_until
from tmgrade.runner.judging import following
from tmgrade.server.service.access import create_token
from tmgrade.server.store.opening import open_database

FIGURES = {"threat_recall": 0.5, "mitigated_recall": 0.5, "ruled_out_avoided": 0.5, "sound_fraction": 0.5}


def figures(report):
    return {name: report.metrics[name].value for name in FIGURES}


@pytest.fixture(scope="module")
def gold(tmp_path_factory, matcher):
    return write_club(tmp_path_factory.mktemp("club"))


@pytest.fixture(scope="module")
def described_server(tmp_path_factory, gold):
    with Server(tmp_path_factory.mktemp("server"), gold=gold) as started:
        yield started


@pytest.fixture
def model(mock):
    """It answers a task, and judges."""
    mock.answer = lambda prompt: judging(prompt) if "<data>" in prompt else json.dumps(ANSWER)
    return mock


def token(server, name, *scopes, judge=None):
    with closing(open_database(server.db, create=True)) as database:
        return create_token(database, name, scopes, judge=judge)


def post(client, run, judge="llm", trial=1):
    client.declare(run, rubric="threats", judge=judge, trials=2, matcher="none")
    return client.submit(run, ANSWER, system_id="club", trial=trial)


def test_a_run_is_answered_and_judged_within_one_bound_and_then_names_its_judge(cli, model, where):
    words = ["run", *where, *model.words, "--trials", 2, "--judge-model", "openai-api/mock/strong"]
    assert (cli(*words, "--max-calls", 3).status, len(model.requests)) == (1, 3)
    done = cli(*words)
    assert (done.status, "Judged by strong" in done.out) == (0, True)
    assert [each["model"] for each in model.requests] == ["tiny", "tiny", "strong", "strong"]
    gate = ["--min", "sound_fraction=0.5"]
    assert cli("gate", *(where if "--url" in where else where[:1]), *gate).status == 0


def test_the_judge_spends_what_the_answers_left_at_its_own_price(cli, model, gold, tmp_path):
    words = ["run", tmp_path / "r", "--gold", gold, *model.words, "--judge-model", "openai-api/mock/strong"]
    words += ["--max-tokens", 1000, "--price", "0,1000", "--max-cost", 1.05]
    unpriced = cli(*words)
    assert (unpriced.status, "--judge-price" in unpriced.err, model.requests) == (2, True, [])
    assert (cli(*words, "--judge-price", "0,1000").status, len(model.requests)) == (1, 1)
    assert (cli(*words, "--judge-price", "0,2000").status, len(model.requests)) == (1, 1)
    assert (cli(*words, "--judge-price", "0,1000").status, len(model.requests)) == (0, 2)


def test_another_providers_judge_is_not_sent_to_the_models_server(cli, model, gold, tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "secret")
    done = cli("run", tmp_path / "r", "--gold", gold, *model.words, "--judge-model", "openai-api/other/x")
    assert (done.status, "OTHER_BASE_URL" in done.err, model.requests) == (2, True, [])


def test_one_file_is_judged_against_gold_or_a_design_document(cli, model, gold, tmp_path):
    (file := tmp_path / "answer.json").write_text(json.dumps(ANSWER))
    (task := tmp_path / "design.md").write_text(TASK)
    by_tool = ["--judge-command", JUDGE_COMMAND, "--judge", "mine", "--output", "json"]
    report = tmgrade.Report.model_validate_json(
        cli("grade", file, "--gold", gold, "--system", "club", *by_tool).out
    )
    assert (report.judge, figures(report)) == ("mine", FIGURES)

    words = [
        "grade",
        file,
        "--task",
        task,
        "--judge-model",
        "openai-api/mock/strong",
        "--base-url",
        model.url,
    ]
    done = cli(*words, "--output", "md")
    assert (done.status, "1 contradicted, 1 invented" in done.out, QUOTE in done.out) == (0, True, True)
    model.answer = lambda prompt: "Pardon?"
    assert cli(*words).status == 1
    assert "Give --task or --system" in cli("grade", file, *by_tool).err
    assert "tmgrade judge" in cli("grade", tmp_path, *by_tool).err


def test_submit_carries_the_verdicts_if_its_token_may(cli, model, gold, tmp_path):
    folder, own_gold = tmp_path / "r", shutil.copytree(gold, tmp_path / "gold")
    judged = ["--judge-command", JUDGE_COMMAND, "--judge", "llm"]
    assert cli("run", folder, "--gold", own_gold, *model.words, *judged).status == 0
    shutil.rmtree(own_gold)
    with (
        Server(tmp_path, gold=gold) as server,
        tmgrade.Client(server.url, token(server, "r", "read")) as reader,
    ):
        submit = ["submit", folder, "--run", "r", "--url", server.url, "--token"]
        done = cli(*submit, token(server, "ci", "submit"))
        assert (done.status, "not stored: the verdicts by llm" in done.err) == (0, True)
        assert (reader.report("r").judge, set(figures(reader.report("r")).values())) == ("llm", {None})

        both = token(server, "both", "submit", "judge")
        assert "Stored 8 verdicts by llm." in cli(*submit, both).out
        assert figures(reader.report("r")) == FIGURES
        before = reader.run("r").updated_at
        assert (cli(*submit, both).status, reader.run("r").updated_at) == (0, before)


def test_submit_leaves_out_verdicts_on_words_that_the_server_lacks(
    cli, model, gold, described_server, tmp_path, run
):
    (shutil.copytree(gold, tmp_path / "gold") / "club/description.md").write_text(TASK + "More.")
    judged = ["--judge-command", JUDGE_COMMAND, "--judge", "llm"]
    cli("run", tmp_path / "r", "--gold", tmp_path / "gold", *model.words, *judged)
    done = cli("submit", tmp_path / "r", "--run", run, "--url", described_server.url)
    assert ("Stored 4 verdicts" in done.out, "not stored: 4 verdicts by llm" in done.err) == (True, True)


def test_a_token_that_may_not_judge_pays_for_no_call(cli, model, gold, tmp_path):
    with Server(tmp_path, gold=gold) as server:
        words = ["r", "--url", server.url, *model.words, "--token"]
        done = cli(
            "run", *words, token(server, "ci", "submit", "read"), "--judge-model", "openai-api/mock/llm"
        )
        assert (done.status, "Not judged." in done.err) == (1, True)
        assert "judges as 'other'" in cli("judge", *words, token(server, "j", "judge", judge="other")).err
    assert len(model.requests) == 1


@pytest.mark.parametrize("bound_to", [None, "LLM"])
def test_follow_judges_only_the_runs_that_name_it_with_only_the_scope_judge(
    cli, gold, tmp_path, db, bound_to
):
    with (
        Server(tmp_path, gold=gold, db=db) as server,
        tmgrade.Client(server.url, token(server, "a", "admin")) as admin,
    ):
        foreign = {"known_id": "no-backup", "threat_id": None, "model": "another"}
        admin.put_verdicts(post(admin, "mixed").id, "llm", [foreign])
        for run, judge in (("other", "second"), ("a", "llm"), ("b", "Llm")):
            post(admin, run, judge)
        words = ["judge", "--follow", "--url", server.url, "--name", "llm", "--command", JUDGE_COMMAND]
        words += ["--token", token(server, "j", "judge", judge=bound_to)]
        assert "needs a bound" in cli(*words).err
        done = cli(*words, "--max-calls", 2)
        assert (done.status, "mixed: The judge 'llm' has verdicts from another" in done.err) == (0, True)
        assert [len(admin.unjudged(run, "llm")) for run in ("other", "a", "b")] == [1, 0, 0]


def test_the_server_lists_a_prediction_until_all_is_answered(described_server, run):
    with tmgrade.Client(described_server.url) as client:
        id = post(client, run).id
        client.submit(run, None, system_id="club", trial=2, record_failure=True)
        missed = [{"known_id": it, "threat_id": None} for it in ("no-backup", "sql-injection", "sql-login")]
        found = {"known_id": "shared-password", "threat_id": "T1"}
        standings = [{"threat_id": f"T{n}", "standing": "holds"} for n in range(1, 5)]
        for verdicts, threats in (
            ([found, *missed], []),
            ([], standings),
            ([found | {"mitigated": True}], []),
        ):
            assert [each.id for each in client.unjudged(run, "LLM")] == [id]
            client.put_verdicts(id, "llm", verdicts, threats=threats)
        assert client.unjudged(run, "llm") == []


def test_a_judge_reads_the_fields_that_the_run_names(cli, model, described_server, run):
    with tmgrade.Client(described_server.url) as client:
        client.declare(run, rubric="threats", judge="tiny", fields={"text": "zork"}, matcher="none")
        threat = {"description": "Row one.", "zork": "One password for all. [shared-password]"}
        client.submit(run, {"threats": [threat]}, system_id="club")
        assert cli("judge", run, "--url", described_server.url, *model.words).status == 0
        assert client.report(run).metrics["threat_recall"].value == 0.5


def test_a_quiet_poll_is_one_request_and_what_stays_unjudged_waits(
    described_server, run, monkeypatch, caplog
):
    with tmgrade.Client(described_server.url) as client:
        post(client, run, run)
        backlog = following.Backlog(client, run)
        assert [name for name, _ in backlog.turns()] == [run]
        caplog.set_level("INFO", "httpx")
        caplog.clear()
        assert list(backlog.turns()) == []
        assert sum(each.name == "httpx" for each in caplog.records) == 1
        second = post(client, run, run, trial=2)
        assert [[each.id for each in turn] for _, turn in backlog.turns()] == [[second.id]]
        later = following.time.monotonic() + 5 * following.POLL_SECONDS
        monkeypatch.setattr(following, "time", SimpleNamespace(monotonic=lambda: later))
        assert [len(turn) for _, turn in backlog.turns()] == [2]


@pytest.mark.slow
def test_follow_outlives_a_restart_of_the_server_and_ends_on_ctrl_c(gold, tmp_path):
    log = tmp_path / "follow.log"
    with Server(tmp_path, gold=gold) as first, log.open("w") as out:
        words = ["judge", "--follow", "--url", first.url, "--name", "llm", "--max-calls", "9"]
        process = subprocess.Popen(
            [COMMAND, *words, "--command", JUDGE_COMMAND], env=environment(), stdout=out, stderr=out
        )
        wait_until(lambda: "Following" in log.read_text())
    try:
        wait_until(lambda: "Waiting for the server" in log.read_text())
        second = Server(tmp_path, gold=gold)
        second.port = first.port
        with second, tmgrade.Client(first.url) as client:
            post(client, "r")
            wait_until(lambda: "r: llm has judged 8 of 8" in log.read_text())
            process.send_signal(signal.SIGINT)
            assert (process.wait(30), "Traceback" in log.read_text()) == (130, False)
    finally:
        process.kill()
