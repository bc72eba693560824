"""The cells that people are asked about, and their answers."""

import hashlib
from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from tmgrade.core.errors import ConflictError
from tmgrade.reports.judges import JudgeVerdicts, SpotCheck, SpotCheckItem, Verdict
from tmgrade.runs.plan import Slot
from tmgrade.runs.verdicts.checking import checked, enrolled_name
from tmgrade.runs.verdicts.summary import Cell, RunJudges
from tmgrade.server.service.access import Caller
from tmgrade.server.service.core import Service, get_run
from tmgrade.server.service.verdicts import counting_in, locked_in, of_run_in, store_in
from tmgrade.server.store import predictions, runs, verdicts
from tmgrade.server.store.runs import Run

# As many as a person answers in about twenty minutes.
SITTING = 30
LARGEST = 5000
_MOST_REVISIONS = 50

Cause = Literal["revision", "wording"]


class Gap(NamedTuple):
    """The first open question, the `cause` that voided its answer, and the answers `waiting` behind it."""

    n: int
    cause: Cause | None
    waiting: int


class Stored(NamedTuple):
    """The result of storing a person's verdict. `is_first` is whether nobody had answered the cell."""

    is_counted: bool
    is_first: bool


class OtherAnswerError(ConflictError):
    code = "answered-elsewhere"

    def __init__(self, standing: Verdict) -> None:
        super().__init__("You have answered this elsewhere since this page was opened.")
        self.standing = standing


def spot_check(service: Service, name: str, size: int) -> SpotCheck:
    """The first `size` cells that people are asked about."""
    with service.db.read() as conn:
        run = get_run(conn, name)
        return _start(conn, run, _panel(conn, run), size)


def with_gap(service: Service, name: str, size: int) -> tuple[SpotCheck, Gap | None]:
    """The first `size` cells, and the first gap in the whole order."""
    with service.db.read() as conn:
        run = get_run(conn, name)
        panel = _panel(conn, run)
        gaps = (
            Gap(n, _cause(conn, run, cell), len(panel.answered) - (n - 1))
            for n, cell in enumerate(panel.order(), 1)
            if cell not in panel.answered
        )
        return _start(conn, run, panel, size), next(gaps, None)


def answer(
    service: Service, caller: Caller, prediction_id: str, reviewer_id: str, given: Verdict, seen: str | None
) -> Stored:
    """Store a person's verdict. With `seen`, replace no answer of theirs but the one of that `version`."""
    caller.require_reviewer(reviewer_id)
    with service.db.write() as conn:
        run, prediction, gold = locked_in(conn, prediction_id)
        name = enrolled_name(reviewer_id, "person", verdicts.kinds(conn, run))
        judged = checked(JudgeVerdicts(judge=name, kind="person", verdicts=[given]), gold, prediction.score)
        standing = answers_to(given.known_id, counting_in(conn, prediction, gold))
        own = standing.get(name)
        # The same answer again would drop a reason that was given with it.
        if version(own) != version(given):
            if own and seen not in (None, version(own)):
                raise OtherAnswerError(own)
            store_in(conn, run, prediction, gold, judged, caller)
    return Stored(prediction.is_current, not standing)


def answers_to(known_id: str, judges: Iterable[JudgeVerdicts]) -> dict[str, Verdict]:
    """People's verdicts on one known threat, by name."""
    people = (each for each in judges if each.kind == "person")
    return {each.judge: it for each in people for it in each.verdicts if it.known_id == known_id}


def version(verdict: Verdict | None) -> str:
    """A hash of what a verdict says. A page sends back the one that it was shown, as `seen`."""
    return hashlib.sha256(ascii(verdict.threat_id).encode()).hexdigest()[:16] if verdict else "open"


def _panel(conn: Connection, run: Run) -> RunJudges:
    gold = runs.gold(conn, run)
    return RunJudges(run.name, run.plan(gold), runs.tallies(conn, run), of_run_in(conn, run, gold))


def _start(conn: Connection, run: Run, panel: RunJudges, size: int) -> SpotCheck:
    @cache
    def id_of(slot: Slot) -> str:
        prediction = predictions.current(conn, run, slot)
        assert prediction is not None
        return prediction.id

    items = [
        SpotCheckItem(prediction_id=id_of(cell.slot), known_id=cell.known_id, answered=cell in panel.answered)
        for cell in islice(panel.order(), min(size, panel.cells))
    ]
    return SpotCheck(items=items, cells=panel.cells)


def _cause(conn: Connection, run: Run, cell: Cell) -> Cause | None:
    """Why an open cell's answer no longer stands, if it had one."""
    for each in predictions.newest(conn, run, _MOST_REVISIONS, None, **cell.slot._asdict()):
        if answers_to(cell.known_id, verdicts.of_prediction(conn, each)):
            return "wording" if each.is_current else "revision"
    return None
