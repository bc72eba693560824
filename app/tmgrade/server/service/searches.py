"""Finding the predictions behind a line of a run's report."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, tee

from sqlalchemy import Connection

from tmgrade.core.vocabulary import Format
from tmgrade.grading.score import Score
from tmgrade.reports.resources import Page
from tmgrade.server.service.core import Service, get_run, paged
from tmgrade.server.service.verdicts import chosen_judges, scores_by
from tmgrade.server.store import predictions
from tmgrade.server.store.predictions import Prediction
from tmgrade.server.store.runs import Run

BATCH = 500


@dataclass(frozen=True)
class Search:
    """Conditions on predictions: a failed `rule`, an `unmet` expectation, a threat `found` or `missed`."""

    system_id: str | None = None
    format: Format | None = None
    rule: str | None = None
    unmet: str | None = None
    found: str | None = None
    missed: str | None = None
    # By whom. By default, the run's judge.
    judge: str | None = None
    # Another judge, who missed the known threat that this one `found`.
    missed_by: str | None = None

    @property
    def reads_scores(self) -> bool:
        return any((self.rule, self.unmet, self.found, self.missed))

    def fits(self, score: Score) -> bool:
        found = score.found or ()
        is_judged = score.status == "graded" and score.found is not None
        return (
            (not self.rule or self.rule in score.failed_rules)
            and (not self.unmet or self.unmet in score.unmet)
            and (not self.found or self.found in found)
            and (not self.missed or (is_judged and self.missed not in (*found, *score.unjudged)))
        )


def find(
    service: Service, name: str, search: Search, limit: int, cursor: str | None = None
) -> Page[Prediction]:
    """A page of the predictions that fit, newest first, scored by the judge.

    A search of scores finds only current revisions.
    """
    with service.db.read() as conn:
        run = get_run(conn, name)
        (judge,), (other,) = (chosen_judges(conn, each, run) for each in (search.judge, search.missed_by))

        def fetch(most: int, before: int | None) -> list[Prediction]:
            found = _newest(conn, run, search, BATCH if search.reads_scores else most, before)
            if search.missed_by:
                missed = Search(missed=search.found)
                found = (each for each, score in _scored(conn, run, other, found) if missed.fits(score))
            scored = _scored(conn, run, judge, found)
            return list(islice((_with(each, score) for each, score in scored if search.fits(score)), most))

        return paged(fetch, lambda each: each, limit, cursor)


def _scored(
    conn: Connection, run: Run, judge: str, chosen: Iterator[Prediction]
) -> Iterator[tuple[Prediction, Score]]:
    first, again = tee(chosen)
    return zip(first, (score for _, score in scores_by(conn, run, judge, again)), strict=True)


def _with(prediction: Prediction, score: Score) -> Prediction:
    if score is prediction.score:
        return prediction
    return replace(prediction, packed_score=score.model_dump_json().encode())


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
