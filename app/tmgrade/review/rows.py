"""What every kind of upload is read into: rows of answers, and the faults found on the way."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import plural, snippet

Sheet = Literal["overall", "threats", "labels"]
SHEETS: tuple[Sheet, ...] = get_args(Sheet)

MOST_ROWS = 50_000
MOST_FAULTS = 1_000
_MOST_IN_DETAIL = 20


class InvalidReviewError(TmgradeError):
    code = "invalid-review"


class Location(NamedTuple):
    """A row as a spreadsheet numbers it, or an entry of a JSON file."""

    file: str | None = None
    sheet: str | None = None
    row: int | None = None
    pointer: str | None = None

    def __str__(self) -> str:
        parts = (
            self.file,
            self.sheet and f"sheet {self.sheet}",
            self.row and f"row {self.row}",
            self.pointer,
        )
        return ", ".join(part for part in parts if part)


class Mistake(NamedTuple):
    place: Location
    column: str | None
    message: str

    def __str__(self) -> str:
        where = ", ".join(part for part in (str(self.place), self.column) if part)
        return f"{where}: {self.message}" if where else self.message

    def as_json(self) -> dict[str, Any]:
        place = {name: value for name, value in self.place._asdict().items() if value is not None}
        return place | {"column": self.column, "message": self.message}


class About(NamedTuple):
    """What a row says of its prediction. Anything may be left out, as long as one prediction fits."""

    prediction_id: str = ""
    system_id: str = ""
    format: str = ""
    trial: str = ""


@dataclass(frozen=True)
class SheetRow:
    """One answer as it was sent. `values` is None when a cell is at fault.

    An empty note leaves the earlier one, which a blank sheet does not show, unless the row `clears_notes`.
    """

    place: Location
    sheet: Sheet
    reviewer_id: str
    about: About
    threat_id: str
    values: dict[str, Any] | None
    notes: str = ""
    clears_notes: bool = False


@dataclass
class Upload:
    """All that is accepted or refused together."""

    rows: list[SheetRow] = field(default_factory=list)
    skipped: int = 0
    warnings: list[str] = field(default_factory=list)
    faults: list[Mistake] = field(default_factory=list)

    def fault(self, place: Location, column: str | None, message: str) -> None:
        self.faults.append(Mistake(place, column and snippet(column), message))

    def refuse_if_faulty(self) -> None:
        if not self.faults:
            return
        faults = sorted(self.faults, key=_in_reading_order)
        lines = [f"The review has {plural(len(faults), 'fault')}, so none of it was taken."]
        lines += map(str, faults[:_MOST_IN_DETAIL])
        if len(faults) > _MOST_IN_DETAIL:
            lines.append(f"And {len(faults) - _MOST_IN_DETAIL:,} more.")
        raise InvalidReviewError(
            "\n".join(lines),
            errors=[fault.as_json() for fault in faults[:MOST_FAULTS]],
            errors_omitted=max(0, len(faults) - MOST_FAULTS),
        )


class UnreadableSheetError(Exception):
    """Reading cannot go on. It becomes one fault of the upload."""

    def __init__(self, message: str, row: int | None = None) -> None:
        super().__init__(message)
        self.row = row


def too_many_rows() -> UnreadableSheetError:
    return UnreadableSheetError(f"An upload holds at most {MOST_ROWS:,} rows. Send it in parts.")


def _in_reading_order(fault: Mistake) -> tuple[str, str, int]:
    return fault.place.file or "", fault.place.sheet or "", fault.place.row or 0
