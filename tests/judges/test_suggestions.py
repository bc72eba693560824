import json

import pytest

import tmgrade
from judge_support import SAID, THREATS, answer, verdicts
from known_support import write_gold
from support import GOLD
from tmgrade.gold.loading import parse_gold
from tmgrade.grading.threats import read_threats
from tmgrade.reports.answers import ThreatAnswer
from tmgrade.reports.judges import JudgeVerdicts, Standing, Verdict
from tmgrade.runs.plan import Slot
from tmgrade.runs.verdicts.checking import pinned_threats
from tmgrade.runs.verdicts.suggestions import JudgedPrediction, suggest

LEDGER = parse_gold(GOLD["ledger"].inventory, None, {"threats": THREATS["ledger"]})


def drafts(*predictions, gold=LEDGER, matcher=None):
    suggested = suggest(["r"], {"ledger": pinned_threats(gold)}, predictions, (), matcher)
    return suggested.model_dump(exclude_defaults=True)["systems"].get("ledger", {})


def judged(document=None, ratings=(), **judges):
    """Judges are named as keywords, each with the threat that it names for the shared password."""
    data = json.dumps(document or answer()).encode()
    return JudgedPrediction(
        tmgrade.grade(data, LEDGER, rubric="inventory", matcher="none"),
        read_threats(data, LEDGER, "inventory", tmgrade.Limits()).items,
        [
            JudgeVerdicts(
                judge=name,
                kind="model" if name == "llm" else "person",
                verdicts=[Verdict(known_id="shared-password", threat_id=threat_id)],
            )
            for name, threat_id in judges.items()
        ],
        [
            ThreatAnswer(reviewer_id=f"r{n}", threat_id="T1", realistic=realistic, false_positive=wrong)
            for n, (realistic, wrong) in enumerate(ratings)
        ],
    )


@pytest.mark.parametrize(
    ("ratings", "judges", "drafted"),
    [
        ([(5, False), (3, False)], {}, True),
        ([(4, False), (3, False)], {}, False),
        ([(5, False), (5, True)], {}, False),
        ([], {}, False),
        ([(5, False)], {"llm": "T1"}, False),
        ([(5, False)], {"llm": "T1", "ann": None}, True),
        ([(5, False)], {"ann": "T1", "bo": None}, False),
    ],
)
def test_a_realistic_threat_is_drafted_once_unless_it_matched(ratings, judges, drafted):
    got = drafts(*(judged(answer(mark), ratings, **judges) for mark in "ab"))
    assert [each["description"] for each in got.get("threats", [])] == [SAID[0]] * drafted


def test_a_second_statement_of_a_known_threat_is_not_drafted(matcher):
    again = "All treasurers log in with one password that never changes, so a former one can alter the books."
    prediction = judged(answer(said=[again, SAID[0]]), [(5, False)], llm="T2")
    assert drafts(prediction)["threats"]
    assert drafts(prediction, matcher=matcher) == {}
    assert drafts(judged(answer(said=[again]), [(5, False)], ann=None), matcher=matcher)["threats"]


def test_runs_on_a_design_document_alone_pool_into_its_first_gold(command, matcher, tmp_path):
    quote = "All queries are parameterised."
    (home := tmp_path / "gold/club").mkdir(parents=True)
    (home / "description.md").write_text(f"# Club\n\nVolunteers keep the books in a web app. {quote}")
    same = "All treasurers log in with one password that never changes, so a former one can alter the books."
    injections = [
        "SQL injection in the member search box lets an attacker dump the members' table.",
        "An attacker injects SQL through the member search and reads the whole table of members.",
    ]
    runs = {
        "a": {SAID[1]: "holds", SAID[0]: "holds", injections[0]: "contradicted", SAID[2]: "invented"},
        "b": {
            same: "holds",
            injections[1]: "contradicted",
            "A quoted name breaks the yearly report.": "contradicted",
        },
    }
    for name, said in runs.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "club.json").write_text(json.dumps(answer(said=said)))
    words = ("gold", "suggest", *(tmp_path / name for name in runs), "--gold", home.parent)
    assert "Run `tmgrade judge` first" in command(*words).stderr
    for name, said in runs.items():
        standings = [
            Standing(threat_id=f"T{n}", standing=it, quote=quote) for n, it in enumerate(said.values(), 1)
        ]
        graded = tmgrade.grade_run(tmp_path / name, tmgrade.load_gold_set(home.parent), matcher="none")
        graded.verdicts.merge(Slot("club", "text"), "llm", "model", [], standings)

    drafted = json.loads(command(*words).stdout)["systems"]["club"]
    pools = {
        key: [[it["description"], *it.get("examples", [])] for it in each] for key, each in drafted.items()
    }
    assert pools == {"threats": [[SAID[0], same], [SAID[1]]], "ruled_out": [injections]}
    (home / "threats.json").write_text(json.dumps(drafted))
    assert [each.because for each in tmgrade.load_gold(home).ruled_out] == [quote]
    assert json.loads(command(*words).stdout)["systems"] == {}


