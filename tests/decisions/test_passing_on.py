"""What a gate or a comparison writes for others to read holds no private answer, and no control code."""

import json

import pytest

import tmgrade
from decided_runs import said, write_judged_gold
from judge_support import THREATS, fill
from run_builder import run_of, sound_but, threat, variant
from servers import Server
from support import GOLD, prediction
from tmgrade.runs.render.decisions import comparison_outline

PRIVATE = {"private": True}
SECRETS = [
    each[key][:25] for each in THREATS["club"] for key in ("id", "title", "description") if key in each
]
LEFT_OUT = "The known threats of private systems are left out: club, ledger."


def assert_tells_nothing(command, folder, *place):
    files = ["--junit", folder / "gate.xml", "--markdown", folder / "gate.md"]
    gate = ["gate", "run1", "--baseline", "run2", "--require", "no_lost_threats", "--judge", "llm", *files]
    compare = ["compare", "run1", "run2", "--judge", "llm"]
    printed = [
        command(*words, *place, cwd=folder).stdout
        for words in (gate, [*gate, "--output", "json"], [*compare, "--output", "md"])
    ]
    junit, markdown = ((folder / name).read_text(encoding="utf-8") for name in ("gate.xml", "gate.md"))
    assert not [secret for secret in SECRETS for text in (*printed, junit, markdown) if secret in text]
    assert all(LEFT_OUT in text for text in (*printed, junit, markdown))
    assert "always found: club (private, left out)" in junit
    assert THREATS["club"][0]["title"] in command(*compare, *place, cwd=folder).stdout


def test_folders(judged, command, tmp_path):
    gold = write_judged_gold(tmp_path / "gold", club=PRIVATE, ledger=PRIVATE)
    judged(0, gold), judged(3, gold)
    assert_tells_nothing(command, tmp_path, "--gold", gold, "--rubric", "threats", "--matcher", "none")


def test_a_servers_runs_even_if_the_gold_became_private_after_them(judged_gold, command, tmp_path):
    with Server(tmp_path, gold=judged_gold) as server:
        token = command("token", "create", "boss", "--scope", "admin", db=server.db).stdout.strip()
        server.http.headers["Authorization"] = f"Bearer {token}"
        with tmgrade.Client(server.url, token) as client:
            for run, found in (("run1", 0), ("run2", 3)):
                for id, system in fill(client, run).items():
                    client.put_verdicts(id, "llm", said(system, found)[0], kind="model")
            for system in THREATS:
                path = f"/v1/gold/{system}"
                server.http.put(path, json=server.http.get(path).json() | PRIVATE).raise_for_status()
            fill(client, "run3")
            client.declare("run4", systems=list(THREATS), rubric="threats")
        gold = {each["run"]: each["gold"] for each in server.http.get("/v1/runs").json()["items"]}
        assert gold["run1"] == gold["run2"] != gold["run3"] == gold["run4"]
        assert_tells_nothing(command, tmp_path, "--url", server.url, "--token", token)


def test_a_public_system_beside_a_private_one_keeps_its_threats(judged, tmp_path):
    gold = write_judged_gold(tmp_path / "gold", club=PRIVATE)
    result = tmgrade.gate(judged(0, gold), {"require": ["no_lost_threats"]}, judged(2, gold))
    assert {each.system_id for each in result.comparison.known_threats_lost} == {"ledger"}
    assert "club (private, left out), ledger “All treasurers share one password”" in result.checks[0].message


def test_a_private_contracts_expectations_are_not_named():
    gold = GOLD | {"brochure": variant("brochure", GOLD["brochure"].contract, **PRIVATE)}
    run = run_of(sound_but({"brochure/svg": prediction("brochure") | {"threats": [threat("buyer")]}}), gold)
    result = tmgrade.gate(run, {"require": ["contracts"]})
    assert result.checks[0].message == "Precision failures: brochure (private, left out)."
    assert "expect_zero_threats" not in json.dumps(result.model_dump())


@pytest.mark.parametrize("code", ["\x00", "\x07", "\x1b", "\x7f", "\x9b", "\u202e", "\udc80"])
def test_control_characters_never_reach_markdown(judged, code):
    run = judged(0)
    run.run = run.known_threats[0].title = f"Red{code}31m"
    markdown = comparison_outline(tmgrade.compare(run, judged(2))).markdown()
    assert code not in markdown
    assert "- club: Red31m" in markdown.replace("Red ", "Red")
