"""The judge that a run names gives every figure about content, on both databases and in a folder."""

import csv
import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest

import tmgrade
from club import DESIGN, FIGURES, SAID, STANDINGS, THREATS, VERDICTS, answer, write_club
from servers import Server
from support import GOLD, prediction
from tmgrade import Client, TmgradeError
from tmgrade.gold import parse_gold
from tmgrade.reports.judges import Standing, Verdict
from tmgrade.runs.plan import Slot
from tmgrade.server.service.access import create_token
from tmgrade.server.store.opening import open_database


@pytest.fixture(scope="module")
def gold(tmp_path_factory):
    folder = write_club(tmp_path_factory.mktemp("clubs"))
    return write_club(write_club(folder, "twin"), "bare", threats=None)


@pytest.fixture
def served(db, gold, tmp_path):
    with Server(tmp_path, gold=gold, db=db) as started:
        yield started


@pytest.fixture
def client(served):
    with Client(served.url) as made:
        yield made


def post(client, run="r", body=None, system="club", trial=1, **declared):
    client.declare(
        run, **{"systems": [system], "rubric": "threats", "matcher": "none", "judge": "llm"} | declared
    )
    return client.submit(run, body or answer(), system_id=system, trial=trial, record_failure=True)


def judge(client, prediction, name="llm", verdicts=VERDICTS, threats=STANDINGS):
    return client.put_verdicts(prediction.id, name, verdicts, threats=threats)


def figures(report):
    return {name: report.metrics[name].value for name in FIGURES}


def refusal(call, *words, **options):
    with pytest.raises(TmgradeError) as raised:
        call(*words, **options)
    return raised.value.status, raised.value.code


def test_every_view_has_the_judges_figures_once_it_has_answered(client, served):
    posted = post(client)
    for report in (posted, client.report("r")):
        assert (report.judge, figures(report)) == ("llm", dict.fromkeys(FIGURES))
    assert [each.found for each in posted.known_threats] == [None] * 3

    assert judge(client, posted).warnings == []
    run, prediction, want = client.report("r"), client.prediction(posted.id), pytest.approx(FIGURES, abs=1e-4)
    (summary,), (listed,) = client.runs(), client.predictions("r")
    (row,) = csv.DictReader(served.http.get("/v1/runs/r/report.csv").text.lstrip("\ufeff").splitlines())
    assert figures(run) == want
    assert figures(prediction) == figures(run.systems[0]) == figures(run.judges["llm"]) == figures(run)
    assert {name: summary.metrics[f"{name}@llm"] for name in FIGURES} == want
    assert {name: listed.metrics[name] for name in FIGURES} == want
    assert {name: float(row[name]) for name in FIGURES} == want
    assert (run.threats_per_answer, summary.threats_per_answer, run.unsure_verdicts) == (5, 5, 1)

    assert [each.mark for each in prediction.threats] == ["known", "known", "ruled_out", "invented", None]
    assert prediction.threats[2].quote == "All queries are parameterised."
    assert [(each.id, each.threat_id) for each in prediction.ruled_out if each.asserted] == [
        ("injection", "T3")
    ]
    assert prediction.known_threats[2].rests_on == THREATS["threats"][2]["rests_on"]
    assert [each.asserted for each in run.ruled_out] == [1, 0]
    recalls = {kind: {name: it.value for name, it in each.items()} for kind, each in run.recall_by.items()}
    assert recalls == {
        "severity": {"critical": 1, "high": 0, "medium": 1},
        "stride": {"S": 1, "D": 1},
        "tag": {"authentication": 0.5},
    }


def test_a_figure_waits_only_for_what_it_rests_on(client):
    posted = post(client)
    plain = [{"known_id": it["known_id"], "threat_id": it["threat_id"]} for it in VERDICTS[:3]]
    waiting = []
    for verdicts, threats in ((plain, []), (VERDICTS, []), ([], STANDINGS[:4]), ([], STANDINGS[4:])):
        judge(client, posted, verdicts=verdicts, threats=threats)
        waiting.append({name for name, value in figures(client.report("r")).items() if value is None})
    assert waiting == [
        {"ruled_out_avoided", "sound_fraction", "mitigated_recall"},
        *[{"sound_fraction"}] * 2,
        set(),
    ]


