"""Grading one answer for another tool."""

from tmgrade.core.text.phrasing import listing, plural
from tmgrade.core.vocabulary import Rubric
from tmgrade.gold import Gold
from tmgrade.grading.matchers import model_dir
from tmgrade.grading.matching.known.files import fetch_matcher, find_matcher
from tmgrade.grading.prediction import grade
from tmgrade.reports.prediction import Report


def graded(answer: bytes, gold: Gold, rubric: Rubric) -> Report:
    """Fetches the matcher's model if need be: these tools have nowhere to show why a figure is null."""
    if gold.needs_matcher and find_matcher(model_dir()) is None:
        fetch_matcher(model_dir())
    return grade(answer, gold, rubric=rubric)


def explanation(report: Report) -> str:
    if report.status == "unreadable":
        return f"Unreadable. {report.findings[0].message}"
    missed = [known.id for known in report.known_threats if known.found is False]
    return f"Read {plural(report.threat_count, 'threat')}." + (
        f" Missed {listing(missed)}." if missed else ""
    )
