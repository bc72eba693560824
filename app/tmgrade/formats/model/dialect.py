"""What a dialect declares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.formats.model.threats import ThreatModel


@dataclass(frozen=True)
class JsonDialect:
    """`name` is what a report says, and `title` what a person calls it."""

    name: str
    title: str
    recognises: Callable[[JsonObject], bool]
    read: Callable[[JsonObject], ThreatModel]


class Dialect(NamedTuple):
    """The `name` and `title` of any dialect."""

    name: str
    title: str
