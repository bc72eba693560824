"""Reading a gate, and refusing one that does not say what its author meant."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from tmgrade.document import read_json
from tmgrade.errors import TmgradeError, UnreadableDocumentError
from tmgrade.reports.base import Figure
from tmgrade.reports.comparison import Mismatch
from tmgrade.reports.gate import Gate, Requirement
from tmgrade.reports.run import RunReport
from tmgrade.runs.aggregation import RUN_METRICS
from tmgrade.text.encoding import decode, to_utf8
from tmgrade.text.phrasing import did_you_mean, quote

# Lower is better for these, so a gate can only give them a ceiling.
REVIEW_FIGURES: dict[str, Callable[[RunReport], Figure]] = {
    "false_positive_rate": attrgetter("sme.false_positive_rate"),
    "hamming_loss_stride": attrgetter("sme.hamming_loss.stride"),
    "hamming_loss_cia": attrgetter("sme.hamming_loss.cia"),
}
_CHOICES = {"require": get_args(Requirement), "allow": get_args(Mismatch)}
_MOST_FAULTS = 10
# No TOML document starts with a brace.
_JSON = re.compile(rb"\s*\{")


class InvalidGateError(TmgradeError):
    code = "invalid-gate"


def parse_gate(written: object) -> Gate:
    """A gate from a `Gate` or its JSON form, or `InvalidGateError` with every fault."""
    gate = _checked(written)
    if not (gate.min or gate.max or gate.max_drop or gate.require):
        raise InvalidGateError("The gate is empty, so it cannot fail. Give it min, max, max_drop or require.")
    return gate


def read_gate(path: Path) -> Gate:
    """The gate in a TOML or JSON file. It may be only part of one: options can add to it."""
    try:
        data = to_utf8(path.read_bytes())
        gate = _checked(read_json(data) if _JSON.match(data) else tomllib.loads(decode(data)))
    except OSError as error:
        raise InvalidGateError(f"{path}: {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidGateError(f"{path}: The gate is neither a JSON object nor TOML: {error}.") from None
    except (InvalidGateError, UnreadableDocumentError) as error:
        raise InvalidGateError(f"{path}: {error.detail}", **error.extra) from None
    if not gate.model_fields_set:
        raise InvalidGateError(f"{path}: The gate is empty.")
    return gate


def _checked(written: object) -> Gate:
    try:
        gate = Gate.model_validate(written)
    except ValidationError as error:
        raise _refusal([_in_words(each) for each in error.errors()]) from None
    if faults := [*_limit_faults(gate)]:
        raise _refusal(faults)
    return gate


def _in_words(error: Any) -> str:
    place = error["loc"]
    if not place:
        return 'A gate is an object, such as {"min": {"valid_rate": 1}}.'
    if error["type"] == "extra_forbidden":
        return _unknown(str(place[0]), "key of a gate", Gate.model_fields)
    if error["type"] == "literal_error":
        return _unknown(str(error["input"]), f"name that {place[0]} takes", _CHOICES[place[0]])
    return f"{quote('.'.join(map(str, place)))}: {error['msg']}."


def _limit_faults(gate: Gate) -> Iterator[str]:
    for kind, limits in {"min": gate.min, "max": gate.max, "max_drop": gate.max_drop}.items():
        known = [*RUN_METRICS, *(REVIEW_FIGURES if kind == "max" else ())]
        for name, limit in limits.items():
            if name in REVIEW_FIGURES and kind != "max":
                yield f"Lower is better for {name}, so it goes under max, not {kind}."
            elif name not in known:
                yield _unknown(name, f"metric that {kind} takes", known)
            elif limit < 0 if kind == "min" else limit > 1:
                yield f"{kind} {name} of {limit:g} cannot fail: metrics run from 0 to 1."


def _unknown(name: str, what: str, known: Collection[str]) -> str:
    hint = did_you_mean(name, list(known)) or f" The choices are {', '.join(known)}."
    return f"{quote(name)} is no {what}.{hint}"


def _refusal(faults: list[str]) -> InvalidGateError:
    return InvalidGateError(" ".join(faults[:_MOST_FAULTS]))
