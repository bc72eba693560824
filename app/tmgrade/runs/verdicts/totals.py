"""Running totals of one system's verdicts, so that a report never has to read them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from tmgrade.gold import Gold
from tmgrade.gold.loading import GoldSet
from tmgrade.grading.metrics.registry import JUDGED_METRICS
from tmgrade.grading.rejudging import score_by
from tmgrade.grading.score import Score
from tmgrade.reports.judges import MATCHER, JudgeVerdicts
from tmgrade.runs.plan import Slot
from tmgrade.runs.tally import Filled, Key, Tally, contributions, trial_of

# Keys start with a judge's name, or with one of these, which no judge can have.
_SPLIT, _WRITER = "/", "*"


class JudgedSlot(NamedTuple):
    """A current prediction, with the verdicts that count on it."""

    slot: Slot
    score: Score
    judges: Sequence[JudgeVerdicts]

    def votes(self, known_id: str) -> dict[str, bool]:
        """By judge, the matcher too, whether a known threat was found."""
        score, votes = self.score, {}
        if score.found is not None and known_id not in score.unjudged:
            votes[MATCHER] = known_id in score.found
        given = ((each.judge, it) for each in self.judges for it in each.verdicts if it.known_id == known_id)
        return votes | {judge: verdict.threat_id is not None for judge, verdict in given}


class Split(NamedTuple):
    """In how many slots some model judges found a known threat, and others missed it."""

    known_id: str
    found_by: list[str]
    missed_by: list[str]
    slots: int


class VerdictTally(Tally):
    """One system's totals for each judge but the matcher, and counts of where judges differ."""

    def add_judged(self, trial: Iterable[JudgedSlot], gold: Gold, sign: int = 1) -> None:
        """Count the slots of one trial. A sign of -1 takes them out again."""
        self.update(_amounts([each for each in trial if each.judges], gold), sign)

    def of(self, judge: str) -> Tally:
        return Tally(self.under(judge).items())

    @property
    def splits(self) -> list[Split]:
        return [
            Split(id, json.loads(found), json.loads(missed), n)
            for (id, found, missed), n in self.under(_SPLIT).items()
        ]

    @property
    def writers(self) -> list[str]:
        """The tokens that stored the verdicts."""
        return [name for (name,) in self.under(_WRITER)]


def tally_verdicts(gold: GoldSet, slots: Iterable[JudgedSlot]) -> dict[str, VerdictTally]:
    """A tally for each system that has verdicts, from slots that come with each trial's formats together."""
    tallies: dict[str, VerdictTally] = defaultdict(VerdictTally)
    for (system_id, _), trial in groupby(slots, key=lambda each: trial_of(each.slot)):
        tallies[system_id].add_judged(trial, gold[system_id])
    return dict(tallies)


def _amounts(trial: Sequence[JudgedSlot], gold: Gold) -> Iterator[tuple[Key, int]]:
    known = {each.id for each in gold.known_threats}
    trials: dict[str, dict[str, Filled]] = defaultdict(dict)
    for judged in trial:
        for given in judged.judges:
            yield (given.judge, "cells"), sum(each.known_id in known for each in given.verdicts)
            yield from (((_WRITER, name), 1) for name in given.written_by)
            if not judged.score.is_empty:
                trials[given.judge][judged.slot.format] = Filled(_content(given, judged.score, gold))
        yield from _splits(judged, known)
    for judge, filled in trials.items():
        yield from (((judge, *key), amount) for key, amount in contributions(filled))


def _content(given: JudgeVerdicts, score: Score, gold: Gold) -> Score:
    """The judge's score, without what the system's own tally already holds."""
    own = score_by(given, score, gold)
    values = {name: own.values.get(name) for name in JUDGED_METRICS}
    return own.model_copy(
        update={"values": values, "failed_rules": {}, "unmet": [], "id_sets": {}, "usage": {}}
    )


def _splits(judged: JudgedSlot, known: Iterable[str]) -> Iterator[tuple[Key, int]]:
    models = judged._replace(judges=[each for each in judged.judges if each.kind == "model"])
    for known_id in known:
        votes = models.votes(known_id)
        sides = [sorted(judge for judge in votes if votes[judge] is side) for side in (True, False)]
        if all(sides):
            yield (_SPLIT, known_id, *map(json.dumps, sides)), 1
