"""What a run expects."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from tmgrade.core.errors import TmgradeError
from tmgrade.core.limits import MOST_TRIALS
from tmgrade.core.text.phrasing import listing, plural, quote
from tmgrade.core.vocabulary import DIAGRAM_FORMATS, FORMATS, RUBRICS, Format, Rubric
from tmgrade.gold import Gold
from tmgrade.gold.loading import GoldSet, find_gold, in_suite
from tmgrade.grading.matching.known.absent import TURNED_OFF
from tmgrade.grading.method import choose_rubric
from tmgrade.grading.metrics.registry import RUN_METRICS
from tmgrade.grading.score import Score
from tmgrade.reports.judges import MATCHER
from tmgrade.review.model import Subject


class Slot(NamedTuple):
    system_id: str
    format: Format
    trial: int = 1

    def __str__(self) -> str:
        return f"{self.system_id}/{self.format}" + (f".{self.trial}" if self.trial > 1 else "")


@dataclass(frozen=True)
class Plan:
    """The slots of a run, systems by formats by trials, and what it measures in them."""

    gold: GoldSet
    formats: tuple[Format, ...] = DIAGRAM_FORMATS
    trials: int = 1
    rubric: Rubric = "full"
    # The identity of its matcher, and the metrics that existed when it was graded.
    matcher: str = TURNED_OFF.identity
    metrics: frozenset[str] = frozenset(RUN_METRICS)
    # Whose verdicts give its figures about content.
    judge: str = MATCHER
    # The columns or keys that hold a threat's parts, where the user has named them.
    fields: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.gold) * len(self.formats) * self.trials

    def __iter__(self) -> Iterator[Slot]:
        return map(Slot._make, product(sorted(self.gold), self.formats, range(1, self.trials + 1)))

    def __contains__(self, slot: Slot) -> bool:
        return slot.system_id in self.gold and slot.format in self.formats and 1 <= slot.trial <= self.trials


def make_plan(
    gold: GoldSet,
    systems: Sequence[str] | None = None,
    formats: Sequence[str] | None = None,
    trials: int = 1,
    *,
    suite: str | None = None,
    rubric: str | None = None,
    matcher: str = TURNED_OFF.identity,
) -> Plan:
    """A checked plan. By default it has the default suite, in its rubric's usual formats."""
    chosen = choose_systems(gold, systems, suite)
    applying = choose_rubric(rubric, chosen.values())
    return Plan(chosen, choose_formats(formats, applying), check_trials(trials), applying, matcher)


def asks_less(old: Plan, new: Plan) -> str:
    """What `old` asks and `new` does not, in words; empty if nothing."""
    systems = sorted(old.gold.keys() - new.gold.keys())
    formats = [each for each in old.formats if each not in new.formats]
    dropped = {
        f"{plural(len(systems), 'system')} ({listing(systems)})": bool(systems),
        f"{plural(len(formats), 'format')} ({listing(formats)})": bool(formats),
        plural(old.trials - new.trials, "trial"): new.trials < old.trials,
        f"the rubric {old.rubric}": RUBRICS.index(new.rubric) > RUBRICS.index(old.rubric),
        "the matcher": new.matcher == TURNED_OFF.identity != old.matcher,
    }
    return "; ".join(words for words, holds in dropped.items() if holds)


def choose_systems(gold: GoldSet, systems: Sequence[str] | None, suite: str | None) -> GoldSet:
    if systems is None:
        chosen = in_suite(gold, suite)
    else:
        chosen = {name: find_gold(in_suite(gold, suite) if suite else gold, name) for name in systems}
    if not chosen:
        raise TmgradeError("A run needs at least one gold system.")
    return chosen


def choose_formats(formats: Sequence[str] | None, rubric: Rubric = "full") -> tuple[Format, ...]:
    if formats is None:
        return DIAGRAM_FORMATS if rubric == "full" else ("text",)
    if not formats or not set(formats).issubset(FORMATS):
        raise TmgradeError(
            f"Formats are one or more of {', '.join(FORMATS)}, not {quote(', '.join(formats))}."
        )
    return tuple(each for each in FORMATS if each in formats)


def check_trials(trials: int) -> int:
    if not 1 <= trials <= MOST_TRIALS:
        raise TmgradeError(f"A run has 1 to {MOST_TRIALS:,} trials, not {trials}.")
    return trials


def subject_of(slot: Slot, score: Score, gold: Gold, prediction_id: str | None = None) -> Subject:
    readable = score.status == "graded"
    return Subject(
        slot.system_id,
        slot.format,
        score.threats,
        readable,
        gold.expects_zero_threats,
        prediction_id,
        slot.trial,
    )
