"""Where a prediction breaks its JSON Schema.

jsonschema-rs gives the verdict. Its errors come all at once and hold whole values, so jsonschema, which
yields them one by one, explains a refusal. It is a hundred times slower, and so sees only the refused parts.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

import jsonschema_rs

from tmgrade.core import bundled
from tmgrade.formats.dialects.pack.view import Document, per_document

# The most that are looked for in one list.
MOST_VIOLATIONS = 5_000

Schema = dict[str, Any]
# By the id of a part of a schema, which is kept so that the id stays its own.
_COMPILED: dict[int, tuple[Schema, Callable[[Any], bool]]] = {}


class Violation(NamedTuple):
    """`value` breaks `schema[keyword]`. `because` describes the condition under which that applies."""

    pointer: str
    keyword: str
    schema: Schema
    value: Any
    because: str = ""


@per_document
def violations(doc: Document) -> list[Violation]:
    """Each violation at a pointer of its own. An absent key has the pointer that it should have."""
    schema = bundled.schema("prediction")
    if _accepts(schema, doc.raw):
        return []
    found: dict[str, Violation] = {}
    for error in _explainer()(schema).iter_errors(doc.raw):
        for violation in _violations_in(error):
            found.setdefault(violation.pointer, violation)
    return list(found.values()) or [Violation("", "schema", schema, doc.raw)]


def _violations_in(error: Any) -> list[Violation]:
    pointer = "".join(f"/{step}" for step in error.path)
    because = getattr(error, "__notes__", [""])[0]
    if error.validator != "required":
        return [Violation(pointer, error.validator, error.schema, error.instance, because)]
    absent = (key for key in error.validator_value if key not in error.instance)
    return [Violation(f"{pointer}/{key}", "required", error.schema, None, because) for key in absent]


def _accepts(part: Schema, value: Any) -> bool:
    if id(part) not in _COMPILED:
        whole = {"$defs": bundled.schema("prediction")["$defs"]} | part
        _COMPILED[id(part)] = part, jsonschema_rs.Draft202012Validator(whole, offline=True).is_valid
    return _COMPILED[id(part)][1](value)


@cache
def _explainer() -> Any:
    """jsonschema's validator, made to skip the sound parts and to stop in a flood."""
    from jsonschema import Draft202012Validator, ValidationError, validators
    from referencing import Registry

    def properties(validator: Any, parts: Schema, value: Any, _: Schema) -> Iterator[Any]:
        for key, part in parts.items() if type(value) is dict else ():
            if key in value and not _accepts(part, value[key]):
                yield from validator.descend(value[key], part, path=key)

    def items(validator: Any, part: Schema, value: Any, _: Schema) -> Iterator[Any]:
        listed = enumerate(value if type(value) is list else ())
        bad = (validator.descend(item, part, path=at) for at, item in listed if not _accepts(part, item))
        return islice(chain.from_iterable(bad), MOST_VIOLATIONS)

    def condition(validator: Any, test: Schema, value: Any, part: Schema) -> Iterator[Any]:
        for error in validator.descend(value, part["then"]) if _accepts(test, value) else ():
            error.add_note(part["description"])
            yield error

    def by_verdict(keyword: str) -> Callable[..., list[Any]]:
        return lambda _, limit, value, __: (
            []
            if jsonschema_rs.is_valid({keyword: limit}, value, offline=True)
            else [ValidationError(keyword)]
        )

    # jsonschema's own `uniqueItems` is quadratic, and its `pattern` lets a final line break through.
    keywords: dict[str, Callable[..., Any]] = {"properties": properties, "items": items, "if": condition}
    keywords |= {keyword: by_verdict(keyword) for keyword in ("uniqueItems", "pattern")}
    extended = validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
    return partial(extended, registry=Registry())
