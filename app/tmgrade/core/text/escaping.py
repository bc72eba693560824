"""Keeping users' text as text in spreadsheets, Markdown and Mermaid."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# These make the text after them read in another order.
_REORDERING = re.compile(r"[\u202a-\u202e\u2066-\u2069]")
# Even between quotes, Mermaid acts on Markdown, `fa:fa-icon`, `style:#`, `$$maths$$` and `direction LR`.
_MERMAID = re.compile(r"""["#%&<>`|\\*$]|:(?! )|(?<![^\W_])_|_(?![^\W_])|(?<=direction) (?=[TBLR][BDTRL])""")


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
    """`text` on one line, with nothing in it that Markdown or a terminal would act on."""
    return _MARKUP.sub(r"\\\g<0>", one_line(_REORDERING.sub("", text)))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(markdown_text(str(cell)) for cell in row) + " |" for row in cells)


def one_line(text: str) -> str:
    """`text` with single spaces in place of line breaks and of characters that XML cannot hold."""
    return " ".join(_CONTROL.sub(" ", text).split())


def mermaid_text(text: str) -> str:
    """`text` on one line, safe between the quotes of a Mermaid label. Never empty, which Mermaid refuses."""
    return _MERMAID.sub(lambda m: "#quot;" if m[0] == '"' else f"#{ord(m[0])};", one_line(text)) or " "
