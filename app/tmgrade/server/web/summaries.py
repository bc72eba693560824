"""A run in a few plain sentences, for someone who will read nothing else."""

from collections.abc import Iterator

from tmgrade.core.text.phrasing import plural
from tmgrade.reports.run import RunReport
from tmgrade.runs.render.content import run_lead
from tmgrade.server.web.wording import amount, percent


def run_summary(report: RunReport) -> str:
    sentences = (run_lead(report), *_inventory(report), *_failures(report), *_cost(report), *_experts(report))
    return " ".join(filter(None, sentences))


def _inventory(report: RunReport) -> Iterator[str]:
    """Only where there is no recall to lead with."""
    recall, inventory = report.metrics["threat_recall"], report.metrics["inventory_macro_f1"]
    if recall.value is not None or recall.unjudged:
        return
    yield "Whether the threat models found the real flaws was not measured."
    if inventory.value is not None:
        yield f"They scored {percent(inventory.value)} on listing the parts of each system."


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


def _experts(report: RunReport) -> Iterator[str]:
    wrong = report.sme.false_positive_rate
    if wrong.value is not None:
        yield f"Of {plural(wrong.n, 'rating')} by experts, {percent(wrong.value)} were “false positive”."
