"""From the cells of a sheet to rows of answers."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from tmgrade.review.cells import QUESTIONS, yes_or_no
from tmgrade.review.header import Header
from tmgrade.review.rows import About, Location, SheetRow, Upload

_PADDING = "\ufeff\u200b"


def read_sheet(rows: Iterable[tuple[int, list[str]]], where: Location, upload: Upload) -> bool:
    """Add a sheet's rows to the upload, and say whether it had a header. A later header starts anew."""
    header, sound = None, False
    for number, raw in rows:
        cells = [cell.strip().strip(_PADDING) for cell in raw]
        if not any(cells) or _is_comment(cells, header):
            continue
        place = where._replace(row=number)
        if found := Header.of(cells):
            header, faults = found, found.faults()
            sound = not faults
            for column, message in faults:
                upload.fault(place, column, message)
        elif header and sound:
            _read_row(header, cells, place, upload)
    return header is not None


def _is_comment(cells: list[str], header: Header | None) -> bool:
    """A row that starts with `#`, unless that is a threat's id."""
    if header and header.columns[0] == "threat_id" and any(cells[1:]):
        return False
    return cells[0].startswith("#")


def _read_row(header: Header, cells: list[str], place: Location, upload: Upload) -> None:
    if why := _misaligned(header, cells):
        upload.fault(place, None, why)
        return
    # A spreadsheet keeps the apostrophe that told it that a cell is text.
    named = {name: cell.removeprefix("'") for name, cell in zip(header.columns, cells, strict=False)}
    notes = ", ".join(filter(None, [named.get("notes"), *cells[len(header.columns) :]]))
    faults = len(upload.faults)
    values = _values(header, named, place, upload)
    faulty = len(upload.faults) > faults
    if not (values or faulty):
        upload.skipped += 1
        if notes:
            upload.warnings.append(f"{place}: The row has a note but no answer, so it was skipped.")
        return
    about = About._make(named.get(name, "") for name in About._fields)
    reviewer_id, threat_id = named.get("reviewer_id", ""), named.get("threat_id", "")
    upload.rows.append(
        SheetRow(place, header.sheet, reviewer_id, about, threat_id, None if faulty else values, notes)
    )


def _misaligned(header: Header, cells: list[str]) -> str | None:
    """Why a row that is longer than its header cannot be trusted, or None if it can.

    Spare commas at its end, and those in a note, are harmless.
    """
    spare = cells[len(header.columns) :]
    if not spare:
        return None
    split_letters = any(
        name in QUESTIONS["labels"] and cell.isalpha() and len(following) == 1
        for name, (cell, following) in zip(header.columns, pairwise(cells), strict=False)
    )
    if split_letters:
        return (
            "The row has more cells than the header, as if a list of letters was split. Write ST for S and T."
        )
    if any(spare) and header.columns[-1] != "notes":
        return "The row has more cells than the header."
    return None


def _values(header: Header, named: dict[str, str], place: Location, upload: Upload) -> dict[str, Any]:
    """The row's answers, or nothing if it is untouched."""
    questions = QUESTIONS[header.sheet]
    if header.sheet != "labels" and not any(named.get(column) for column in questions):
        return {}
    if header.sheet == "labels" and named.get("labels_ok"):
        questions = questions | {"labels_ok": yes_or_no}
    values = {}
    for column, read in questions.items():
        try:
            values[column] = read(named.get(column, ""))
        except ValueError as error:
            upload.fault(place, column, str(error))
    if header.sheet != "labels" or any(values.values()) or len(values) < len(questions):
        return values
    if "labels_ok" in values:
        upload.fault(place, "labels_ok", "The labels are marked wrong. Say which letters to add or remove.")
    return values if header.blank_confirms else {}