def test_an_unjudged_system_is_not_left_out_and_an_absent_answer_counts_0(client):
    declared = {"systems": ["club", "twin"], "trials": 4}
    judge(client, post(client, **declared))
    late = post(client, system="twin", **declared)
    assert client.report("r").metrics["threat_recall"].value is None
    judge(client, late)
    post(client, body='{"threats": []}', trial=2, **declared)
    post(client, body='{"threats": [', trial=3, **declared)
    report = client.report("r")
    assert figures(report) == pytest.approx({name: value / 4 for name, value in FIGURES.items()}, abs=1e-4)
    assert [(each.found, each.judged, each.slots) for each in report.known_threats[::3]] == [
        (1, 2, 4),
        (1, 1, 4),
    ]


def test_repeats_do_not_raise_soundness(client):
    padded = post(client, body=answer([*SAID, *[SAID[4]] * 5]))
    judge(
        client,
        padded,
        threats=[*STANDINGS, *({"threat_id": f"T{n}", "standing": "holds"} for n in range(6, 11))],
    )
    assert client.report("r").metrics["sound_fraction"].value == FIGURES["sound_fraction"]


def test_soundness_waits_for_a_threat_that_restates_the_task_since_it_may_be_false(client):
    posted = post(
        client, body=answer([SAID[0], ("The journal lives on one disk.", None)]), matcher="built-in"
    )
    values = []
    for threat, standing in (("T1", "holds"), ("T2", "holds"), ("T2", "invented")):
        judge(client, posted, verdicts=[], threats=[{"threat_id": threat, "standing": standing}])
        values.append(client.report("r").metrics["sound_fraction"].value)
    assert client.prediction(posted.id).threats[1].unspecific == "restated"
    assert values == [None, 1, 0.5]


def test_a_design_document_alone_gives_standings(client):
    posted = post(client, system="bare")
    assert client.pinned_threats(posted.id).task == DESIGN.strip()
    judge(client, posted, verdicts=[])
    assert figures(client.report("r")) == dict.fromkeys(FIGURES) | {
        "sound_fraction": FIGURES["sound_fraction"]
    }


def test_gold_may_have_only_ruled_out_threats(client, tmp_path):
    only = write_club(tmp_path / "gold", threats={"ruled_out": THREATS["ruled_out"]})
    client.upload_gold(tmgrade.load_gold(only / "club"))
    judge(client, post(client), verdicts=VERDICTS[3:], threats=[])
    assert figures(client.report("r")) == dict.fromkeys(FIGURES) | {"ruled_out_avoided": 0.5}


def test_an_answer_that_rightly_has_no_threats_is_not_charged(client, tmp_path):
    brochure, only = GOLD["brochure"], {"ruled_out": THREATS["ruled_out"]}
    client.upload_gold(parse_gold(brochure.inventory, brochure.contract, only))
    client.declare("r", systems=["brochure"], formats=["svg"], judge="llm")
    posted = client.submit("r", json.dumps(prediction("brochure", "svg")), system_id="brochure")
    for report in (posted, client.report("r")):
        for name in ("sound_fraction", "ruled_out_avoided", "specific_fraction"):
            assert report.metrics[name].reason == "The contract expects zero threats."


def test_threats_have_their_words_and_marks_where_no_matcher_ran(client):
    posted = post(client, body=answer([*SAID, SAID[4]]))
    judge(client, posted)
    report = client.prediction(posted.id)
    assert [each.says for each in report.threats[:5]] == [text for text, _ in SAID]
    assert (report.threats[5].mark, report.threats[5].repeats) == ("repeat", "T5")
    assert report.known_threats[0].threat_says == SAID[0][0]


def test_what_no_judge_has_read_is_not_listed_as_missed(client, served):
    posted = post(client)
    judge(client, posted)
    address = "/runs/r/predictions?system_id=club&missed=open-export&judge="
    pages = [served.http.get(address + each, follow_redirects=True) for each in ("llm", "matcher")]
    assert [(page.status_code, posted.id in page.text) for page in pages] == [(200, True), (200, False)]


def test_an_answer_with_no_threats_counts_as_judged_and_calibrates(client):
    posted = [post(client, trials=4)]
    posted += [post(client, body='{"threats": []}', trial=n, trials=4) for n in (2, 3, 4)]
    judge(client, posted[0])
    for each in posted:
        missed = [{"known_id": known["id"], "threat_id": None} for known in THREATS["threats"]]
        client.put_verdicts(each.id, "ann", missed, kind="person")
    llm = client.report("r").judges["llm"]
    assert (llm.judged, llm.expected, llm.agreement.cells) == (12, 12, 12)
    assert (llm.threat_recall.value, llm.calibrated_recall.value) == (0.1667, 0)


