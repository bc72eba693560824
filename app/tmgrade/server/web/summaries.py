"""A run in a few plain sentences, for someone who will read nothing else."""

from collections.abc import Iterator

from tmgrade.core.text.phrasing import plural
from tmgrade.reports.base import RunMetric
from tmgrade.reports.run import RunReport
from tmgrade.server.web.wording import amount, percent


def run_summary(report: RunReport) -> str:
    return " ".join([*_quality(report), *_failures(report), *_cost(report), _experts(report)])


def _quality(report: RunReport) -> Iterator[str]:
    recall, severe, inventory = (
        report.metrics[name] for name in ("threat_recall", "severe_threat_recall", "inventory_macro_f1")
    )
    if recall.value is not None:
        of_severe = "" if severe.value is None else f", and {percent(severe.value)} of the severe ones"
        yield (
            f"Across {plural(recall.n_systems, 'system')}, the threat models found "
            f"{percent(recall.value)} of the known threats{_give_or_take(recall)}{of_severe}."
        )
        return
    yield "Whether the threat models found the real flaws was not measured."
    if inventory.value is not None:
        score = percent(inventory.value) + _give_or_take(inventory)
        yield f"They scored {score} on listing the parts of each system."


def _give_or_take(metric: RunMetric) -> str:
    return " (95% interval {} to {})".format(*map(percent, metric.ci95)) if metric.ci95 else ""


def _failures(report: RunReport) -> Iterator[str]:
    slots = report.slots
    if failed := slots.missing + slots.unreadable:
        verbs = (
            "is missing or unreadable, and counts" if failed == 1 else "are missing or unreadable, and count"
        )
        yield f"{failed:,} of {plural(slots.expected, 'answer')} {verbs} as 0."


def _cost(report: RunReport) -> Iterator[str]:
    took = [
        f"{verb} {amount(usage.mean, name)}"
        for verb, name in (("cost", "cost_usd"), ("took", "seconds"))
        if (usage := report.usage.get(name)) and usage.mean is not None
    ]
    if took:
        yield f"On average an answer {' and '.join(took)}."


def _experts(report: RunReport) -> str:
    wrong = report.sme.false_positive_rate
    if wrong.value is None:
        return "No expert has rated the threats."
    return f"Of {plural(wrong.n, 'rating')} by experts, {percent(wrong.value)} were “false positive”."
