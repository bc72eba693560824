"""A pipeline cannot make its own test easier, or read private answers."""

import json
from contextlib import closing

import pytest

import tmgrade
from known_support import KNOWN, write_gold
from servers import Server
from support import GOLD, OVERALL, prediction
from tmgrade import TmgradeError
from tmgrade.gold import parse_gold
from tmgrade.server.service import access
from tmgrade.server.store.opening import open_database


@pytest.fixture(scope="module")
def clients(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guards")
    gold = write_gold(folder / "gold", threats=None)
    write_gold(gold, "helpdesk", {"threats": KNOWN["threats"][1:]}, GOLD["helpdesk"].inventory, private=True)
    (gold / "helpdesk/contract.json").write_text(json.dumps(GOLD["helpdesk"].contract))
    with Server(folder, gold=gold, graders=0) as server:
        with closing(open_database(server.db, create=False)) as db:
            scopes = {"ci": "submit", "other": "submit", "boss": "admin"}
            made = [
                tmgrade.Client(server.url, access.create_token(db, name, [it])) for name, it in scopes.items()
            ]
        yield made
        for client in made:
            client.close()


NARROWER = [{"systems": ["ledger"]}, {"formats": ["svg"]}, {"trials": 1}, {"rubric": "threats"}]


@pytest.mark.parametrize("less", NARROWER)
def test_only_an_admin_narrows_what_another_declared_and_the_run_says_so(clients, run, less):
    ci, other, boss = clients
    other.declare(run, trials=2)
    ci.declare(run, trials=3)  # asking more takes nothing over
    with pytest.raises(TmgradeError, match="only an admin"):
        ci.declare(run, **less)
    boss.declare(run, **less)
    evidence = boss.report(run).evidence
    assert evidence.suspect_narrowings == evidence.narrowed
    assert "boss narrowed" in evidence.narrowed[0]


@pytest.mark.parametrize("words", [{}, {"metadata": {"release": "7"}}])
@pytest.mark.parametrize("begun_by", ["posting", "declaring", "posting, then declaring the same"])
def test_an_admin_who_names_no_slots_protects_those_that_the_run_has(clients, run, words, begun_by):
    ci, _, boss = clients
    ci.declare(run) if begun_by == "declaring" else ci.submit(run, prediction("ledger"))
    boss.declare(run, **words)
    if begun_by.endswith("the same"):
        ci.declare(run, trials=1)
    with pytest.raises(TmgradeError, match=r"only an admin|cannot change"):
        ci.declare(run, systems=["ledger"])
    assert len(boss.run(run).systems) > 1


def test_a_reviewed_run_cannot_be_narrowed_into_closure(clients, run):
    ci, _, boss = clients
    boss.review(ci.submit(run, prediction("ledger")).id, "r1", OVERALL)
    for revision in (prediction("ledger"), json.dumps(prediction("ledger"), indent=1)):
        ci.submit(run, revision)
        with pytest.raises(TmgradeError, match="has a review"):
            ci.declare(run, systems=["ledger"], formats=["mermaid"])


def test_nor_can_a_run_that_a_person_has_spot_checked(clients, run):
    ci, _, boss = clients
    verdict = {"known_id": "no-backup", "threat_id": None}
    boss.put_verdicts(ci.submit(run, prediction("helpdesk")).id, "r1", [verdict], kind="person")
    with pytest.raises(TmgradeError, match="has a review"):
        ci.declare(run, systems=["helpdesk"])


def test_narrowing_ones_own_run_is_a_warning_only_once_results_are_in(clients, run):
    ci, _, boss = clients
    ci.declare(run)
    ci.declare(run, systems=["ledger"])
    ci.submit(f"{run}-late", prediction("ledger"))
    ci.declare(f"{run}-late", systems=["ledger"])
    early, late = (boss.report(name).evidence for name in (run, f"{run}-late"))
    assert (len(early.narrowed), len(early.suspect_narrowings), len(late.suspect_narrowings)) == (1, 0, 1)
    (check,) = boss.gate(f"{run}-late", {"require": ["no_evidence_warnings"]}).checks
    assert (check.passed, check.message) == (False, "Evidence warnings: narrowed in the run.")
    assert late.warnings == [], "the first release's client refuses a code that it does not know"


def test_the_reason_for_a_null_does_not_say_what_private_gold_holds(clients, run):
    ci, _, boss = clients
    told = ci.submit(run, prediction("helpdesk"))
    assert "high or critical" in boss.prediction(told.id).metrics["severe_threat_recall"].reason
    assert {each.reason for each in told.metrics.values()} == {None, "This does not apply to the system."}


def test_a_pipeline_gets_a_private_task_and_figures_but_no_answer(clients, run):
    ci, _, boss = clients
    gold = GOLD["helpdesk"]
    answers = [each.name for each in gold.by_key.values()] + ["no-backup", "ticket-injection"]
    assert ci.context("helpdesk")["system_name"]
    near = {
        "system_id": "helpdesk",
        "inventory": {"components": [{"id": "x", "name": gold.flows[0].name[:-1]}]},
    }
    for document in ({"system_id": "helpdesk"}, near, near):
        told = ci.submit(run, document, format="svg")
        assert told.metrics["inventory_macro_f1"].value == 0
        assert not [name for name in answers if name in told.model_dump_json()]
        assert answers[0] in boss.prediction(told.id).model_dump_json()
    for refused in (lambda: ci.grade(near), lambda: ci.known_threats("helpdesk")):
        with pytest.raises(TmgradeError) as error:
            refused()
        assert error.value.status == 403
    assert ci.grade({}, system_id="ledger").inventory["components"].missed


@pytest.mark.parametrize("private", [True, False])
def test_a_retired_system_stays_as_private_as_it_last_was(clients, run, private):
    ci, _, boss = clients
    inventory = GOLD["ledger"].inventory | {"system_id": run, "suite": "later"}
    boss.upload_gold(parse_gold(inventory))
    ci.declare(run, systems=[run])
    boss.upload_gold(parse_gold(inventory | {"private": private}))
    boss.retire_gold(run)
    told = ci.submit(run, {}, system_id=run, format="svg").model_dump_json()
    assert (inventory["components"][0]["name"] in told) is not private
