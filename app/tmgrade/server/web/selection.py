"""Which runs and figures a page shows. All of it is in the address, so a view can be shared."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import QueryParams

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import did_you_mean, quote
from tmgrade.grading.metrics.registry import DEFINITIONS
from tmgrade.reports.resources import RunSummary
from tmgrade.server.web import figures
from tmgrade.server.web.wording import USAGE

_FILTER = "metadata."
_MOST_METRICS = 12
_MOST_FILTERS = 20
_MOST_KEYS = 6
_MOST_VALUES = 50
_LONGEST_VALUE = 100


@dataclass(frozen=True)
class Selection:
    """`where` holds the metadata that a run must have, and `group` the key that sorts runs into lines."""

    metrics: list[str]
    where: dict[str, str]
    group: str | None

    @classmethod
    def of(cls, query: QueryParams) -> "Selection":
        metrics = list(dict.fromkeys(filter(None, query.getlist("metric"))))
        for name in metrics:
            if name not in DEFINITIONS and name not in USAGE and not name.startswith("threat_recall@"):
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
        return cls(metrics, where, query.get("group") or None)

    @property
    def query(self) -> dict[str, Any]:
        filters = {_FILTER + key: value for key, value in self.where.items()}
        return {"metric": self.metrics, "group": self.group, **filters}

    def shown(self, runs: Sequence[RunSummary]) -> list[str]:
        return self.metrics or figures.headline(figures.valued(run.metrics for run in runs))

    def on_offer(self, runs: Sequence[RunSummary]) -> list[str]:
        have = {*figures.valued(map(figures_of, runs)), *self.metrics}
        judged = sorted(have - DEFINITIONS.keys() - USAGE.keys())
        return [name for name in (*DEFINITIONS, *judged, *USAGE) if name in have]

    def choices(self, metadata: Iterable[Mapping[str, Any]]) -> dict[str, list[str]]:
        """Values to filter on, by key. Keys with few values come first: a commit makes no groups."""
        values: dict[str, dict[str, None]] = defaultdict(dict)
        for each in metadata:
            for key, value in labels(each).items():
                if 0 < len(value) <= _LONGEST_VALUE:
                    values[key][value] = None
        keys = sorted(values, key=lambda key: (len(values[key]) < 2, len(values[key]), key))[:_MOST_KEYS]
        return {
            key: sorted({*list(values[key])[:_MOST_VALUES], *filter(None, [self.where.get(key)])})
            for key in (*keys, *self.where, *filter(None, [self.group]))
        }

    def group_of(self, run: RunSummary) -> str:
        return labels(run.metadata).get(self.group, "(none)") if self.group else ""


def figures_of(run: RunSummary) -> dict[str, float | None]:
    return run.metrics | run.usage


def labels(metadata: Mapping[str, Any]) -> dict[str, str]:
    """Metadata as a filter names it, a nested key as `model.name`."""
    return dict(_flattened(metadata, ""))


def _flattened(metadata: Mapping[str, Any], above: str) -> Iterator[tuple[str, str]]:
    for key, value in metadata.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{above}{key}.")
        else:
            yield above + key, value if isinstance(value, str) else json.dumps(value)
