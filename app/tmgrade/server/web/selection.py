"""Which runs and figures a page shows. All of it is in the address, so a view can be shared."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import QueryParams

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import did_you_mean, quote
from tmgrade.grading.metrics.registry import CONTENT_METRICS, DEFINITIONS, JUDGED_METRICS
from tmgrade.reports.judges import MATCHER, figure_name
from tmgrade.reports.resources import RunSummary
from tmgrade.server.web import figures
from tmgrade.server.web.wording import AMOUNTS, LENGTH

_FILTER = "metadata."
_MOST_METRICS = 12
_MOST_FILTERS = 20
_MOST_KEYS = 100
_MOST_VALUES = 50
_LONGEST_VALUE = 200


@dataclass(frozen=True)
class Selection:
    """`where` holds the metadata that a run must have, and `group` the key that sorts runs into lines.

    With no `judge`, each run is shown by its own.
    """

    metrics: list[str]
    where: dict[str, str]
    group: str | None
    judge: str | None

    @classmethod
    def of(cls, query: QueryParams) -> "Selection":
        metrics = list(dict.fromkeys(filter(None, query.getlist("metric"))))
        for name in metrics:
            metric, _, judge = name.partition("@")
            if metric not in (CONTENT_METRICS if judge else {*DEFINITIONS, *AMOUNTS}):
                raise TmgradeError(
                    f"There is no metric {quote(name)}.{did_you_mean(name, list(DEFINITIONS))}"
                )
        where = {
            key.removeprefix(_FILTER): value
            for key, value in query.items()
            if key.startswith(_FILTER) and value
        }
        if len(metrics) > _MOST_METRICS or len(where) > _MOST_FILTERS:
            raise TmgradeError(f"Choose at most {_MOST_METRICS} metrics and {_MOST_FILTERS} filters.")
        return cls(metrics, where, query.get("group") or None, query.get("judge") or None)

    @property
    def query(self) -> dict[str, Any]:
        filters = {_FILTER + key: value for key, value in self.where.items()}
        return {"metric": self.metrics, "group": self.group, "judge": self.judge, **filters}

    def view_of(self, run: RunSummary) -> RunSummary:
        """A run by the chosen judge. One that is mostly missing has no scores, which would all be near 0."""
        metrics, ci95 = dict(run.metrics), dict(run.ci95)
        for name in JUDGED_METRICS if self.judge else ():
            by_judge = figure_name(name, self.judge or "")
            metrics[name], ci95[name] = run.metrics.get(by_judge), run.ci95.get(by_judge)
        if is_mostly_missing(run):
            metrics, ci95 = {}, {}
        return run.model_copy(update={"metrics": metrics, "ci95": ci95, "judge": self.judge or run.judge})

    def shown(self, runs: Sequence[RunSummary]) -> list[str]:
        have = _names_in(runs)
        return self.metrics or figures.headline(have, 5) + ["cost_usd"] * ("cost_usd" in have)

    def on_offer(self, runs: Sequence[RunSummary]) -> list[str]:
        """Of the figures by other judges only recall, since the menu of judges gives the rest."""
        have = {*_names_in(runs), *self.metrics}
        recalls = {name for name in have if name.startswith("threat_recall@")}
        judged = sorted(
            recalls - {figure_name("threat_recall", MATCHER)} | {it for it in self.metrics if "@" in it}
        )
        in_order = dict.fromkeys((*self.shown(runs), *DEFINITIONS, *judged, *AMOUNTS))
        return [name for name in in_order if name in have]

    def choices(self, metadata: Iterable[Mapping[str, Any]]) -> dict[str, list[str]]:
        """Values to filter on, by key. The model comes first, then keys with few values."""
        values: dict[str, dict[str, None]] = defaultdict(dict)
        for each in metadata:
            for key, value in labels(each).items():
                if 0 < len(value) <= _LONGEST_VALUE:
                    values[key][value] = None
        keys = sorted(values, key=lambda key: (key != "model", len(values[key]) < 2, len(values[key]), key))
        return {
            key: sorted({*list(values[key])[:_MOST_VALUES], *filter(None, [self.where.get(key)])})
            for key in (*keys[:_MOST_KEYS], *self.where, *filter(None, [self.group]))
        }

    def group_of(self, run: RunSummary) -> str:
        return labels(run.metadata).get(self.group, "(none)") if self.group else ""


def figures_of(run: RunSummary) -> dict[str, float | None]:
    return run.metrics | run.usage | {LENGTH: run.threats_per_answer}


def _names_in(runs: Sequence[RunSummary]) -> list[str]:
    """The figures that some run has, and recall while it awaits a judge."""
    awaited = ["threat_recall"] * any(is_unjudged(run, "threat_recall") for run in runs)
    return figures.valued(map(figures_of, runs)) + awaited


def is_mostly_missing(run: RunSummary) -> bool:
    return 2 * run.slots.missing > run.slots.expected


def is_unjudged(run: RunSummary, name: str) -> bool:
    """Whether a null only awaits the run's judge. The matcher's value shows that the gold allows one."""
    by_matcher = "specific_fraction" if name == "sound_fraction" else figure_name(name, MATCHER)
    return run.judge != MATCHER and name in JUDGED_METRICS and run.metrics.get(by_matcher) is not None


def differences(*runs: RunSummary) -> list[str]:
    """What sets runs apart other than their answers, so that their figures do not compare."""
    if len({run.task for run in runs}) > 1:
        return ["systems, formats or rubric"]
    terms = {
        "gold": {run.gold for run in runs},
        # A run of an earlier release pinned none, which differs from nothing.
        "design documents": {run.descriptions for run in runs} - {""},
        "judge": {run.judge for run in runs},
        "version of the scoring, matcher or catalog": {run.scoring for run in runs},
    }
    return [name for name, values in terms.items() if len(values) > 1]


def labels(metadata: Mapping[str, Any]) -> dict[str, str]:
    """Metadata as a filter names it, a nested key as `model.name`."""
    return dict(_flattened(metadata, ""))


def _flattened(metadata: Mapping[str, Any], above: str) -> Iterator[tuple[str, str]]:
    for key, value in metadata.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{above}{key}.")
        else:
            yield above + key, value if isinstance(value, str) else json.dumps(value)
