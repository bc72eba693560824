"""A view of JSON objects in which an absent or mistyped field reads as empty."""

from functools import lru_cache
from typing import Any, Self

from tmgrade.core.text.keys import normalise

_NO_FIELDS: dict[str, Any] = {}
# The same names and ids come back in every format and trial of a run.
_recurring = lru_cache(maxsize=8192)(normalise)
_LONGEST_KEPT = 100


class Keys(dict[str, str]):
    """A cache, for one document, of each text's normalised form."""

    def __missing__(self, text: str) -> str:
        key = self[text] = _recurring(text) if len(text) <= _LONGEST_KEPT else normalise(text)
        return key


class JsonObject:
    """A JSON object and its place. A field that is absent or of the wrong type reads as empty."""

    __slots__ = ("field", "index", "keys", "parent", "raw")

    def __init__(self, raw: Any, parent: "JsonObject", field: str, index: int | None = None) -> None:
        self.raw: dict[str, Any] = raw if type(raw) is dict else _NO_FIELDS
        self.parent = parent
        self.field = field
        self.index = index
        self.keys: Keys = parent.keys

    @property
    def is_object(self) -> bool:
        return self.raw is not _NO_FIELDS

    @property
    def pointer(self) -> str:
        """This object's JSON pointer, or that of its nearest ancestor when it is absent."""
        holder = self.parent.at(self.field)
        return holder if self.index is None else f"{holder}/{self.index}"

    def at(self, field: str) -> str:
        """The JSON pointer of a field, or of this object when the field is absent."""
        return f"{self.pointer}/{field}" if field in self.raw else self.pointer

    def place(self, field: str = "") -> str:
        """The JSON pointer that this object or one of its fields has, or would have if it were there."""
        holder = self.parent.place(self.field)
        own = holder if self.index is None else f"{holder}/{self.index}"
        return f"{own}/{field}" if field else own

    def text(self, field: str) -> str:
        value = self.raw.get(field)
        return value if type(value) is str else ""

    def says(self, field: str) -> bool:
        """Whether a field holds text other than white space."""
        value = self.raw.get(field)
        return type(value) is str and bool(value.strip())

    def key(self, field: str) -> str:
        """A field's text, normalised."""
        value = self.raw.get(field)
        return self.keys[value] if type(value) is str else ""

    def items(self, field: str) -> list[Any]:
        value = self.raw.get(field)
        return value if type(value) is list else []

    def texts(self, field: str) -> list[str]:
        value = self.raw.get(field)
        return [item for item in value if type(item) is str] if type(value) is list else []

    def child(self, field: str) -> "JsonObject":
        return JsonObject(self.raw.get(field), self, field)

    def rows(self, field: str) -> "list[JsonObject]":
        return JsonObject.all_in(self, field)

    @classmethod
    def all_in(cls, parent: "JsonObject", field: str) -> list[Self]:
        """A view of each item of a list, whatever its type."""
        return [cls(item, parent, field, index) for index, item in enumerate(parent.items(field))]


class JsonRoot(JsonObject):
    """The outermost object of a document."""

    def __init__(self, raw: dict[str, Any], keys: Keys | None = None) -> None:
        self.raw = raw
        self.keys = Keys() if keys is None else keys

    @property
    def pointer(self) -> str:
        return ""

    def place(self, field: str = "") -> str:
        return f"/{field}" if field else ""
