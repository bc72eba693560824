"""Checking JSON against our schemas, and saying why it does not fit."""

from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import jsonschema_rs
from pydantic import TypeAdapter, ValidationError

from tmgrade.core import bundled
from tmgrade.core.errors import TmgradeError, UnreadableDocumentError
from tmgrade.core.jsonio.reading import read_json
from tmgrade.core.text.phrasing import snippet

T = TypeVar("T")

_MOST_FAULTS = 50


class Fault(NamedTuple):
    pointer: str
    message: str


def read_file(path: Path, refusal: type[TmgradeError] = TmgradeError) -> Any:
    """The JSON in a file, or a `refusal` that names the file."""
    try:
        return read_json(path.read_bytes())
    except OSError as error:
        raise refusal(f"{path}: {error.strerror}.") from None
    except UnreadableDocumentError as error:
        raise refusal(f"{path}: {error.detail}", **error.extra) from None


def read_shaped(path: Path, shape: type[T]) -> T:
    """The JSON in a file as a Pydantic shape, or a refusal that names the file and the place."""
    try:
        return TypeAdapter(shape).validate_python(read_file(path))
    except ValidationError as error:
        first = error.errors()[0]
        raise TmgradeError(f"{path}:/{'/'.join(map(str, first['loc']))} {first['msg']}.") from None


def refuse(refusal: type[TmgradeError], file: object, faults: list[Fault]) -> None:
    """Raise if there are faults, with one `file:pointer message` line for each."""
    if shown := faults[:_MOST_FAULTS]:
        lines = (f"{file}:{fault.pointer or '/'} {fault.message}" for fault in shown)
        raise refusal("\n".join(lines), errors=[{"file": str(file), **fault._asdict()} for fault in shown])


def schema_faults(name: str, value: Any) -> list[Fault]:
    return [] if _fast_validator(name).is_valid(value) else explain(bundled.schema(name), value)


def explain(schema: dict[str, Any], value: Any, most: int = _MOST_FAULTS) -> list[Fault]:
    """Why a schema refuses a value. Never empty, so a refusal stands even if the libraries disagree."""
    # jsonschema explains better but is slow to import, so sound files never load it.
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match
    from referencing import Registry

    errors = Draft202012Validator(schema, registry=Registry()).iter_errors(value)
    faults = [
        Fault("".join(f"/{step}" for step in error.absolute_path), _in_words(error))
        for error in (best_match([each]) for each in islice(errors, most))
    ]
    return faults or [Fault("", "The schema refuses this value.")]


@cache
def _fast_validator(name: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(bundled.schema(name), offline=True)


def _in_words(error: Any) -> str:
    if error.validator in ("anyOf", "pattern") and "description" in error.schema:
        return str(error.schema["description"])
    whole = repr(error.instance)
    return snippet(error.message.replace(whole, snippet(whole, 60)), 240) + "."
