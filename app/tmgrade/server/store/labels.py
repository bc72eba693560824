"""A run's metadata as rows that a query string can find."""

import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

_NUMBER = re.compile(r"-?[0-9]{1,40}(\.[0-9]{1,40})?([eE][+-]?[0-9]{1,3})?")
# PostgreSQL cannot index a longer key.
_LONGEST_KEY = 2000


def label_rows(run_seq: int, metadata: Mapping[str, Any]) -> list[dict[str, Any]]:
    """One row for each key, a nested one as `model.name`. A key that has a dot of its own wins."""
    labels = {json.dumps(key): _label(value) for key, value in (*_nested(metadata, ""), *metadata.items())}
    return [
        {"run_seq": run_seq, "key_json": key, "value_json": value}
        for key, value in labels.items()
        if len(key) <= _LONGEST_KEY
    ]


def labels_for(asked: str) -> list[str]:
    """The labels that a query's value finds: that text, and any number that equals it."""
    return [json.dumps(asked), *([_number(asked)] if _NUMBER.fullmatch(asked) else [])]


def _nested(metadata: Mapping[str, Any], above: str) -> Iterator[tuple[str, Any]]:
    for key, value in metadata.items():
        yield above + key, value
        if isinstance(value, dict):
            yield from _nested(value, f"{above}{key}.")


def _label(value: Any) -> str:
    if type(value) in (int, float):
        return _number(repr(value))
    return json.dumps(value if isinstance(value, str) else json.dumps(value))


def _number(text: str) -> str:
    return "{}/{}".format(*Decimal(text).as_integer_ratio())
