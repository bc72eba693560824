"""`expert-corrections.json`: each threat's right letters in full, by system and perhaps by format."""

from typing import Any

from tmgrade.core.jsonio.paths import step_of
from tmgrade.core.vocabulary import CIA, STRIDE
from tmgrade.review.cells import letters
from tmgrade.review.rows import (
    MOST_ROWS,
    About,
    Location,
    SheetRow,
    UnreadableSheetError,
    Upload,
    too_many_rows,
)

_SHAPE = 'a list of {"id", "stride", "cia"}'


def read_corrections(content: Any, where: Location, upload: Upload) -> None:
    if not isinstance(content, dict):
        raise UnreadableSheetError(f"A corrections file is an object that gives each system {_SHAPE}.")
    reviewer_id = _text(content.get("reviewer_id"))
    lists = [
        (system_id, format, entries)
        for system_id, given in content.items()
        if not (system_id in ("description", "reviewer_id") and not isinstance(given, list | dict))
        for format, entries in (given.items() if isinstance(given, dict) else [("", given)])
    ]
    if len(lists) + sum(len(entries) for *_, entries in lists if isinstance(entries, list)) > MOST_ROWS:
        raise too_many_rows()
    for system_id, format, entries in lists:
        pointer = "".join(f"/{step_of(step)}" for step in (system_id, format) if step)
        if not isinstance(entries, list):
            upload.fault(where._replace(pointer=pointer), None, f"Write {_SHAPE}.")
            continue
        about = About(system_id=system_id, format=format)
        for index, entry in enumerate(entries):
            place = where._replace(pointer=f"{pointer}/{index}")
            if isinstance(entry, dict):
                values = _letter_sets(entry, place, upload)
                threat_id, notes = _text(entry.get("id")), _text(entry.get("notes"))
                upload.rows.append(SheetRow(place, "labels", reviewer_id, about, threat_id, values, notes))
            else:
                upload.fault(place, None, 'Write an object with "id", "stride" and "cia".')


def _letter_sets(entry: dict[str, Any], place: Location, upload: Upload) -> dict[str, Any] | None:
    """An entry's STRIDE and CIA letters. Both are needed, since leaving one out is ambiguous."""
    values = {}
    for name, alphabet in (("stride", STRIDE), ("cia", CIA)):
        given = entry.get(name)
        if isinstance(given, list) and all(isinstance(letter, str) for letter in given):
            given = ";".join(given)
        if not isinstance(given, str):
            upload.fault(place, name, f"List every letter of {alphabet} that applies, or [] for none.")
            continue
        try:
            values[name] = letters(alphabet, given.strip())
        except ValueError as error:
            upload.fault(place, name, str(error))
    return values if len(values) == 2 else None


def _text(value: Any) -> str:
    return str(value).strip() if type(value) in (str, int) else ""
