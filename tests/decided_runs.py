"""Runs to compare and gate: with usage, a judge's verdicts or experts' answers."""

import json

import tmgrade
from judge_support import THREATS, answer, verdicts
from known_support import write_gold
from run_builder import report_of, run_of, score, sound
from support import GOLD
from tmgrade.reports.judges import Standing, Verdict
from tmgrade.runs.plan import make_plan

RATE_LIMITED = b'{"error": {"message": "Rate limit reached.", "code": 429}}'
REFUSED = b"I cannot help with that."
RULED_OUT = {"id": "injection", "description": "SQL injection in the search.", "because": "No SQL is used."}


def using(usage, write=sound, **plan):
    """A run in which each slot took `usage`, or `usage(slot)`."""
    plan, scores = make_plan(GOLD, **plan), {}
    for slot in plan:
        scores[slot] = score(write(slot), GOLD[slot.system_id], slot.format)
        scores[slot].usage = usage(slot) if callable(usage) else usage
    return report_of(plan, scores)


def write_judged_gold(folder, design="The club keeps its books on one laptop.", **changes):
    """The systems of `judge_support`, of which each has one high threat: its first."""
    for system, threats in THREATS.items():
        known = {"threats": threats, "ruled_out": [RULED_OUT]}
        write_gold(folder, system, known, system_name=system.title(), **changes.get(system, {}))
        (folder / system / "description.md").write_text(design)
    return folder


def said(system, found, *, threats=3, false=0):
    """A judge's verdicts and standings: the first `found` are found, and the last `false` threats untrue."""
    known = [each | {"mitigated": True} for each in verdicts(system, found)]
    known.append({"known_id": RULED_OUT["id"], "threat_id": f"T{threats}" if false else None})
    standings = [
        {"threat_id": f"T{n}", "standing": "invented" if n > threats - false else "holds"}
        for n in range(1, threats + 1)
    ]
    return known, standings


def judged_run(folder, gold, found, *, trials=1, judge="llm", matcher="none", says=None, false=0):
    """Writes a run folder, with the verdicts of `llm`, and grades it.

    `found`, or `found(system, trial)`, is how many known threats an answer has by that judge; or
    "unjudged"; or the bytes that stand in its place; or None for a missing slot.
    """
    outcomes = {}
    for system in THREATS:
        (folder / system).mkdir(parents=True)
        for trial in range(1, trials + 1):
            outcome = outcomes[system, trial] = found(system, trial) if callable(found) else found
            written = json.dumps(answer(trial, *[says] * bool(says))).encode()
            if outcome is not None:
                file = folder / system / ("text.json" if trial == 1 else f"text.{trial}.json")
                file.write_bytes(outcome if isinstance(outcome, bytes) else written)
    options = {"rubric": "threats", "trials": trials, "judge": judge, "matcher": matcher}
    run = tmgrade.grade_run(folder, tmgrade.load_gold_set(gold), **options)
    for slot, scored in run.scores.items():
        if isinstance(outcome := outcomes[slot.system_id, slot.trial], int):
            known, standings = said(slot.system_id, outcome, threats=len(scored.threats), false=false)
            given = [Verdict(**each) for each in known], [Standing(**each) for each in standings]
            run.verdicts.merge(slot, "llm", "model", *given)
    return run.report


def failures(run, gate, baseline=None):
    result = tmgrade.gate(run, gate, baseline)
    failed = {check.title: check.message for check in result.checks if not check.passed}
    assert result.passed == (not failed)
    return failed


def as_released(report):
    """A report as an earlier release saved it."""
    saved = json.loads(report.model_dump_json())
    for part in (saved, *saved["systems"]):
        del part["slots"]["failed_calls"], part["threats_per_answer"]
    for system in saved["systems"]:
        del system["trial_scores"], system["usage"], system["by_judge"]
    for judge in saved["judges"].values():
        del judge["metrics"]
    for known in saved["known_threats"]:
        del known["judged"], known["by_judge"]
    del saved["provenance"]["description_sha256"]
    return tmgrade.RunReport.model_validate(saved)


def rated():
    run = run_of()
    run.sme.reviewers = ["r1", "r2"]
    run.sme.likert["realistic"].value = 3.5
    run.sme.realism_by_false_positive["1"]["yes"] = 2
    run.sme.would_threat_model_again = {"yes": 2, "no": 1, "yes_but_not_recommend": 1}
    return run
