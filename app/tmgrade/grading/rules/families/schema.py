"""The JSON Schema."""

import json
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from tmgrade.core.jsonio.paths import path_of
from tmgrade.core.text.phrasing import listing, nearest, plural, quote, snippet
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.dialects.pack.schema import Violation, violations
from tmgrade.grading.rules.families.document import VERSION
from tmgrade.grading.rules.model import ERROR, Hit, PackFamily

family = PackFamily("schema", __doc__)

_TYPES = {
    "object": "an object",
    "array": "a list",
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "null",
}


@family.rule("schema-missing-key", ERROR)
def schema_missing_key(doc: Document) -> Iterator[Hit]:
    """An object lacks a key that the schema requires.

    Why: Whatever reads the document next counts on that key.
    Fix: Write every required key, with an empty list or null where the schema allows one.
    """
    absent: dict[str, list[str]] = {}
    for violation in _reported(doc):
        if violation.keyword == "required" and not violation.because:
            holder, _, key = violation.pointer.rpartition("/")
            absent.setdefault(holder, []).append(key)
    for holder, keys in absent.items():
        yield Hit(f"{holder}/{keys[0]}", f"{_subject(holder)} lacks {listing(keys, most=16)}.")


@family.rule("schema-wrong-type", ERROR)
def schema_wrong_type(doc: Document) -> Iterator[Hit]:
    """A value is of another JSON type than the schema asks for.

    Why: It cannot be read, so the rules that need it are skipped and it earns no score.
    Fix: Write the type that the message names. Leave out an optional key that has no value.
    """
    for violation in _reported(doc):
        if violation.keyword == "type" and not violation.because:
            yield Hit(violation.pointer, _in_words(violation), cause=("type", path_of(violation.pointer)))


@family.rule("schema-bad-value", ERROR)
def schema_bad_value(doc: Document) -> Iterator[Hit]:
    """A value is outside the schema's choices, pattern or range, or is empty or repeated.

    Why: Letters, action types, layers and parties are fixed lists, so that runs can be compared.
    Fix: Write a value that the message allows, and name the choices in the prompt.
    """
    for violation in _reported(doc):
        if violation.keyword not in ("required", "type") and not violation.because:
            cause = (violation.keyword, path_of(violation.pointer))
            yield Hit(violation.pointer, _in_words(violation), partial(_near_choice, violation), cause)


@family.rule("schema-condition", ERROR)
def schema_condition(doc: Document) -> Iterator[Hit]:
    """One value calls for another, which is absent or says otherwise.

    Why: A profile, status or action type is a claim, and the schema names what must come with it.
    Fix: Supply what the message asks for, or withdraw the claim that calls for it.
    """
    for violation in _reported(doc):
        if violation.because:
            yield Hit(
                violation.pointer, f"{_in_words(violation)} {violation.because}", cause=violation.because
            )


def _reported(doc: Document) -> list[Violation]:
    """All but the violation that `prompt-pack-version` reports."""
    return [
        each
        for each in violations(doc)
        if each.pointer not in (VERSION, "/chain_meta") or each.keyword not in ("required", "type", "const")
    ]


def _subject(pointer: str) -> str:
    """`/threats/3/action/type` as `threats[].action.type`."""
    return path_of(pointer).replace("/*", "[]").replace("/", ".")[1:] or "The document"


def _in_words(violation: Violation) -> str:
    subject, value, limit = (
        _subject(violation.pointer),
        violation.value,
        violation.schema.get(violation.keyword),
    )
    match violation.keyword:
        case "required":
            return f"{subject} is missing."
        case "pattern":
            return f"{subject} is {_shown(value)}. {violation.schema['description']}"
        case "minLength" | "minItems" if limit == 1:
            return f"{subject} is empty."
        case "minLength" | "minItems":
            size = plural(len(value), "character" if type(value) is str else "item")
            return f"{subject} has {size}; it needs at least {limit}."
        case "maxItems":
            return f"{subject} has {plural(len(value), 'item')}; it may have {limit}."
        case "uniqueItems":
            return f"{subject} lists an item twice."
        case "type" | "enum" | "const" | "minimum" | "maximum":
            return f"{subject} is {_shown(value)}; it must be {_allowed(violation.keyword, limit)}."
    return f"{subject} does not fit the schema ({violation.keyword})."


def _allowed(keyword: str, limit: Any) -> str:
    match keyword:
        case "type":
            return " or ".join(_TYPES[name] for name in ([limit] if type(limit) is str else limit))
        case "enum":
            return "one of " + ", ".join(choice or "null" for choice in limit)
        case "const":
            return _shown(limit)
    return f"at {'least' if keyword == 'minimum' else 'most'} {limit}"


def _shown(value: Any) -> str:
    if type(value) is str:
        return quote(value)
    if type(value) in (dict, list):
        return "an object" if type(value) is dict else "a list"
    if (type(value) is float and math.isinf(value)) or (type(value) is int and value.bit_length() > 128):
        return "a number out of range"
    return snippet(json.dumps(value))


def _near_choice(violation: Violation) -> str:
    if violation.keyword != "enum" or type(violation.value) is not str:
        return ""
    choices = {choice.lower(): choice for choice in violation.schema["enum"] if choice}
    near = nearest(snippet(violation.value).lower(), list(choices))
    return f"Did you mean {quote(choices[near[0]])}?" if near else ""
