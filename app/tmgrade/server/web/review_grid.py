"""What closure lacks, as a grid of systems by reviewers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tmgrade.reports.review import ClosureGap
from tmgrade.review.model import reviewer_key


@dataclass
class SystemToDo:
    """`owed` is by reviewer key. One who has finished owes nothing, and one who has not begun is absent."""

    prediction_id: str | None = None
    format: str | None = None
    awaits_review: bool = False
    owed: dict[str, list[ClosureGap]] = field(default_factory=dict)
    others: list[ClosureGap] = field(default_factory=list)


class ClosureGrid(NamedTuple):
    reviewers: dict[str, str]
    systems: dict[str | None, SystemToDo]


def closure_grid(gaps: Sequence[ClosureGap]) -> ClosureGrid:
    reviewers: dict[str, str] = {}
    systems: dict[str | None, SystemToDo] = defaultdict(SystemToDo)
    for gap in gaps:
        row = systems[gap.system_id]
        if gap.code not in ("slots-missing", "nothing-to-review"):
            row.awaits_review, row.prediction_id, row.format = True, gap.prediction_id, gap.format
        for name in filter(None, [gap.reviewer_id, *gap.completed_by]):
            reviewers.setdefault(reviewer_key(name), name)
            row.owed.setdefault(reviewer_key(name), [])
        (row.owed[reviewer_key(gap.reviewer_id)] if gap.reviewer_id else row.others).append(gap)
    return ClosureGrid(dict(sorted(reviewers.items())), systems)
