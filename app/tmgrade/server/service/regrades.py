"""Grading a run again. New reports are written aside, then all swapped in by one transaction."""

from dataclasses import dataclass

from sqlalchemy import Connection

from tmgrade.core.errors import ConflictError, LimitError
from tmgrade.core.version import SCORING_VERSION
from tmgrade.gold import Gold
from tmgrade.gold.model import with_description
from tmgrade.grading.matching.known.absent import TURNED_OFF, UNAVAILABLE, absence
from tmgrade.grading.method import Method
from tmgrade.grading.metrics.registry import RUN_METRICS
from tmgrade.reports.resources import RegradeSpec
from tmgrade.reports.run import RunReport
from tmgrade.runs.tally import Filled, tally_slots
from tmgrade.server.service import gold
from tmgrade.server.service.core import Service, get_run
from tmgrade.server.service.run_reports import report_in
from tmgrade.server.store import generations, predictions, references, runs, verdicts
from tmgrade.server.store.predictions import Prediction
from tmgrade.server.store.runs import Run

_BATCH = 25
# The first scoring version under which a run pins design documents.
_PINS_DESCRIPTIONS = 3


def regrade(service: Service, name: str, spec: RegradeSpec) -> RunReport:
    """Grade every revision of a run again, and return the new report.

    Predictions and reviews keep arriving meanwhile. Killed at any point, it has changed no report.
    """
    with service.db.read() as conn:
        run = get_run(conn, name)
        systems, catalog = runs.gold(conn, run), references.catalog(conn, run.catalog_sha256)
        today = gold.current(service, conn)
        if run.scoring_version < _PINS_DESCRIPTIONS:
            systems = {key: with_description(pinned, today.get(key)) for key, pinned in systems.items()}
        if spec.gold == "current":
            # A retired system has no current gold, and dropping it would drop its predictions.
            systems, catalog = (
                {key: today.get(key, pinned) for key, pinned in systems.items()},
                service.catalog,
            )
    matcher = TURNED_OFF if run.matcher == TURNED_OFF.identity else service.matcher
    if (
        matcher is UNAVAILABLE
        and not absence(run.matcher)
        and any(it.needs_matcher for it in systems.values())
    ):
        raise ConflictError(
            f"A regrade would lose the run's recall. {UNAVAILABLE.reason}", code="matcher-differs"
        )
    job = _Regrade(
        service,
        run,
        systems,
        Method(run.rubric, matcher, catalog, service.limits, run.fields),
        runs.new_tag(),
    )

    done = 0
    while True:
        with service.db.write() as conn:
            run = job.unchanged(conn)
            batch = generations.after(conn, run, done, _BATCH)
            if not batch:
                return job.swap(conn, run)
        regraded = [job.grade(prediction) for prediction in batch]
        with service.db.write() as conn:
            job.unchanged(conn)
            for prediction, (report, score) in zip(batch, regraded, strict=True):
                predictions.add_grading(conn, prediction.seq, job.generation, report, score)
        done = batch[-1].seq


@dataclass(frozen=True)
class _Regrade:
    service: Service
    started_from: Run
    systems: dict[str, Gold]
    method: Method
    generation: str

    def unchanged(self, conn: Connection, *, lock: bool = True) -> Run:
        run = get_run(conn, self.started_from.name, lock=lock)
        if (
            run.generation != self.started_from.generation
            or (run.rubric, run.matcher) != (self.started_from.rubric, self.started_from.matcher)
            or run.fields != self.started_from.fields
            or runs.gold(conn, run).keys() != self.systems.keys()
        ):
            raise ConflictError(
                f"The run {run.name} was regraded or declared anew meanwhile. This regrade changed nothing.",
                code="run-changed",
            )
        return run

    def grade(self, prediction: Prediction) -> tuple[bytes, bytes]:
        """The new report and score, as they are stored."""
        with self.service.db.read() as conn:
            self.unchanged(conn, lock=False)  # it may have been deleted, and the prediction with it
            data, earlier = predictions.document(conn, prediction), predictions.report(conn, prediction)
        slot = prediction.slot
        graded = self.service.graders.grade(
            data, self.systems[slot.system_id], slot.format, self.method, earlier.usage
        )
        if isinstance(graded.refusal, LimitError) and earlier.status == "graded":
            raise ConflictError(
                f"{prediction.id} is over this server's limits; nothing changed. {graded.refusal.detail}",
                code=graded.refusal.code,
            )
        report = graded.report.model_copy(update={"system_resolved_by": earlier.system_resolved_by})
        return report.model_dump_json().encode(), graded.score_json

    def swap(self, conn: Connection, run: Run) -> RunReport:
        generations.retire(conn, run, report_in(conn, run), self.generation)
        references.keep(conn, [self.method.catalog, *self.systems.values()])
        runs.change(
            conn,
            run,
            generation=self.generation,
            catalog_sha256=self.method.catalog.sha256,
            matcher=self.method.matcher.identity,
            metrics=",".join(sorted(RUN_METRICS)),
            scoring_version=SCORING_VERSION,
        )
        current = predictions.in_run(conn, run, is_current=True)
        tallies = tally_slots(
            self.systems, ((each.slot, Filled(each.score, each.revision)) for each in current)
        )
        runs.set_systems(conn, run.seq, self.systems, tallies)
        run = get_run(conn, run.name)
        verdicts.recount(conn, run)
        return report_in(conn, run)
