"""`fields`: the user's word on which column, key or label holds each part of a threat."""

from collections.abc import Mapping
from typing import Final

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import did_you_mean, quote
from tmgrade.formats.model.values import words_of

FIELDS: Final = ("id", "title", "text", "category", "severity", "element", "mitigation")


def check_fields(fields: Mapping[str, str]) -> None:
    """Refuses a field that no threat has, and one with no name for its column."""
    for name, column in fields.items():
        if name not in FIELDS:
            known = f"The fields are {', '.join(FIELDS)}.{did_you_mean(name, FIELDS)}"
            raise TmgradeError(f"{quote(name)} is not a field of a threat. {known}")
        if not column.strip():
            raise TmgradeError(f"The field {name} needs the name of a column, key or label.")
    if len(set(map(name_key, fields.values()))) < len(fields):
        raise TmgradeError("Two fields name the same column.")


def name_key(name: str) -> str:
    """`Was passiert?` and `was_passiert` are one name."""
    return words_of(name) or name.strip()
