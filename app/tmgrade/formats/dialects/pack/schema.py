"""Where a prediction breaks its JSON Schema.

jsonschema-rs gives every verdict. Its own error list is built all at once and holds whole values, so
this module instead walks down the parts that it refuses, and stops early in a flood of violations.
What the walk cannot explain, jsonschema does.
"""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

import jsonschema_rs

from tmgrade.core import bundled
from tmgrade.core.jsonio.validation import explain
from tmgrade.formats.dialects.pack.view import Document, per_document

# Beyond this many violations, each list shows only its first bad item.
MOST_VIOLATIONS = 5_000
_LIMITS = ("type", "enum", "const", "pattern", "minLength", "minimum", "maximum")
_LIST_LIMITS = ("minItems", "maxItems", "uniqueItems")
_CONDITION = {"if", "then", "description"}
# The keyword of a violation that the walk cannot name. Its value is jsonschema's explanation.
OTHER = "other"

Schema = dict[str, Any]


class Violation(NamedTuple):
    """`value` breaks `schema[keyword]`. `because` describes the condition under which that applies."""

    pointer: str
    keyword: str
    schema: Schema
    value: Any
    because: str


def _verdict(schema: Schema) -> Callable[[Any], bool]:
    return jsonschema_rs.Draft202012Validator(schema, offline=True).is_valid


class _Part:
    """A subschema, compiled when a document first needs it."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    @cached_property
    def accepts(self) -> Callable[[Any], bool]:
        return _verdict(self.schema)

    @cached_property
    def limits(self) -> dict[str, Callable[[Any], bool]]:
        present = (keyword for keyword in _LIMITS + _LIST_LIMITS if keyword in self.schema)
        return {keyword: _verdict({keyword: self.schema[keyword]}) for keyword in present}

    @cached_property
    def properties(self) -> "dict[str, _Part]":
        return {key: _Part(schema) for key, schema in self.schema.get("properties", {}).items()}

    @cached_property
    def items(self) -> "_Part":
        return _Part(self.schema.get("items", {}))

    @cached_property
    def all_of(self) -> "list[_Part]":
        return [_Part(schema) for schema in self.schema.get("allOf", [])]

    @cached_property
    def then(self) -> "_Part":
        return _Part(self.schema["then"])


class _Walk:
    def __init__(self) -> None:
        self.violations: dict[str, Violation] = {}

    def enter(self, part: _Part, value: Any, pointer: str, because: str = "") -> None:
        """Record why `part` refuses a value, which it does. The first violation at a pointer stands."""
        if part.schema.keys() == _CONDITION:
            self.enter(part.then, value, pointer, part.schema["description"])
            return
        found = [
            Violation(pointer, keyword, part.schema, value, because)
            for keyword, accepts in part.limits.items()
            if not accepts(value)
        ]
        if type(value) is dict:
            absent = (key for key in part.schema.get("required", ()) if key not in value)
            found += [Violation(f"{pointer}/{key}", "required", part.schema, None, because) for key in absent]
        for violation in found:
            self.violations.setdefault(violation.pointer, violation)
        explained = bool(found) or pointer in self.violations
        for inner, item, at in self._refused(part, value, pointer):
            self.enter(inner, item, at, because)
            explained = True
        if not explained:
            fault = explain(part.schema, value, most=1)[0]
            at = pointer + fault.pointer
            self.violations.setdefault(at, Violation(at, OTHER, part.schema, fault.message, because))

    def _refused(self, part: _Part, value: Any, pointer: str) -> Iterator[tuple[_Part, Any, str]]:
        if type(value) is dict:
            for key, inner in part.properties.items():
                if key in value and not inner.accepts(value[key]):
                    yield inner, value[key], f"{pointer}/{key}"
        elif type(value) is list:
            for index, accepted in enumerate(map(part.items.accepts, value)):
                if not accepted:
                    yield part.items, value[index], f"{pointer}/{index}"
                    if len(self.violations) >= MOST_VIOLATIONS:
                        break
        if pointer not in self.violations:
            yield from ((inner, value, pointer) for inner in part.all_of if not inner.accepts(value))


def _inlined(schema: Any, definitions: Schema) -> Any:
    """The schema with no `$ref` left, so that any part of it compiles alone."""
    if isinstance(schema, list):
        return [_inlined(each, definitions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    own = {key: _inlined(each, definitions) for key, each in schema.items() if key not in ("$ref", "$defs")}
    if "$ref" not in schema:
        return own
    target = _inlined(definitions[schema["$ref"].removeprefix("#/$defs/")], definitions)
    return own | {"allOf": [target, *own.get("allOf", [])]} if own else target


@cache
def _whole() -> Callable[[Any], bool]:
    return _verdict(bundled.schema("prediction"))


@cache
def _root() -> _Part:
    schema = bundled.schema("prediction")
    return _Part(_inlined(schema, schema["$defs"]))


@per_document
def violations(doc: Document) -> list[Violation]:
    """Each violation at a pointer of its own. An absent key has the pointer that it should have."""
    if _whole()(doc.raw):
        return []
    walk = _Walk()
    walk.enter(_root(), doc.raw, "")
    return list(walk.violations.values())
