"""Running totals for one system of a run, so that a report never has to read its predictions."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, groupby
from math import sqrt
from typing import NamedTuple, Self

from tmgrade.core.stats.trials import STEPS
from tmgrade.core.vocabulary import FORMATS
from tmgrade.grading.rules.content import copied_known_threat
from tmgrade.grading.score import Score
from tmgrade.runs.plan import Slot

# Values are summed as integers, so totals are exact in any order and a replaced revision leaves no trace.
_ONE = 10**15
PAIRS = "pairs"
USAGE = "usage"
WASTED = "wasted"
_WHOLE = "whole"

Key = tuple[str, ...]


class Filled(NamedTuple):
    """The latest revision of a slot."""

    score: Score
    revision: int = 1


class Tally:
    """The counts and sums of one system's current predictions, by key.

    Trials are added whole, since a trial's formats are compared with each other. A `part` is a format,
    `PAIRS` for the pairs of formats, `USAGE` for what all answers cost, or `WASTED` for what the unreadable
    ones cost.
    """

    def __init__(self, counts: Iterable[tuple[Key, int]] = ()) -> None:
        self._counts = Counter(dict(counts))

    def add(self, trial: Mapping[str, Filled], sign: int = 1) -> None:
        """Count one trial, given by format. A sign of -1 takes it out again."""
        self.update(contributions(trial), sign)

    def update(self, amounts: Iterable[tuple[Key, int]], sign: int = 1) -> None:
        for key, amount in amounts:
            self._counts[key] += sign * amount

    def add_repeats(self, slots: int) -> None:
        """Count slots that hold the same bytes as another trial of their format does."""
        self._counts["warning", "same-trial"] += slots

    def count(self, *key: str) -> int:
        return self._counts.get(key, 0)

    def in_all_formats(self, key: str) -> int:
        return sum(self._counts[key, part] for part in FORMATS)

    def total(self, part: str, metric: str) -> float:
        return self.count("sum", part, metric) / _ONE

    def deviation(self, parts: Sequence[str], metric: str, trials: int) -> float | None:
        """The standard deviation, between trials, of a trial's total over one format or all its parts.

        What is absent adds 0. None with one trial, or if a slot was counted before squares were kept.
        """
        if trials < 2 or self._counts["squared",] != self._received():
            return None
        total = sum(self._counts["sum", part, metric] for part in parts)
        squares = self._counts["square", parts[0] if len(parts) == 1 else _WHOLE, metric]
        return sqrt((trials * squares - total**2) / (trials * (trials - 1))) / _ONE

    def trial_totals(self) -> dict[str, Counter[int]] | None:
        """For each metric, how many trials had each total in steps. None if graded before these were kept."""
        if self.count("stepped") != self._received():
            return None
        totals: dict[str, Counter[int]] = defaultdict(Counter)
        for (metric, steps), trials in self.under("trial").items():
            totals[metric][int(steps)] = trials
        return totals

    @property
    def failed_calls(self) -> int | None:
        """How many slots hold a failed call. None if any was graded before that was recorded."""
        failed, own = self.count("failure", "call"), self.count("failure", "model")
        return failed if failed + own == self.in_all_formats("unreadable") else None

    @property
    def counts_threats(self) -> bool:
        """False for answers that were graded before the number and order of their threats were kept."""
        return self.count("answers") == self.in_all_formats("graded")

    def _received(self) -> int:
        return self.in_all_formats("graded") + self.in_all_formats("unreadable")

    def under(self, heading: str) -> dict[Key, int]:
        """Every count whose key starts with `heading`, by the rest of its key."""
        return dict(sorted((key[1:], n) for key, n in self._counts.items() if key[0] == heading and n))

    def pack(self) -> bytes:
        return json.dumps([item for item in self._counts.items() if item[1]], separators=(",", ":")).encode()

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls((tuple(key), count) for key, count in json.loads(packed))


def tally_slots(systems: Iterable[str], filled: Iterable[tuple[Slot, Filled]]) -> dict[str, Tally]:
    """A tally for each system, from slots that come with each trial's formats together."""
    tallies = {system_id: Tally() for system_id in systems}
    seen: set[tuple[str, str, str]] = set()
    for (system_id, _), slots in groupby(filled, key=lambda item: trial_of(item[0])):
        trial: dict[str, Filled] = {slot.format: each for slot, each in slots}
        tallies[system_id].add(trial)
        answers = {
            (system_id, part, it.document_sha256) for part, (it, _) in trial.items() if it.status == "graded"
        }
        tallies[system_id].add_repeats(len(answers & seen))
        seen |= answers
    return tallies


