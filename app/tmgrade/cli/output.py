"""Writing to a terminal. Users' text is never read as markup or as control codes."""

import re
import sys
from typing import TYPE_CHECKING

from tmgrade.reports.prediction import Report
from tmgrade.runs.render.outline import Outline, Section

if TYPE_CHECKING:
    from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPED_WIDTH = 120


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


def console() -> "Console":
    from rich.console import Console

    return Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else _PIPED_WIDTH
    )


def show_findings(file: object, report: Report, most: int | None = None) -> None:
    """Each finding as `file:pointer rule message`, unwrapped so that it can be searched."""
    from rich.text import Text

    out = console()
    for finding in report.findings[:most]:
        is_error = finding.severity == "error"
        line = Text.assemble(
            (printable(f"{file}:{finding.pointer or '/'} "), "bold"),
            (finding.rule, "red" if is_error else "yellow"),
            printable(f" {finding.message}") + ("" if is_error else " (warning)"),
            (printable(f"\n    {finding.hint}") if finding.hint else "", "dim"),
        )
        out.print(line, soft_wrap=True)
    if rest := len(report.findings) - len(report.findings[:most]) + report.findings_omitted:
        out.print(printable(f"{file}: and {rest:,} more"), soft_wrap=True)


def show_outline(outline: Outline) -> None:
    out = console()
    out.print(printable(outline.title), style="bold")
    out.print(printable(outline.summary))
    for section in outline.sections:
        out.print()
        show_section(section)
    if outline.advice:
        out.print(f"\n{printable(outline.advice)}", soft_wrap=True)


def show_section(section: Section) -> None:
    from rich import box
    from rich.table import Table

    out = console()
    out.print(section.title, style="bold cyan")
    if not section.header:
        for (item,) in section.rows:
            out.print(printable(f"  - {item}"), soft_wrap=True)
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for n, name in enumerate(section.header):
        widest = max((len(row[n]) for row in section.rows), default=0)
        table.add_column(name, no_wrap=widest <= 28, overflow="fold")
    for row in section.rows:
        table.add_row(*map(printable, row))
    out.print(table)
