"""Reading a gate, and refusing one that does not say what its author meant."""

import re
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from tmgrade.core.errors import TmgradeError, UnreadableDocumentError
from tmgrade.core.jsonio.reading import read_json
from tmgrade.core.text.encoding import decode
from tmgrade.core.text.phrasing import did_you_mean, quote, snippet
from tmgrade.grading.metrics.registry import CONTENT_METRICS, DEFINITIONS, RUN_METRICS
from tmgrade.reports.comparison import Mismatch
from tmgrade.reports.gate import Gate, Requirement
from tmgrade.reports.judges import figure_name
from tmgrade.runs.decisions.experts import EXPERT_MEASURES
from tmgrade.runs.decisions.figures import AMOUNTS, split_name

_CHOICES = {"require": get_args(Requirement), "allow": get_args(Mismatch)}
_MOST_FAULTS = 10
# No TOML document starts with a brace.
_JSON = re.compile(r"\s*\{")


class InvalidGateError(TmgradeError):
    code = "invalid-gate"


def parse_gate(written: object) -> Gate:
    """A gate from a `Gate` or its JSON form, or `InvalidGateError` with every fault."""
    gate = _checked(written)
    if not (gate.min or gate.max or gate.max_drop or gate.not_worse or gate.require):
        raise InvalidGateError(
            "The gate is empty, so it cannot fail. Give it min, max, max_drop, not_worse or require."
        )
    return gate


def read_gate(path: Path) -> Gate:
    """The gate in a TOML or JSON file. It may be only part of one: options can add to it."""
    try:
        text = decode(path.read_bytes())
        gate = _checked(read_json(text.encode()) if _JSON.match(text) else tomllib.loads(text))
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
    if faults := [*_faults(gate)]:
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


def _faults(gate: Gate) -> Iterator[str]:
    for kind, limits in {"min": gate.min, "max": gate.max, "max_drop": gate.max_drop}.items():
        for name, limit in limits.items():
            if fault := _name_fault(kind, name) or _limit_fault(kind, name, limit):
                yield fault
    yield from filter(None, (_name_fault("not_worse", name) for name in gate.not_worse))


def _kinds_for(name: str) -> tuple[str, ...]:
    """The keys of a gate that take a name."""
    if name in EXPERT_MEASURES:
        return ("min",) if EXPERT_MEASURES[name].higher_is_better else ("max",)
    if name in AMOUNTS:
        return ("max",)
    if not (metric := DEFINITIONS.get(split_name(name)[0])):
        return ()
    return ("min", "max", "max_drop", "not_worse") if metric.higher_is_better else ("max", "not_worse")


def _name_fault(kind: str, name: str) -> str | None:
    if not (kinds := _kinds_for(name)):
        metric, _, judge = name.partition("@")
        if judge and _kinds_for(metric):
            return f"{metric} is the same whoever judges. Write it without {quote('@' + judge)}."
        judged = (figure_name(each, judge) for each in CONTENT_METRICS if judge)
        names = (*RUN_METRICS, *judged, *EXPERT_MEASURES, *AMOUNTS)
        return _unknown(name, f"metric that {kind} takes", [it for it in names if kind in _kinds_for(it)])
    if kind in kinds:
        return None
    better = "Higher" if kinds[0] == "min" else "Lower"
    return f"{better} is better for {name}, and it goes under {kinds[0]}, not {kind}."


def _limit_fault(kind: str, name: str, limit: float) -> str | None:
    low, high = EXPERT_MEASURES[name].scale if name in EXPERT_MEASURES else (0, 1)
    if name not in AMOUNTS and (limit < low if kind == "min" else limit > high):
        return f"{kind} {snippet(name)} of {limit:g} cannot fail: it runs from {low} to {high}."
    return None


def _unknown(name: str, what: str, known: Collection[str]) -> str:
    hint = did_you_mean(name, list(known)) or f" The choices are {', '.join(known)}."
    return f"{quote(name)} is no {what}.{hint}"


def _refusal(faults: list[str]) -> InvalidGateError:
    return InvalidGateError(" ".join(faults[:_MOST_FAULTS]))
