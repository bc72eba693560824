"""Keeping users' text as text in spreadsheets and Markdown."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def spreadsheet_text(text: str) -> str:
    """`text`, behind an apostrophe where a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def csv_table(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which no text is a formula. None is an empty cell; floats have four places."""
    out = io.StringIO()
    csv.writer(out).writerows([_csv_cell(cell) for cell in row] for row in rows)
    return out.getvalue()


def _csv_cell(cell: object) -> object:
    if isinstance(cell, str):
        return spreadsheet_text(cell)
    return round(cell, 4) if isinstance(cell, float) else cell


def markdown_text(text: str) -> str:
    """`text` on one line, with nothing in it that Markdown would act on."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(markdown_text(str(cell)) for cell in row) + " |" for row in cells)


def number(value: float | None) -> str:
    """A value for people to read. What does not apply never looks like a number."""
    return "n/a" if value is None else f"{value:.4f}"


def interval(bounds: tuple[float, float] | None) -> str:
    return "n/a" if bounds is None else f"{bounds[0]:.4f} to {bounds[1]:.4f}"
