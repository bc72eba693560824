"""Telling a sheet by its header."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Self

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import listing
from tmgrade.review.cells import QUESTIONS
from tmgrade.review.rows import About, Sheet

_MOST_COLUMNS = 100
MODEL_LETTERS = ("model_stride", "model_cia")

_LONGEST_NAME = 80
_SHEET_OF = {column: sheet for sheet, columns in QUESTIONS.items() for column in columns}
_KNOWN = (*_SHEET_OF, *About._fields, *MODEL_LETTERS, "reviewer_id", "threat_id", "labels_ok", "notes")
_BY_SPELLING = {name.replace("_", ""): name for name in _KNOWN} | {
    "reviewer": "reviewer_id",
    "system": "system_id",
    "note": "notes",
}

NO_HEADER = (
    "No header of a review sheet was found. It has the columns "
    + "; or ".join(f"{', '.join(columns)} ({sheet})" for sheet, columns in QUESTIONS.items())
    + "."
)


class Header:
    """`columns` has our name for each cell of the header row, or "" for a column that we do not read."""

    def __init__(self, columns: list[str]) -> None:
        self.columns = columns
        self.sheets = list(dict.fromkeys(_SHEET_OF[name] for name in columns if name in _SHEET_OF))

    @classmethod
    def of(cls, cells: Sequence[str]) -> Self | None:
        """The header that a row is, if it is one."""
        header = cls([_column(cell) if len(cell) <= _LONGEST_NAME else "" for cell in cells[:_MOST_COLUMNS]])
        return header if header.sheets and len(set(header.columns) - {""}) > 1 else None

    @property
    def sheet(self) -> Sheet:
        return self.sheets[0]

    @property
    def blank_confirms(self) -> bool:
        """Whether a row of blanks confirms the model's letters. Never where we wrote the rows ourselves."""
        return self.sheet == "labels" and not any(
            name in self.columns for name in ("labels_ok", *MODEL_LETTERS)
        )

    def faults(self) -> list[tuple[str | None, str]]:
        """Each column at fault, and why."""
        if len(self.sheets) > 1:
            return [
                (None, f"The header mixes the questions of {listing(self.sheets)}. Keep the sheets apart.")
            ]
        needed = [*QUESTIONS[self.sheet], *([] if self.sheet == "overall" else ["threat_id"])]
        counts = Counter(self.columns)
        missing = [(name, "The header lacks this column.") for name in needed if not counts[name]]
        repeated = [(name, "The header has this column twice.") for name in _KNOWN if counts[name] > 1]
        return [*missing, *repeated]


@lru_cache(maxsize=1024)  # every row is tried as a header, and most of its cells repeat
def _column(cell: str) -> str:
    """Our name for a header cell: `False positive (yes/no)` is `false_positive`."""
    return _BY_SPELLING.get(normalise(cell.partition("(")[0]).replace("-", ""), "")
