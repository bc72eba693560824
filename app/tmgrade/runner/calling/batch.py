"""Working through many calls, a few at a time, keeping each outcome as it arrives."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tmgrade.core.errors import TmgradeError
from tmgrade.runner.calling.budget import Budget
from tmgrade.runner.calling.call import Call, Callee, Failure, Outcome


class Job(NamedTuple):
    """`keep` stores an outcome and returns it, with a failure if the content was of no use."""

    label: str
    call: Call
    keep: Callable[[Outcome], Outcome]


@dataclass
class Batch:
    """The bounds on a number of calls, and the totals of those that were made."""

    callee: Callee
    at_once: int = 4
    seconds: float = 600
    budget: Budget | None = None

    made: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    failures: Counter[Failure] = field(default_factory=Counter)
    out_of_money: bool = False
    _stopped_by: Exception | None = None

    def work(self, jobs: Sequence[Job], done: Callable[[Job, Outcome], None]) -> None:
        """After an error no call starts, but those under way are paid for, so they are kept."""
        asyncio.run(self._work(iter(jobs), done))
        if self._stopped_by:
            raise self._stopped_by

    async def _work(self, jobs: Iterator[Job], done: Callable[[Job, Outcome], None]) -> None:
        async def worker() -> None:
            try:
                for job in jobs:
                    if (outcome := await self._paid_for(job.call)) is None:
                        return
                    outcome = await asyncio.to_thread(job.keep, outcome)
                    self._count(outcome)
                    done(job, outcome)
            except (TmgradeError, OSError) as error:
                self._stopped_by = self._stopped_by or error

        try:
            await asyncio.gather(*(worker() for _ in range(self.at_once)))
        finally:
            await self.callee.close()

    async def _paid_for(self, call: Call) -> Outcome | None:
        if self.budget and not await self.budget.hold(call):
            self.out_of_money = True
            return None
        outcome, started = None, time.monotonic()
        try:
            if self._stopped_by:
                return None
            outcome = await self._in_time(call)
        finally:
            cost = self.budget.settle(call, outcome) if self.budget else None
        measured = {"seconds": round(time.monotonic() - started, 3), "cost_usd": cost}
        return replace(outcome, usage=outcome.usage.model_copy(update=measured))

    async def _in_time(self, call: Call) -> Outcome:
        try:
            async with asyncio.timeout(self.seconds):
                return await self.callee.answer(call)
        except TimeoutError:
            return Outcome(
                failure=Failure.TIMED_OUT, detail=f"No answer came within {self.seconds:g} seconds."
            )

    def _count(self, outcome: Outcome) -> None:
        self.made += 1
        self.input_tokens += outcome.usage.input_tokens or 0
        self.output_tokens += outcome.usage.output_tokens or 0
        if outcome.failure:
            self.failures[outcome.failure] += 1
