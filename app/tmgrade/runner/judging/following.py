"""Watching a server for the predictions that its runs want one judge to judge."""

import time
from collections.abc import Iterator

from tmgrade.client import Client
from tmgrade.core.errors import TmgradeError
from tmgrade.reports.judges import UnjudgedPrediction

POLL_SECONDS = 2.0
# So that one large run does not keep the others waiting.
_MOST_IN_A_TURN = 50


class Backlog:
    """The predictions on a server that wait for one judge.

    A poll is one request while nothing changes. A prediction that stays unjudged waits four times as long
    after each turn, so that it does not use up the bound on calls.
    """

    def __init__(self, client: Client, judge: str) -> None:
        self._client, self._judge = client, judge
        # By run: its tag, and what was unjudged at that tag.
        self._runs: dict[str, tuple[str, list[UnjudgedPrediction]]] = {}
        # By prediction: the seconds that it waits, and until when.
        self._waits: dict[str, tuple[float, float]] = {}

    def turns(self) -> Iterator[tuple[str, list[UnjudgedPrediction]]]:
        """Poll once, and give each run that has predictions whose turn it is."""
        self._poll()
        for run, (_, unjudged) in self._runs.items():
            now = time.monotonic()
            due = [each for each in unjudged if each.id not in self._waits or self._waits[each.id][1] <= now]
            if turn := due[:_MOST_IN_A_TURN]:
                yield run, turn
                for each in turn:
                    seconds = 4 * self._waits.get(each.id, (POLL_SECONDS, 0))[0]
                    self._waits[each.id] = seconds, time.monotonic() + seconds

    def _poll(self) -> None:
        runs = {}
        for each in self._client.runs_to_judge(self._judge):
            seen = self._runs.get(each.run)
            runs[each.run] = seen if seen and seen[0] == each.tag else (each.tag, self._unjudged(each.run))
        self._runs = runs
        unjudged = {each.id for _, listed in runs.values() for each in listed}
        self._waits = {id: wait for id, wait in self._waits.items() if id in unjudged}

    def _unjudged(self, run: str) -> list[UnjudgedPrediction]:
        try:
            return self._client.unjudged(run, self._judge)
        except TmgradeError as error:
            if error.status != 404:  # deleted since it was listed
                raise
            return []
