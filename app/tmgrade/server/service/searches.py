"""Finding the predictions behind a line of a run's report."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import Connection

from tmgrade.core.vocabulary import Format
from tmgrade.grading.score import Score
from tmgrade.reports.resources import Page
from tmgrade.server.service.core import Service, get_run, paged
from tmgrade.server.store import predictions
from tmgrade.server.store.predictions import Prediction
from tmgrade.server.store.runs import Run

_BATCH = 500


@dataclass(frozen=True)
class Search:
    """`rule` is one that failed, `unmet` an expectation, and `found` and `missed` are known threats."""

    system_id: str | None = None
    format: Format | None = None
    rule: str | None = None
    unmet: str | None = None
    found: str | None = None
    missed: str | None = None

    @property
    def reads_scores(self) -> bool:
        return any((self.rule, self.unmet, self.found, self.missed))

    def fits(self, score: Score) -> bool:
        found = score.found or ()
        return (
            (not self.rule or self.rule in score.failed_rules)
            and (not self.unmet or self.unmet in score.unmet)
            and (not self.found or self.found in found)
            and self.missed not in found
        )


def find(
    service: Service, name: str, search: Search, limit: int, cursor: str | None = None
) -> Page[Prediction]:
    """Newest first. A search of scores finds only the revisions that count, as the report does."""
    with service.db.read() as conn:
        run = get_run(conn, name)

        def fetch(most: int, before: int | None) -> list[Prediction]:
            candidates = _newest(conn, run, search, _BATCH if search.reads_scores else most, before)
            return list(islice((each for each in candidates if search.fits(each.score)), most))

        return paged(fetch, lambda each: each, limit, cursor)


def _newest(
    conn: Connection, run: Run, search: Search, batch: int, before: int | None
) -> Iterator[Prediction]:
    columns = {
        "system_id": search.system_id,
        "format": search.format,
        "is_current": search.reads_scores or None,
    }
    while rows := predictions.newest(conn, run, batch, before, **columns):
        yield from rows
        if len(rows) < batch:
            return
        before = rows[-1].seq