def trial_of(slot: Slot) -> tuple[str, int]:
    return slot.system_id, slot.trial


def jaccard(first: Iterable[str], second: Iterable[str]) -> float:
    """The Jaccard index of two sets. Two empty ones give 0: agreeing on nothing is not agreement."""
    a, b = set(first), set(second)
    return len(a & b) / len(a | b) if a or b else 0.0


def contributions(trial: Mapping[str, Filled]) -> Iterator[tuple[Key, int]]:
    """What one trial adds to a tally: its counts and sums, their squares, and its total in steps."""
    sums: Counter[Key] = Counter()
    for key, amount in _counts_and_sums(trial):
        yield key, amount
        if key[0] == "sum" and key[1] not in (USAGE, WASTED):
            sums[key[1:]] += amount
            if key[1] != PAIRS:
                sums[_WHOLE, key[2]] += amount
    yield ("squared",), len(trial)
    yield ("stepped",), len(trial)
    for (part, metric), amount in sums.items():
        yield ("square", part, metric), amount**2
        if amount and part in (_WHOLE, PAIRS):
            yield ("trial", metric, str(round(amount * STEPS / _ONE))), 1


def _counts_and_sums(trial: Mapping[str, Filled]) -> Iterator[tuple[Key, int]]:
    for part, (score, revision) in trial.items():
        yield (score.status, part), 1
        yield ("valid", part), score.valid
        yield ("revised", part), revision > 1
        yield from _values(USAGE, score.usage)
        if score.status == "unreadable" and score.failed_call is not None:
            yield ("failure", "call" if score.failed_call else "model"), 1
            yield from _values(WASTED, score.usage)
        for rule, severity in score.failed_rules.items():
            yield ("rule", rule, severity), 1
        if score.status == "graded":
            yield from _values(part, score.values)
            yield ("warning", "gold-echo"), score.echoes_gold
            yield ("warning", "no-threats"), not score.threats
            yield ("warning", "copied"), copied_known_threat.id in score.failed_rules
            yield from _content(part, score)
            for expectation in score.unmet:
                yield ("unmet", expectation), 1

    for (first, _), (second, _) in combinations(trial.values(), 2):
        if first.status == second.status == "graded":
            yield ("graded", PAIRS), 1
            yield ("warning", "same-bytes"), first.document_sha256 == second.document_sha256
            both = first.id_sets.keys() & second.id_sets.keys()
            yield from _values(
                PAIRS, {name: jaccard(first.id_sets[name], second.id_sets[name]) for name in both}
            )
        else:
            yield ("unreadable", PAIRS), 1


def _content(part: str, score: Score) -> Iterator[tuple[Key, int]]:
    for known_id in score.found or ():
        yield ("found", known_id), 1
    for known_id in score.unjudged:
        yield ("unjudged", known_id), 1
    yield ("unsure",), score.unsure
    yield ("empty", part), score.is_empty
    yield ("answers",), 1
    yield ("threats",), len(score.threats)


def _values(part: str, values: Mapping[str, float | None]) -> Iterator[tuple[Key, int]]:
    for metric, value in values.items():
        if value is not None:
            yield ("scored", part, metric), 1
            yield ("sum", part, metric), round(value * _ONE)
