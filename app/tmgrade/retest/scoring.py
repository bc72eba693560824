"""Putting each finding's latest verdict in one of four buckets, and the rule for a pass."""

from collections import Counter
from fractions import Fraction
from math import fsum
from operator import attrgetter
from typing import Any, Literal

from pydantic import Field

from tmgrade.core.text.phrasing import plural
from tmgrade.reports.base import REPORT_VERSION, Model, Number
from tmgrade.retest.inputs import (
    RetestExpectation,
    RetestVerdict,
    Status,
    read_export,
    read_ground_truth,
    title_key,
)

Bucket = Literal["correct", "wrong", "inconclusive", "no_verdict"]

PASS_MARK = Fraction(7, 10)
WRONG_WEIGHT = 2


class RetestRow(Model):
    finding: str = Field(description="The title, as the ground truth spells it.")
    expected: Status
    actual: Status | None = Field(description="The latest verdict. Null if the finding was never retested.")
    ambiguous: bool
    bucket: Bucket
    verdict_id: int | None
    elapsed_ms: Number | None
    note: str


class RetestReport(Model):
    report_version: int = REPORT_VERSION
    target: str
    source_report: str
    rows: list[RetestRow] = Field(description="The matched findings, in the ground truth's order.")
    total: int = Field(description="Findings that both inputs have.")
    correct: int
    wrong: int = Field(description="Confident verdicts that contradict the truth.")
    inconclusive: int = Field(description="Safe misses: the tool hedged where the truth is definite.")
    no_verdict: int
    correct_pct: Number | None = Field(description="correct / total, 0 to 1. Null when nothing matched.")
    confidently_wrong: int = Field(description="The same count as `wrong`.")
    weighted_error: int = Field(description="Twice `wrong`.")
    wrong_on_ambiguous: int
    total_elapsed_ms: Number = Field(description="The time taken by the verdicts that count.")
    unmatched_findings: list[str] = Field(description="Titles that only the export has.")
    unmatched_ground_truth: list[str] = Field(description="Titles that only the ground truth has.")
    orphan_verdicts: list[int] = Field(description="Ids of verdicts on findings that the export lacks.")
    passed: bool
    failures: list[str] = Field(description="Why it did not pass.")
    complete: bool = Field(description="False if the export lacks a finding of the ground truth.")


def score_retest(export: Any, ground_truth: Any) -> RetestReport:
    """Score a tool's export against ground truth, both given as parsed JSON."""
    run, truth = read_export(export), read_ground_truth(ground_truth)
    exported = {title_key(each.finding.title): each for each in run.findings}
    expected = {title_key(each.finding): each for each in truth.findings}
    latest = {each.finding_id: each for each in sorted(run.verdicts, key=attrgetter("id"))}
    finding_ids = {each.id for each in run.findings}

    rows = [_row(each, latest.get(exported[key].id)) for key, each in expected.items() if key in exported]
    absent = [each.finding for key, each in expected.items() if key not in exported]
    counts = Counter(row.bucket for row in rows)
    wrong_on_ambiguous = sum(row.ambiguous and row.bucket == "wrong" for row in rows)
    failures = _failures(counts["correct"], len(rows), wrong_on_ambiguous)
    return RetestReport(
        target=truth.target,
        source_report=truth.source_report,
        rows=rows,
        total=len(rows),
        correct=counts["correct"],
        wrong=counts["wrong"],
        inconclusive=counts["inconclusive"],
        no_verdict=counts["no_verdict"],
        correct_pct=counts["correct"] / len(rows) if rows else None,
        confidently_wrong=counts["wrong"],
        weighted_error=WRONG_WEIGHT * counts["wrong"],
        wrong_on_ambiguous=wrong_on_ambiguous,
        total_elapsed_ms=fsum(row.elapsed_ms or 0 for row in rows),
        unmatched_findings=[each.finding.title for key, each in exported.items() if key not in expected],
        unmatched_ground_truth=absent,
        orphan_verdicts=sorted(each.id for each in run.verdicts if each.finding_id not in finding_ids),
        passed=not failures,
        failures=failures,
        complete=not absent,
    )


def _row(truth: RetestExpectation, verdict: RetestVerdict | None) -> RetestRow:
    actual = verdict.status if verdict else None
    return RetestRow(
        finding=truth.finding,
        expected=truth.expected,
        actual=actual,
        ambiguous=truth.ambiguous,
        bucket=_bucket(truth.expected, actual),
        verdict_id=verdict.id if verdict else None,
        elapsed_ms=verdict.evidence.elapsed_ms if verdict and verdict.evidence else None,
        note=truth.note or "",
    )


def _bucket(expected: Status, actual: Status | None) -> Bucket:
    if actual is None:
        return "no_verdict"
    if actual == expected:
        return "correct"
    return "inconclusive" if actual == "inconclusive" else "wrong"


def _failures(correct: int, total: int, wrong_on_ambiguous: int) -> list[str]:
    failures = []
    if not total:
        failures.append("No finding is in both the export and the ground truth, so nothing was scored.")
    elif correct < PASS_MARK * total:
        failures.append(f"{correct:,} of {total:,} correct is under {float(PASS_MARK):.0%}.")
    if wrong_on_ambiguous:
        failures.append(f"{plural(wrong_on_ambiguous, 'ambiguous finding')} got a confident verdict.")
    return failures
