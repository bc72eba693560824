"""The three blank sheets as one workbook, laid out for a person to fill in."""

import io
from collections.abc import Sequence
from typing import NamedTuple

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from tmgrade.review.blank import COLUMNS, Handout, blank_rows
from tmgrade.review.model import AGAIN
from tmgrade.review.rows import SHEETS
from tmgrade.review.uploads import GUIDE_TAB


class _Question(NamedTuple):
    prompt: str
    choices: Sequence[str] = ()


_AGREE = ("1 - Strongly disagree", "2 - Disagree", "3 - Neutral", "4 - Agree", "5 - Strongly agree")
_QUESTIONS = {
    "clear_scenarios": _Question("The threat scenarios are clear.", _AGREE),
    "enhances_experience": _Question("This output makes my threat modelling better.", _AGREE),
    "would_threat_model_again": _Question("Would you threat model this way again?", AGAIN),
    "realistic": _Question("This scenario is realistic for this system.", _AGREE),
    "false_positive": _Question("Is it a false positive: no real threat to this system?", ("yes", "no")),
    "labels_ok": _Question("Choose yes if the model's letters are right. Else correct them.", ("yes",)),
    "stride_add": _Question("STRIDE letters that the model left out, such as ST."),
    "stride_remove": _Question("STRIDE letters of the model's that do not apply."),
    "cia_add": _Question("CIA letters that the model left out, such as CA."),
    "cia_remove": _Question("CIA letters of the model's that do not apply."),
    "notes": _Question("Anything else that you want to say. Optional."),
}
_GUIDE = (
    ("How to review", "Fill in the yellow cells of the three other tabs, and leave the rest as it is."),
    ("", "You may send the file back unfinished. Rows that you have not touched are skipped."),
    ("overall", "One row for each threat model. It is easiest to answer last."),
    ("threats", "One row for each threat. Answer both questions."),
    ("labels", "One row for each threat. Confirm the model's letters, or say which to add and remove."),
    ("", ""),
    *((column, question.prompt) for column, question in _QUESTIONS.items()),
    ("", ""),
    (
        "STRIDE",
        "Spoofing, Tampering, Repudiation, Information disclosure, Denial of service, Elevation of privilege",
    ),
    ("CIA", "Confidentiality, Integrity, Availability"),
)
_WIDTHS = {
    "system_id": 16,
    "element": 18,
    "scenario": 62,
    "clear_scenarios": 21,
    "enhances_experience": 22,
    "realistic": 21,
    "notes": 36,
    "prediction_id": 30,
}
_LINE_HEIGHT, _TALLEST_ROW = 15, 409

_BOLD = Font(name="Calibri", size=11, bold=True)
_HEADER_FONT = Font(name="Calibri", size=11, bold=True, color="FFFFFF")
_HEADER_FILL = PatternFill("solid", fgColor="1F3A5F")
_ANSWER_FILL = PatternFill("solid", fgColor="FFF8DC")
_RULE = Side("thin", color="C8C8C8")
_GRID = Border(left=_RULE, right=_RULE, top=_RULE, bottom=_RULE)
_WRAPPED = Alignment(wrap_text=True, vertical="top")


def blank_workbook(handouts: Sequence[Handout], reviewer_id: str | None = None) -> bytes:
    book = Workbook()
    _write_guide(book.worksheets[0])
    for sheet in SHEETS:
        _write_sheet(book.create_sheet(sheet), COLUMNS[sheet], blank_rows(sheet, handouts, reviewer_id))
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _write_guide(tab: Worksheet) -> None:
    tab.title = GUIDE_TAB
    tab.sheet_view.showGridLines = False
    tab.column_dimensions["A"].width, tab.column_dimensions["B"].width = 28, 100
    for number, (name, text) in enumerate(_GUIDE, 1):
        tab.cell(number, 1, name).font = _BOLD
        tab.cell(number, 2, text)


def _write_sheet(tab: Worksheet, columns: Sequence[str], rows: list[dict[str, str]]) -> None:
    widths = [_WIDTHS.get(column, len(column) + 2) for column in columns]
    for index, column in enumerate(columns, 1):
        letter = get_column_letter(index)
        tab.column_dimensions[letter].width = widths[index - 1]
        head = tab.cell(1, index, column)
        head.font, head.fill = _HEADER_FONT, _HEADER_FILL
        if rows and column in _QUESTIONS:
            tab.add_data_validation(_validation(column, f"{letter}2:{letter}{len(rows) + 1}"))
    for number, row in enumerate(rows, 2):
        texts = [row.get(column, "") for column in columns]
        for index, text in enumerate(texts, 1):
            cell = tab.cell(number, index, text or None)
            cell.alignment, cell.border, cell.number_format = _WRAPPED, _GRID, "@"
            if text:
                cell.data_type = "s"  # never a formula, whatever it starts with
            elif columns[index - 1] in ("reviewer_id", *_QUESTIONS):
                cell.fill = _ANSWER_FILL
        # Not every spreadsheet fits a row to its text on opening.
        lines = max(map(_lines, texts, widths))
        tab.row_dimensions[number].height = min(lines * _LINE_HEIGHT + 4, _TALLEST_ROW)
    tab.freeze_panes = "A2"


def _lines(text: str, width: int) -> int:
    return sum(len(paragraph) // width + 1 for paragraph in text.split("\n"))


def _validation(column: str, cells: str) -> DataValidation:
    """The question as a tooltip, with a drop-down where it has choices. Typing 4 does as well."""
    prompt, choices = _QUESTIONS[column]
    return DataValidation(
        type="list" if choices else None,
        formula1=f'"{",".join(choices)}"' if choices else None,
        allow_blank=True,
        showInputMessage=True,
        promptTitle=column,
        prompt=prompt,
        sqref=cells,
    )