def test_a_comparison_has_a_judge_once_however_the_runs_spell_it(client):
    for run, name in (("a", "llm"), ("b", "LLM")):
        judge(client, post(client, run, judge=name))
    compared = client.compare("a", "b").metrics
    assert {name: each.delta for name, each in compared.items() if name.startswith("sound_fraction@")} == {
        "sound_fraction@matcher": None,
        "sound_fraction@llm": 0,
    }


def test_verdicts_and_revisions_that_arrive_together_leave_exact_totals(client):
    client.declare("r", systems=["club"], formats=["text", "svg"], trials=2, matcher="none", judge="llm")

    def post_and_judge(n):
        slot = {"format": ("text", "svg")[n % 2], "trial": n // 2 % 2 + 1}
        judge(client, client.submit("r", answer(mark=n), system_id="club", **slot))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(post_and_judge, range(18)))
    report = client.report("r")
    assert figures(report) == pytest.approx(FIGURES, abs=1e-4)
    assert report.judges == client.regrade("r").judges


def test_a_run_is_shown_by_any_model_judge_and_lists_where_they_differ(client):
    posted = post(client, judge="matcher")
    judge(client, posted)
    judge(client, posted, "Stern", [VERDICTS[0], VERDICTS[1] | {"threat_id": None}, VERDICTS[2]], [])
    client.put_verdicts(posted.id, "ann", [VERDICTS[0] | {"threat_id": None}], kind="person")
    assert client.report("r").metrics["threat_recall"].value is None, "its own judge is turned off"
    stern = client.report("r", judge="stern")
    assert (stern.judge, stern.metrics["threat_recall"].value) == ("Stern", 0.3333)
    assert client.prediction(posted.id, judge="llm").metrics["threat_recall"].value == 0.6667
    assert [(it.id, it.found_by, it.missed_by) for it in stern.disagreements] == [
        ("no-backup", ["llm"], ["Stern"])
    ]
    assert refusal(client.report, "r", judge="lln") == (404, "unknown-judge")
    assert refusal(client.report, "r", judge="ann") == (409, "judge-kind-differs")
    assert refusal(client.declare, "r", judge="ann") == (409, "judge-kind-differs")


def test_another_judge_changes_every_etag(client, served):
    posted = post(client)
    addresses = ("/v1/runs/r/report", f"/v1/predictions/{posted.id}")
    tags = {each: served.http.get(each).headers["etag"] for each in addresses}
    client.declare("r", judge="other")
    for address, tag in tags.items():
        assert served.http.get(address, headers={"If-None-Match": tag}).json()["judge"] == "other"


def test_faulty_standings_are_refused_whole_and_an_unproven_one_is_warned_of(client):
    posted = post(client)
    for threats, want in [
        ([{"threat_id": "T9", "standing": "holds"}], (422, "unknown-threat")),
        (STANDINGS[:1] * 2, (422, "repeated-verdict")),
        ([STANDINGS[0] | {"wording": "another task"}], (409, "wording-differs")),
        ([STANDINGS[0] | {"reading": "other threats"}], (409, "reading-differs")),
    ]:
        assert refusal(judge, client, posted, threats=threats) == want
    assert client.verdicts(posted.id).judges == []
    (warning,) = judge(client, posted, threats=[STANDINGS[2] | {"quote": "Nothing is stored."}]).warnings
    assert "T3" in warning


def test_standings_belong_to_the_design_document_that_the_run_pins(client, tmp_path):
    judge(client, post(client))
    before = client.report("r").provenance.description_sha256
    (write_club(tmp_path / "gold") / "club/description.md").write_text(f"{DESIGN}Dues are paid by card.")
    client.upload_gold(tmgrade.load_gold(tmp_path / "gold/club"))
    assert client.regrade("r").metrics["sound_fraction"].value == FIGURES["sound_fraction"]
    after = client.regrade("r", gold="current")
    assert (after.metrics["sound_fraction"].value, after.metrics["threat_recall"].value) == (None, 0.6667)
    assert after.provenance.description_sha256 != before


