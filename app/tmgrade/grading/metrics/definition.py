"""What a metric declares. Reports, CSV, gates, comparisons, pages and the manual derive from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Generic, Literal, NotRequired, TypedDict, TypeVar, Unpack

from tmgrade.core.vocabulary import RUBRICS, Rubric
from tmgrade.grading.matching.known.absent import NoMatcher
from tmgrade.grading.metrics.case import Case
from tmgrade.grading.metrics.judged import Judged
from tmgrade.reports.judges import MATCHER
from tmgrade.reports.prediction import Metric

T = TypeVar("T")

# Where a metric first has a value: on a prediction, between the formats of a trial, or on a run.
Level = Literal["prediction", "formats", "run"]
# A test of a case, whose docstring is the reason that a report gives.
NullWhen = Callable[[Case], bool]

_MOST_NAMED = 200


@dataclass(frozen=True)
class Definition(Generic[T]):
    """The docstring of `measure` says what it means: a few words for the pages, then the manual's detail."""

    name: str
    level: Level
    measure: Callable[[Case], T]
    title: str
    # The least rubric that measures it.
    rubric: Rubric
    null_when: Sequence[NullWhen] = ()
    higher_is_better: bool = True
    needs_gold: bool = True
    # Whether it is about what the threats say, and so rests on the matcher or another judge.
    is_content: bool = False

    @property
    def meaning(self) -> str:
        return (self.measure.__doc__ or "").partition("\n")[0].removesuffix(".")

    @property
    def detail(self) -> str:
        return " ".join((self.measure.__doc__ or "").partition("\n")[2].split())

    @cached_property
    def _rubrics(self) -> Sequence[Rubric]:
        return RUBRICS[: RUBRICS.index(self.rubric) + 1]

    def is_in(self, rubric: Rubric) -> bool:
        return rubric in self._rubrics

    def why_null(self, case: Case) -> str | None:
        if case.rubric not in self._rubrics:
            return f"The rubric {case.rubric} does not measure this."
        if case.against is None:
            return "There is no gold to score against." if self.needs_gold else None
        for test in self.null_when:
            if test(case):
                return test.__doc__
        needs_matcher = self.is_content and (case.judge == MATCHER or self.name not in JUDGED)
        return case.matcher.reason if needs_matcher and isinstance(case.matcher, NoMatcher) else None


class Declared(TypedDict):
    title: str
    rubric: Rubric
    null_when: NotRequired[Sequence[NullWhen]]
    higher_is_better: NotRequired[bool]
    needs_gold: NotRequired[bool]
    is_content: NotRequired[bool]


# Filled as the families are imported. Read them through `metrics.registry`.
VALUES: dict[str, Definition[Metric]] = {}
AGREEMENTS: dict[str, Definition[set[str]]] = {}
JUDGED: dict[str, Callable[[Judged], Metric]] = {}


def metric(
    name: str, *, level: Literal["prediction", "run"] = "prediction", **declared: Unpack[Declared]
) -> Callable[[Callable[[Case], Metric]], Definition[Metric]]:
    """Declare a metric with a value for each prediction. At the level `run`, only its mean is shown."""
    return lambda measure: VALUES.setdefault(name, Definition(name, level, measure, **declared))


def judged_metric(
    name: str, *, title: str, null_when: Sequence[NullWhen]
) -> Callable[[Callable[[Judged], Metric]], Definition[Metric]]:
    """Declare a metric that is a function of one judge's verdicts, the matcher's or any other's."""

    def declare(measure: Callable[[Judged], Metric]) -> Definition[Metric]:
        JUDGED[name] = measure
        of_case = wraps(measure)(lambda case: measure(case.judged))
        return metric(name, title=title, rubric="threats", null_when=null_when, is_content=True)(of_case)

    return declare


def agreement(
    name: str, **declared: Unpack[Declared]
) -> Callable[[Callable[[Case], set[str]]], Definition[set[str]]]:
    """Declare the Jaccard index, between the formats of a trial, of a set that each prediction gives."""
    return lambda measure: AGREEMENTS.setdefault(name, Definition(name, "formats", measure, **declared))


def no_known_threats(case: Case) -> bool:
    """The gold has no known threats."""
    return not case.gold.known_threats


def no_inventory(case: Case) -> bool:
    """The gold has no inventory."""
    return not case.gold.has_inventory


def zero_threats_expected(case: Case) -> bool:
    """The contract expects zero threats."""
    return case.gold.expects_zero_threats


def fraction(numerator: int, denominator: int, missing: list[str]) -> Metric:
    if len(missing) > _MOST_NAMED:
        missing = [*missing[:_MOST_NAMED], f"and {len(missing) - _MOST_NAMED:,} more"]
    return Metric(
        value=numerator / denominator, numerator=numerator, denominator=denominator, missing=missing
    )


def all_but(missing: list[str], total: int) -> Metric:
    return fraction(total - len(missing), total, missing)


def share_of_threats(faulted: list[str], threats: int) -> Metric:
    """Saying nothing earns nothing."""
    if not threats:
        return Metric(value=0.0, numerator=0, denominator=0, missing=["The document has no threats."])
    return all_but(faulted, threats)
