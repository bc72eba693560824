"""Running totals for one system of a run, so that a report never has to read its predictions."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, groupby
from typing import NamedTuple

from tmgrade.runs.plan import JACCARDS, Score, Slot

# Values are summed as integers, so totals are exact in any order and a replaced revision leaves no trace.
_ONE = 10**15
PAIRS = "pairs"

Key = tuple[str, ...]


class Filled(NamedTuple):
    """The latest revision of a slot."""

    score: Score
    revision: int = 1


class Tally:
    """Sums over whole trials: a trial's formats are compared with each other, so they count together.

    A `part` is a format, or `PAIRS` for the pairs of formats.
    """

    def __init__(self, counts: Iterable[tuple[Key, int]] = ()) -> None:
        self._counts = Counter(dict(counts))

    def add(self, trial: Mapping[str, Filled], sign: int = 1) -> None:
        """Count one trial, given by format. A sign of -1 takes it out again."""
        for key, amount in _contributions(trial):
            self._counts[key] += sign * amount

    def count(self, *key: str) -> int:
        return self._counts[key]

    def total(self, part: str, metric: str) -> float:
        return self._counts["sum", part, metric] / _ONE

    def under(self, heading: str) -> dict[Key, int]:
        """Every count whose key starts with `heading`, by the rest of its key."""
        return dict(sorted((key[1:], n) for key, n in self._counts.items() if key[0] == heading and n))

    def pack(self) -> bytes:
        return json.dumps([item for item in self._counts.items() if item[1]], separators=(",", ":")).encode()

    @classmethod
    def unpack(cls, packed: bytes) -> "Tally":
        return cls((tuple(key), count) for key, count in json.loads(packed))


def tally_slots(systems: Iterable[str], filled: Iterable[tuple[Slot, Filled]]) -> dict[str, Tally]:
    """A tally for each system, from slots that come with each trial's formats together."""
    tallies = {system_id: Tally() for system_id in systems}
    for (system_id, _), trial in groupby(filled, key=lambda item: trial_of(item[0])):
        tallies[system_id].add({slot.format: each for slot, each in trial})
    return tallies


def trial_of(slot: Slot) -> tuple[str, int]:
    return slot.system_id, slot.trial


def jaccard(first: Iterable[str], second: Iterable[str]) -> float:
    """Two empty sets are 0: agreeing on nothing is not agreement."""
    a, b = set(first), set(second)
    return len(a & b) / len(a | b) if a or b else 0.0


def _contributions(trial: Mapping[str, Filled]) -> Iterator[tuple[Key, int]]:
    for part, (score, revision) in trial.items():
        yield (score.status, part), 1
        yield ("valid", part), score.valid
        yield ("revised", part), revision > 1
        for rule, severity in score.failed_rules.items():
            yield ("rule", rule, severity), 1
        if score.status == "graded":
            yield from _values(part, score.values)
            yield ("warning", "gold-echo"), score.echoes_gold
            yield ("warning", "no-threats"), not score.threats
            for expectation in score.unmet:
                yield ("unmet", expectation), 1

    for (first, _), (second, _) in combinations(trial.values(), 2):
        if first.status == second.status == "graded":
            yield ("graded", PAIRS), 1
            yield ("warning", "same-bytes"), first.document_sha256 == second.document_sha256
            yield from _values(
                PAIRS, {name: jaccard(first.id_sets[name], second.id_sets[name]) for name in JACCARDS}
            )
        else:
            yield ("unreadable", PAIRS), 1


def _values(part: str, values: Mapping[str, float | None]) -> Iterator[tuple[Key, int]]:
    for metric, value in values.items():
        if value is not None:
            yield ("scored", part, metric), 1
            yield ("sum", part, metric), round(value * _ONE)