def test_totals_equal_a_folders_after_any_history(client, gold, tmp_path):
    dice, marks, current = random.Random(3), count(), {}
    declared = {"formats": ["text", "svg"], "trials": 2}
    client.declare("r", systems=["club"], rubric="threats", matcher="none", judge="llm", **declared)
    (tmp_path / "r/club").mkdir(parents=True)

    def graded():
        options = {"systems": ["club"], "rubric": "threats", "matcher": "none", "judge": "LLM"} | declared
        return tmgrade.grade_run(tmp_path / "r", tmgrade.load_gold_set(gold), **options)

    def step(slot):
        if slot not in current or dice.random() < 0.15:
            body = answer(mark=next(marks))
            (tmp_path / f"r/club/{slot.format}.{slot.trial}.json").write_text(body)
            current[slot] = client.submit("r", body, system_id="club", format=slot.format, trial=slot.trial)
        said = [each | {"threat_id": dice.choice([None, "T1", "T3"]), "mitigated": True} for each in VERDICTS]
        stood = [each | {"standing": dice.choice(["holds", "invented"])} for each in STANDINGS]
        name = dice.choice(["llm", "llm", "llm", "other"]) if len(current) > 1 else "llm"
        judge(client, current[slot], name, said, stood)
        graded().verdicts.merge(
            slot, name, "model", [Verdict(**it) for it in said], [Standing(**it) for it in stood]
        )

    spreads = set()
    for _ in range(24):
        step(Slot("club", dice.choice(["text", "svg"]), dice.choice([1, 2])))
        served, offline = client.report("r"), json.loads(graded().report.model_dump_json())
        for key in ("judge", "metrics", "judges", "known_threats", "ruled_out", "recall_by", "disagreements"):
            assert json.loads(served.model_dump_json())[key] == offline[key], key
        spreads.add(served.metrics["sound_fraction"].sd_trials)
    assert len(spreads) > 3
    assert client.regrade("r").judges == served.judges


def test_verdicts_do_not_count_once_the_document_is_read_as_other_threats(gold, tmp_path):
    (tmp_path / "club.json").write_text(answer())
    options = {"systems": ["club"], "rubric": "threats", "matcher": "none", "judge": "llm"}
    run, slot = tmgrade.grade_run(tmp_path, tmgrade.load_gold_set(gold), **options), Slot("club", "text")
    run.verdicts.merge(slot, "llm", "model", [Verdict(**each) for each in VERDICTS])
    assert run.report.metrics["threat_recall"].value == pytest.approx(2 / 3)
    run.scores[slot].threats.pop()  # as a later release's reader might
    assert run.report.metrics["threat_recall"].value is None


class TestNoPipelinePassesItself:
    @pytest.fixture
    def holding(self, served):
        def client(name, *scopes, judge=None):
            with closing(open_database(served.db, create=False)) as database:
                made.append(Client(served.url, create_token(database, name, scopes, judge=judge)))
            return made[-1]

        made = []
        yield client
        for each in made:
            each.close()

    def test_by_changing_the_judge(self, holding):
        pipeline, admin = holding("ci", "submit"), holding("boss", "admin")
        admin.declare("set", systems=["club"], judge="llm")
        assert refusal(pipeline.declare, "set", judge="matcher") == (403, "judge-fixed")
        pipeline.declare("r", systems=["club"], matcher="none", judge="first")
        post(pipeline)
        assert refusal(pipeline.declare, "r", judge="matcher") == (403, "judge-fixed")
        assert admin.declare("r", judge="matcher").judge == "matcher"

    def test_by_writing_under_a_bound_name(self, holding):
        pipeline, bound = holding("ci", "submit", "judge"), holding("robot", "judge", judge="LLM")
        posted = post(pipeline)
        assert refusal(judge, pipeline, posted, " llm") == (403, "wrong-judge")
        assert refusal(judge, bound, posted, "other") == (403, "wrong-judge")
        assert judge(bound, posted).accepted == 10

    def test_unseen(self, holding):
        pipeline, other = holding("ci", "submit", "judge"), holding("robot", "judge", "read")
        posted = post(pipeline)
        judge(pipeline, posted)
        assert [each.code for each in other.report("r").evidence.warnings] == ["self-judged"]
        assert not other.gate("r", {"require": ["no_evidence_warnings"]}).passed
        judge(other, posted)
        assert other.report("r").evidence.warnings == []

    def test_or_reads_private_answers(self, holding, tmp_path):
        pipeline, admin = holding("ci", "submit"), holding("boss", "admin")
        admin.upload_gold(tmgrade.load_gold(write_club(tmp_path / "gold", private=True) / "club"))
        judge(admin, post(pipeline))
        again = post(pipeline)
        assert figures(again) == pytest.approx(FIGURES, abs=1e-4)
        secrets = ["telling", "parameter", "provider", "authentication", "link", "invented"]
        secrets += [each["id"] for each in THREATS["threats"] + THREATS["ruled_out"]]
        assert [each for each in secrets if each in again.model_dump_json()] == []
        assert all(each in admin.prediction(again.id).model_dump_json() for each in secrets)
