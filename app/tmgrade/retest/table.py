"""A retest report as plain text, stable enough to diff between runs."""

from rich.cells import cell_len, set_cell_size

from tmgrade.core.text.phrasing import did_you_mean, plural, quote, snippet
from tmgrade.retest.scoring import RetestReport, RetestRow

_HEADER = ("Finding", "Expected", "Verdict", "Bucket", "Time")
_WIDEST_TITLE = 60


def objections(report: RetestReport, *, allow_unmatched: bool) -> list[str]:
    """The reasons why the command fails.

    An incomplete export is one, or a tool could pass by dropping its hardest findings.
    """
    if report.complete or allow_unmatched:
        return report.failures
    absent = plural(len(report.unmatched_ground_truth), "finding")
    return [*report.failures, f"The export lacks {absent} of the ground truth (see --allow-unmatched)."]


def retest_table(report: RetestReport, *, allow_unmatched: bool = False) -> str:
    """The rows, the totals, whatever did not match, and a last line that starts with PASS or FAIL."""
    against = objections(report, allow_unmatched=allow_unmatched)
    sections = [
        _aligned([_HEADER, *map(_cells, report.rows)]) if report.rows else [],
        _totals(report),
        _unmatched(report),
        [" ".join(["FAIL:", *against]) if against else "PASS"],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _cells(row: RetestRow) -> tuple[str, ...]:
    title = "".join(char if char.isprintable() else "?" for char in " ".join(row.finding.split()))
    return (
        snippet(title, _WIDEST_TITLE),
        f"{row.expected} (ambiguous)" if row.ambiguous else row.expected,
        row.actual or "-",
        row.bucket,
        "-" if row.elapsed_ms is None else f"{row.elapsed_ms:,.0f} ms",
    )


def _aligned(rows: list[tuple[str, ...]]) -> list[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([*map(set_cell_size, row[:-1], widths), row[-1].rjust(widths[-1])]) for row in rows]


def _totals(report: RetestReport) -> list[str]:
    # Rounded down, so that a share just under the pass mark never reads as the mark.
    share = f"{report.correct * 1000 // report.total / 10}%" if report.total else "n/a"
    return [
        f"{plural(report.total, 'finding')}: {report.correct} correct ({share}), {report.wrong} wrong, "
        f"{report.inconclusive} inconclusive, {report.no_verdict} without a verdict",
        f"Weighted error {report.weighted_error}, wrong on ambiguous {report.wrong_on_ambiguous}, "
        f"total time {report.total_elapsed_ms:,.0f} ms",
    ]


def _unmatched(report: RetestReport) -> list[str]:
    return [
        *(
            f"Only in the ground truth: {quote(title)}.{did_you_mean(title, report.unmatched_findings)}"
            for title in report.unmatched_ground_truth
        ),
        *(f"Only in the export: {quote(title)}." for title in report.unmatched_findings),
        *(
            f"Verdict {each} is on a finding that the export does not list."
            for each in report.orphan_verdicts
        ),
    ]
