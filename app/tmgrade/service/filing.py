"""Storing graded predictions in a run: as many as are waiting, in one transaction."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection

from tmgrade.errors import ConflictError, TmgradeError
from tmgrade.runs.plan import Slot, make_plan
from tmgrade.runs.tally import Filled, Tally
from tmgrade.service import gold
from tmgrade.service.core import Service, get_run
from tmgrade.store import predictions, runs
from tmgrade.store.predictions import Content, Prediction
from tmgrade.store.runs import Run
from tmgrade.text.phrasing import listing
from tmgrade.version import SCORING_VERSION


@dataclass(frozen=True)
class Entry:
    """A graded prediction, with the hashes of what it was graded against."""

    slot: Slot
    content: Content
    gold_sha256: str
    catalog_sha256: str
    by: str


class Filed(NamedTuple):
    prediction: Prediction
    is_new: bool


def file(service: Service, name: str, entry: Entry) -> Filed | None:
    """Returns once the entry is on disk, or None if the run no longer pins what it was graded against."""
    outcome = service.batcher.run(name, entry, lambda entries: _file_all(service, name, entries))
    if isinstance(outcome, TmgradeError):
        raise outcome
    return outcome


def _file_all(service: Service, name: str, entries: list[Entry]) -> list[Filed | TmgradeError | None]:
    with service.db.write() as conn:
        run, created = runs.find(conn, name, lock=True), False
        if run is None:
            plan = make_plan(gold.current(service, conn))
            created = runs.create(conn, name, plan, service.catalog, declared=False)
            run = get_run(conn, name, lock=True)
        filing = _Filing(conn, run)
        outcomes = [filing.refusal(entry.slot) or filing.add(entry) for entry in entries]
        if filing.stored:
            filing.save_totals()
        elif created:
            runs.remove(conn, run)
        return outcomes


class _Filing:
    """One locked run. An entry is refused before anything of it is written, so it spoils no other."""

    def __init__(self, conn: Connection, run: Run) -> None:
        self.conn = conn
        self.run = run
        self.stored: list[Prediction] = []
        # Each system's gold hash and tally, read once.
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

    def add(self, entry: Entry) -> Filed | TmgradeError | None:
        slot, content = entry.slot, entry.content
        gold_sha256, tally = self._systems[slot.system_id]
        trial = predictions.of_trial(self.conn, self.run, slot, content.sha256)
        for each in trial:
            if (each.slot, each.document_sha256) == (slot, content.sha256):
                return Filed(each, is_new=False)
        if closed := _closed(self.run):
            return closed
        if (gold_sha256, self.run.catalog_sha256) != (entry.gold_sha256, entry.catalog_sha256):
            return None

        current: dict[str, Prediction] = {each.slot.format: each for each in trial if each.is_current}
        stored = predictions.add(self.conn, self.run, slot, content, entry.by, current.get(slot.format))
        for sign, counted in ((-1, current), (1, current | {slot.format: stored})):
            tally.add({format: Filled(each.score, each.revision) for format, each in counted.items()}, sign)
        self.stored.append(stored)
        return Filed(stored, is_new=True)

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