def test_an_example_takes_people_who_agree_and_is_not_drafted_again():
    assert drafts(judged(llm="T1")) == drafts(judged(ann="T1", bo="T2")) == drafts(judged(ann=None)) == {}
    agreed = judged(ann="T1", bo="T1", llm="T2")
    assert drafts(agreed, agreed) == {"examples": {"shared-password": [SAID[0]]}}
    accepted = {"threats": [THREATS["ledger"][0] | {"examples": [SAID[0]]}]}
    assert drafts(agreed, gold=parse_gold(LEDGER.inventory, None, accepted)) == {}


def test_a_near_name_is_drafted_once_two_documents_use_it():
    inventory = {"components": [{"id": "c1", "name": "Bookkeeping application"}]}
    first, second = (judged(answer(mark) | {"inventory": inventory}) for mark in "ab")
    assert drafts(first, first) == {}
    assert drafts(first, second) == {"aliases": {"books": ["Bookkeeping application"]}}


def test_the_command_drafts_alike_for_a_server_and_a_folder(command, bench, client, run, gold_dir, tmp_path):
    gold_files = {file: file.read_bytes() for file in gold_dir.rglob("*.json")}
    (tmp_path / run).mkdir()
    (tmp_path / run / "ledger.json").write_text(json.dumps(answer()))
    sheet = tmp_path / "threats.csv"
    sheet.write_text(
        "reviewer_id,system_id,format,threat_id,realistic,false_positive\nann,ledger,text,T2,5,no\n"
    )
    terms = {"systems": ["ledger"], "rubric": "threats", "matcher": "none"}
    said = [Verdict(**each) for each in verdicts("ledger", 1)]
    graded = tmgrade.grade_run(tmp_path / run, tmgrade.load_gold_set(gold_dir), **terms)
    graded.verdicts.merge(Slot("ledger", "text"), "ann", "person", said)
    client.declare(run, **terms)
    prediction = client.submit(run, answer(), system_id="ledger").id
    client.put_verdicts(prediction, "ann", said, kind="person")
    client.upload_review(run, sheet.read_bytes())
    client.add_missed_threat(prediction, "bo", "The backup is on the same disk.", title="No backup")

    options = ("--systems", "ledger", "--rubric", "threats", "--matcher", "none", "--reviews", sheet)
    in_folder = command("gold", "suggest", tmp_path / run, *options, gold=gold_dir)
    on_server = command("gold", "suggest", run, url=bench.url)
    assert "Drafted 2 known threats, 0 ruled-out threats, 1 example and 0 other names." in on_server.stderr
    local, served = (json.loads(each.stdout)["systems"]["ledger"] for each in (in_folder, on_server))
    assert served | {"threats": served["threats"][1:]} == local
    assert [each["description"] for each in served["threats"]] == ["The backup is on the same disk.", SAID[1]]
    assert {file: file.read_bytes() for file in gold_dir.rglob("*.json")} == gold_files

    accepted = write_gold(tmp_path / "accepted", threats={"threats": THREATS["ledger"] + served["threats"]})
    assert len(tmgrade.load_gold_set(accepted)["ledger"].known_threats) == 4
