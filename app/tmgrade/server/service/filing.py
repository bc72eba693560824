"""Storing graded predictions in a run: as many as are waiting, in one transaction."""

from contextlib import nullcontext

from sqlalchemy import Connection

from tmgrade.core.errors import ConflictError, TmgradeError
from tmgrade.core.text.phrasing import listing
from tmgrade.core.version import SCORING_VERSION
from tmgrade.runs.plan import Slot
from tmgrade.runs.tally import Filled, Tally
from tmgrade.server.service.core import Service, get_run
from tmgrade.server.service.terms import Terms
from tmgrade.server.store import predictions, runs, verdicts
from tmgrade.server.store.predictions import Prediction, Revision
from tmgrade.server.store.runs import Run

# The stored prediction, and whether it is new.
Filed = tuple[Prediction, bool]


def file(service: Service, name: str, revision: Revision, terms: Terms) -> Filed | None:
    """Store a graded revision, and return once it is on disk.

    Returns None if the run no longer pins the terms on which it was graded.
    """
    outcome = service.batcher.run(name, (revision, terms), lambda waiting: _file_all(service, name, waiting))
    if isinstance(outcome, TmgradeError):
        raise outcome
    return outcome


def _file_all(
    service: Service, name: str, waiting: list[tuple[Revision, Terms]]
) -> list[Filed | TmgradeError | None]:
    with service.db.write() as conn:
        run, created = runs.find(conn, name, lock=True), False
        if run is None:
            terms = next((terms for _, terms in waiting if terms.is_new), None)
            if terms is None:  # deleted while they were graded
                return [None] * len(waiting)
            created = runs.create(conn, name, terms.plan, terms.method.catalog, declared_by=None)
            run = get_run(conn, name, lock=True)
        filing = _Filing(conn, run)
        outcomes = [filing.refusal(each.slot) or filing.add(each, terms) for each, terms in waiting]
        if filing.stored:
            filing.save_totals()
        elif created:
            runs.remove(conn, run)
        return outcomes


class _Filing:
    """Adds revisions to one locked run. Each is refused before it writes, so it spoils no other."""

    def __init__(self, conn: Connection, run: Run) -> None:
        self.conn = conn
        self.run = run
        self.stored: list[Prediction] = []
        # Each system's gold key and tally, read once.
        self._systems: dict[str, tuple[str, Tally]] = {}

    def refusal(self, slot: Slot) -> TmgradeError | None:
        """Why the run does not expect the slot, if it does not."""
        conn, run = self.conn, self.run
        system = self._systems.get(slot.system_id) or runs.system(conn, run, slot.system_id)
        if system and slot.format in run.formats.split(",") and slot.trial <= run.trials:
            self._systems[slot.system_id] = system
            return None
        plan = run.plan(runs.gold(conn, run))
        advice = "" if run.declared else f" Declare other slots with PUT /v1/runs/{run.name}."
        return TmgradeError(
            f"The run {run.name} does not expect {slot.system_id} as {slot.format}, trial {slot.trial}. "
            f"It expects {listing(sorted(plan.gold))} as {listing(plan.formats)}, "
            f"up to trial {run.trials}.{advice}",
            code="unexpected-slot",
        )

    def add(self, content: Revision, terms: Terms) -> Filed | TmgradeError | None:
        slot = content.slot
        gold_key, tally = self._systems[slot.system_id]
        trial = predictions.of_trial(self.conn, self.run, slot, content.sha256)
        for each in trial:
            if (each.slot, each.document_sha256) == (slot, content.sha256):
                return each, False
        if closed := _closed(self.run):
            return closed
        if not terms.are_those_of(self.run, slot.system_id, gold_key):
            return None

        current: dict[str, Prediction] = {each.slot.format: each for each in trial if each.is_current}
        replaced = current.get(slot.format)
        # A new revision has no verdicts yet, so only the one that it replaces changes their totals.
        gold = terms.systems[slot.system_id]
        with verdicts.keeping_totals(self.conn, self.run, slot, gold) if replaced else nullcontext():
            stored = predictions.add(self.conn, self.run, content, replaced)
        tally.add_repeats(self._repeats(stored) - self._repeats(replaced))
        for sign, counted in ((-1, current), (1, current | {slot.format: stored})):
            tally.add({format: Filled(each.score, each.revision) for format, each in counted.items()}, sign)
        self.stored.append(stored)
        return stored, True

    def _repeats(self, prediction: Prediction | None) -> bool:
        if prediction is None or self.run.trials == 1 or prediction.score.status != "graded":
            return False
        return predictions.in_another_trial(self.conn, self.run, prediction.slot, prediction.document_sha256)

    def save_totals(self) -> None:
        runs.set_tallies(self.conn, self.run, {name: tally for name, (_, tally) in self._systems.items()})
        newly_filled = sum(each.revision == 1 for each in self.stored)
        runs.change(self.conn, self.run, missing=self.run.missing - newly_filled)


def _closed(run: Run) -> ConflictError | None:
    if run.sealed:
        return ConflictError(
            f"The run {run.name} is sealed and takes no more predictions.", code="run-sealed"
        )
    if run.scoring_version != SCORING_VERSION:
        return ConflictError(
            f"The run {run.name} was graded under scoring version {run.scoring_version}, and this "
            f"release has {SCORING_VERSION}. Regrade it first, or start another run.",
            code="scoring-version-differs",
        )
    return None
