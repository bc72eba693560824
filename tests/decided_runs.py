"""Sound runs with usage, a judge or experts' answers added."""

from run_builder import run_of
from tmgrade.reports.base import Figure
from tmgrade.reports.judges import IntervalFigure, RunJudge
from tmgrade.reports.usage import UsageTotal


def using(**means):
    run = run_of()
    run.usage |= {name: UsageTotal(total=9 * mean, mean=mean, predictions=9) for name, mean in means.items()}
    return run


def judged(recall):
    """With None, the judge has finished all but one system."""
    run = run_of()
    whole = IntervalFigure(value=recall, reason=None if recall else "2 verdicts are missing.")
    run.judges["llm"] = RunJudge(
        kind="model", judged=4, expected=4, threat_recall=whole, agreement=None, calibrated_recall=whole
    )
    for n, system in enumerate(run.systems):
        system.judges["llm"] = Figure(value=recall or (1 if n else None))
    return run


def rated():
    run = run_of()
    run.sme.reviewers = ["r1", "r2"]
    run.sme.likert["realistic"].value = 3.5
    run.sme.realism_by_false_positive["1"]["yes"] = 2
    run.sme.would_threat_model_again = {"yes": 2, "no": 1, "yes_but_not_recommend": 1}
    return run
