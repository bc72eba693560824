"""What the terminal, Markdown and the pages say about an answer's content, in the same words."""

from collections import Counter
from collections.abc import Mapping

from tmgrade.core.text.phrasing import plural
from tmgrade.core.vocabulary import THREAT_SEVERITIES
from tmgrade.grading.metrics.registry import DEFINITIONS
from tmgrade.reports.base import Figure
from tmgrade.reports.judges import MATCHER, judge_words
from tmgrade.reports.prediction import Mark, Report, ThreatResult
from tmgrade.reports.run import KnownThreatCount, RunReport

MARK_WORDS: dict[Mark, str] = {
    "known": "known",
    "ruled_out": "ruled out",
    "contradicted": "contradicted",
    "invented": "invented",
    "stock": "stock",
    "repeat": "repeat",
    "restated": "restates the task",
}
FALSE_MARKS: tuple[Mark, ...] = ("ruled_out", "contradicted", "invented")
# The reasons for a null that nobody can act on: the gold or the judge has no part in the metric.
_BY_NATURE = {"There is no gold to score against."} | {
    test.__doc__ for each in DEFINITIONS.values() for test in each.null_when
}


def applies(figure: Figure) -> bool:
    """Whether a metric has a value, or could be given one.

    A run's reason joins those of its systems, so each part of it is looked at.
    """
    reason = figure.reason or ""
    for known in _BY_NATURE:
        reason = reason.replace(known or "", "")
    return figure.value is not None or bool(reason.strip())


def prediction_lead(report: Report) -> str:
    """What the answer found, how long it is, what is false in it, and who says so."""
    threats, known = plural(report.threat_count, "threat"), report.known_threats
    if report.status == "unreadable" or not (known or report.threats):
        return f"{threats}."
    found, unjudged = (sum(each.found is state for each in known) for state in (True, None))
    marks = Counter(each.mark for each in report.threats)
    faults = [
        f"{marks[mark]} {_counted(mark, marks[mark])}"
        for mark in MARK_WORDS
        if mark != "known" and marks[mark]
    ]
    recall = f"Found {found} of {plural(len(known), 'known threat')}"
    if unjudged == len(known):
        recall = f"No verdict yet on {plural(len(known), 'known threat')}"
    elif unjudged:
        recall += f", with {unjudged} unjudged"
    sentences = [
        f"{recall}." if known else "",
        f"Of its {threats}: {', '.join(faults)}." if faults else f"It has {threats}.",
        f"Judged by {judge_words(report.judge)}.",
    ]
    return " ".join(filter(None, sentences))


def _counted(mark: Mark, count: int) -> str:
    return {"repeat": "repeat" + "s" * (count > 1), "restated": "restating the task"}.get(
        mark, MARK_WORDS[mark]
    )


def run_lead(report: RunReport) -> str:
    """Recall, with the length of the answers and what is false in them beside it, and who says so."""
    values = {name: each.value for name, each in report.metrics.items()}
    if not any(
        applies(each)
        for name, each in report.metrics.items()
        if name in DEFINITIONS and DEFINITIONS[name].is_content
    ):
        return ""
    recall = report.metrics.get("threat_recall")
    sentences = []
    if recall and recall.value is not None:
        over = f", as a mean over {plural(recall.n_systems, 'system')}" if recall.n_systems > 1 else ""
        sentences.append(f"Threat recall is {recall.value:.2f}{over}.")
    elif recall and recall.unjudged:
        sentences.append(f"There is no recall yet. {recall.reason}")
    return " ".join(
        [
            *sentences,
            *_beside_recall(report.threats_per_answer, values),
            f"Judged by {judge_words(report.judge)}.",
        ]
    )


def _beside_recall(length: float | None, values: Mapping[str, float | None]) -> list[str]:
    avoided, sound = values.get("ruled_out_avoided"), values.get("sound_fraction")
    said = {
        f"An answer has {length or 0:.3g} threats on average.": length,
        f"It avoids {avoided or 0:.0%} of the ruled-out threats.": avoided,
        f"{sound or 0:.0%} of its specific threats are true to the design.": sound,
    }
    return [sentence for sentence, value in said.items() if value is not None]


def doubt(report: Report | RunReport, how: str = "Add --judge-model PROVIDER/NAME") -> str:
    """One line on what the matcher cannot tell, and on `how` to get a language model's verdicts."""
    if (
        report.judge != MATCHER
        or not report.provenance.matcher
        or not applies(report.metrics["specific_fraction"])
    ):
        return ""
    if isinstance(report, Report):
        unsure = sum(each.sure is False for each in report.known_threats)
        verdicts = sum(each.found is not None for each in report.known_threats)
    else:
        unsure, verdicts = report.unsure_verdicts, sum(each.judged or 0 for each in report.known_threats)
    doubts = f"is unsure of {unsure:,} of its {plural(verdicts, 'verdict')}, and " if unsure else ""
    return f"The matcher {doubts}cannot tell a true threat from an invented one. {how} for an LLM's verdicts."


def why_marked(threat: ThreatResult, report: Report) -> str:
    """What stands behind a threat's mark: the known threat, the design's words, or the threat it repeats."""
    known = next((each for each in report.known_threats if each.id == threat.known_id), None)
    ruled_out = next((each for each in report.ruled_out if each.id == threat.ruled_out_id), None)
    is_false = threat.standing in FALSE_MARKS
    parts = [
        known and known.title,
        ruled_out and f"Ruled out: {ruled_out.because}",
        is_false and threat.mark != threat.standing and f"Also {threat.standing}.",
        is_false and threat.quote and f"The design says: “{threat.quote}”",
        is_false and not threat.quote and threat.reason,
        threat.mark == "repeat" and f"Repeats {threat.repeats}.",
    ]
    return " ".join(part for part in parts if isinstance(part, str) and part)


def most_missed(report: RunReport) -> list[KnownThreatCount]:
    """The known threats that some readable, judged answer missed: the least found first, then the gravest."""
    gravity: dict[str | None, int] = {name: -n for n, name in enumerate(THREAT_SEVERITIES, 1)}
    missed = [each for each in report.known_threats if each.found < (each.judged or 0)]
    return sorted(missed, key=lambda each: (each.found / (each.judged or 1), gravity.get(each.severity, 0)))
