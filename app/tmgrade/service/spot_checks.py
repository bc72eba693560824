"""The cells that people are asked about."""

from functools import cache
from itertools import islice

from tmgrade.reports.judges import SpotCheck, SpotCheckItem
from tmgrade.runs.judging import Panel
from tmgrade.runs.plan import Slot
from tmgrade.service.core import Service, get_run
from tmgrade.service.verdicts import of_run_in
from tmgrade.store import predictions, runs

# As many as a person answers in about twenty minutes.
SITTING = 30
LARGEST = 5000


def spot_check(service: Service, name: str, size: int) -> SpotCheck:
    """The start of the run's order."""
    with service.db.read() as conn:
        run = get_run(conn, name)
        gold = runs.gold(conn, run)
        panel = Panel(run.name, run.plan(gold), runs.tallies(conn, run), of_run_in(conn, run, gold))

        @cache
        def id_of(slot: Slot) -> str:
            prediction = predictions.current(conn, run, slot)
            assert prediction is not None
            return prediction.id

        items = [
            SpotCheckItem(
                prediction_id=id_of(cell.slot), known_id=cell.known_id, answered=cell in panel.answered
            )
            for cell in islice(panel.order(), min(size, panel.cells))
        ]
    return SpotCheck(items=items, cells=panel.cells)
