"""The three blank sheets as one workbook, laid out for a person to fill in."""

import io
from collections.abc import Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, NamedStyle, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from tmgrade.reports.answers import AGAIN
from tmgrade.review.blank import COLUMNS, SheetEntry, blank_rows
from tmgrade.review.questions import AGREEMENT, FALSE_POSITIVE, PROMPTS, TASK
from tmgrade.review.rows import SHEETS
from tmgrade.review.uploads import GUIDE_TAB

_SCALE = [f"{rating} - {words}" for rating, words in enumerate(AGREEMENT, 1)]
_PROMPTS = PROMPTS | {
    "labels_ok": "Choose yes if the model's letters are right. Else correct them.",
    "stride_add": "STRIDE letters that the model left out, such as ST.",
    "stride_remove": "STRIDE letters of the model's that do not apply.",
    "cia_add": "CIA letters that the model left out, such as CA.",
    "cia_remove": "CIA letters of the model's that do not apply.",
    "notes": "Anything else that you want to say. Optional.",
}
_CHOICES: dict[str, Sequence[str]] = {
    "clear_scenarios": _SCALE,
    "enhances_experience": _SCALE,
    "would_threat_model_again": AGAIN,
    "realistic": _SCALE,
    "false_positive": ("yes", "no"),
    "labels_ok": ("yes",),
}
_GUIDE = (
    ("The task", TASK),
    ("False positive", FALSE_POSITIVE),
    ("", ""),
    ("How to review", "Fill in the yellow cells of the three other tabs, and leave the rest as it is."),
    ("", "You may send the file back unfinished. Rows that you have not touched are skipped."),
    ("overall", "One row for each threat model. It is easiest to answer last."),
    ("threats", "One row for each threat. Answer both questions."),
    ("labels", "One row for each threat. Confirm the model's letters, or say which to add and remove."),
    ("", ""),
    *_PROMPTS.items(),
    ("", ""),
    (
        "STRIDE",
        "Spoofing, Tampering, Repudiation, Information disclosure, Denial of service, Elevation of privilege",
    ),
    ("CIA", "Confidentiality, Integrity, Availability"),
)
_GUIDE_WIDTHS = (28, 100)
_WIDTHS = {
    "system_id": 16,
    "element": 18,
    "scenario": 62,
    "mitigation": 40,
    "clear_scenarios": 21,
    "enhances_experience": 22,
    "realistic": 21,
    "notes": 36,
    "prediction_id": 30,
}
_LINE_HEIGHT, _TALLEST_ROW = 15, 409

_RULE = Side("thin", color="C8C8C8")
_WRAPPED = Alignment(wrap_text=True, vertical="top")
_PLAIN = {"font": Font(name="Calibri", size=11), "alignment": _WRAPPED}
_CELL = _PLAIN | {"border": Border(left=_RULE, right=_RULE, top=_RULE, bottom=_RULE), "number_format": "@"}
# Named, since openpyxl hashes a font or a border anew for each cell that is given one.
_STYLES: dict[str, dict[str, Any]] = {
    "Guide term": _PLAIN | {"font": Font(name="Calibri", size=11, bold=True)},
    "Guide text": _PLAIN,
    "Column name": {
        "font": Font(name="Calibri", size=11, bold=True, color="FFFFFF"),
        "fill": PatternFill("solid", fgColor="1F3A5F"),
    },
    "Given": _CELL,
    "Answer": _CELL | {"fill": PatternFill("solid", fgColor="FFF8DC")},
}


def blank_workbook(entries: Sequence[SheetEntry], reviewer_id: str | None = None) -> bytes:
    book = Workbook()
    for name, style in _STYLES.items():
        book.add_named_style(NamedStyle(name, **style))
    _write_guide(book.worksheets[0])
    for sheet in SHEETS:
        _write_sheet(book.create_sheet(sheet), COLUMNS[sheet], blank_rows(sheet, entries, reviewer_id))
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _write_guide(tab: Worksheet) -> None:
    tab.title = GUIDE_TAB
    tab.sheet_view.showGridLines = False
    tab.column_dimensions["A"].width, tab.column_dimensions["B"].width = _GUIDE_WIDTHS
    for number, texts in enumerate(_GUIDE, 1):
        _write_row(tab, number, texts, ("Guide term", "Guide text"), _GUIDE_WIDTHS)


def _write_sheet(tab: Worksheet, columns: Sequence[str], rows: list[dict[str, str]]) -> None:
    widths = [_WIDTHS.get(column, len(column) + 2) for column in columns]
    for index, column in enumerate(columns, 1):
        letter = get_column_letter(index)
        tab.column_dimensions[letter].width = widths[index - 1]
        if rows and column in _PROMPTS:
            tab.add_data_validation(_validation(column, f"{letter}2:{letter}{len(rows) + 1}"))
    _write_row(tab, 1, columns, ["Column name"] * len(columns), widths)
    asked = {"reviewer_id", *_PROMPTS}
    for number, row in enumerate(rows, 2):
        styles = ["Answer" if column in asked and not row.get(column) else "Given" for column in columns]
        _write_row(tab, number, [row.get(column, "") for column in columns], styles, widths)
    tab.freeze_panes = "A2"


def _write_row(
    tab: Worksheet, number: int, texts: Sequence[str], styles: Sequence[str], widths: Sequence[int]
) -> None:
    for index, (text, style) in enumerate(zip(texts, styles, strict=True), 1):
        cell = tab.cell(number, index, text or None)
        cell.style = style
        if text:
            cell.data_type = "s"  # never a formula, whatever it starts with
    # Not every spreadsheet fits a row to its text on opening.
    lines = max(map(_lines, texts, widths))
    tab.row_dimensions[number].height = min(lines * _LINE_HEIGHT + 4, _TALLEST_ROW)


def _lines(text: str, width: int) -> int:
    return sum(len(paragraph) // width + 1 for paragraph in text.split("\n"))


def _validation(column: str, cells: str) -> DataValidation:
    """The question as a tooltip, with a drop-down where it has choices. Typing 4 does as well."""
    choices = _CHOICES.get(column)
    return DataValidation(
        type="list" if choices else None,
        formula1=f'"{",".join(choices)}"' if choices else None,
        allow_blank=True,
        showInputMessage=True,
        promptTitle=column,
        prompt=_PROMPTS[column],
        sqref=cells,
    )
