"""Working through many calls, a few at a time, keeping each outcome as it arrives."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tmgrade.core.errors import TmgradeError
from tmgrade.runner.calling.budget import Budget
from tmgrade.runner.calling.call import Call, Callee, ConfigurationError, Failure, Outcome

_WORTH_RETRYING = (Failure.RATE_LIMITED, Failure.UNREACHABLE, Failure.ERROR)
_FIRST_WAIT_SECONDS = 3


class Job(NamedTuple):
    """A call to make. `keep` stores its outcome and returns it, with a failure if it was of no use."""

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
    retries: int = 0
    # Whether calls go one at a time until a reply has shown what a call costs and which options are sent.
    starts_alone: bool = False

    made: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0
    failures: Counter[Failure] = field(default_factory=Counter)
    out_of_money: bool = False
    _has_reply: bool = False
    _stopped_by: Exception | None = None

    def work(self, jobs: Sequence[Job], done: Callable[[Job, Outcome], None]) -> None:
        """Make the calls, and pass each outcome to `done`.

        After an error no call starts. Those under way are paid for, so they are finished and kept.
        """
        asyncio.run(self._work(iter(jobs), done))
        if self._stopped_by:
            raise self._stopped_by

    async def _work(self, jobs: Iterator[Job], done: Callable[[Job, Outcome], None]) -> None:
        async def worker(*, until_a_reply: bool = False) -> None:
            try:
                for job in jobs:
                    if (outcome := await self._with_retries(job)) is None:
                        return
                    outcome = await asyncio.to_thread(job.keep, outcome)
                    self.made += 1
                    self.failures.update([outcome.failure] if outcome.failure else [])
                    done(job, outcome)
                    if until_a_reply and self._has_reply:
                        return
            except (TmgradeError, OSError) as error:
                self._stopped_by = self._stopped_by or error

        try:
            if self.starts_alone:
                await worker(until_a_reply=True)
            await asyncio.gather(*(worker() for _ in range(self.at_once)))
        finally:
            await self.callee.close()

    async def _with_retries(self, job: Job) -> Outcome | None:
        """The outcome of the last try. None if an error or the budget allowed no try."""
        outcome, seconds_left = None, self.seconds
        try:
            for tried in range(self.retries + 1):
                if (latest := await self._paid_for(job.call, seconds_left)) is None:
                    break
                outcome, wait = latest, _wait_after(latest, tried)
                seconds_left -= (outcome.usage.seconds or 0) + wait
                if tried == self.retries or seconds_left <= 0 or not self._may_pass(outcome.failure):
                    break
                await asyncio.sleep(wait)
            if outcome and outcome.failure is Failure.UNREACHABLE:
                raise ConfigurationError(outcome.detail)
        except ConfigurationError as error:
            raise ConfigurationError(
                f"{self.callee.name} cannot be called for {job.label}: {error.detail}"
            ) from None
        return outcome

    def _may_pass(self, failure: Failure | None) -> bool:
        """Whether a failure is worth a retry. A server that never replied is likely misnamed."""
        return failure in _WORTH_RETRYING and (self._has_reply or failure is not Failure.UNREACHABLE)

    async def _paid_for(self, call: Call, seconds: float) -> Outcome | None:
        if self.budget and not await self.budget.hold(call):
            self.out_of_money = True
            return None
        outcome, started = None, time.monotonic()
        try:
            if self._stopped_by:
                return None
            outcome = await self._in_time(call, seconds)
        except asyncio.CancelledError:
            outcome = Outcome(failure=Failure.ERROR)  # the provider may still bill it
            raise
        finally:
            priced = self.budget.settle(call, outcome) if self.budget else None
        cost = outcome.usage.cost_usd if priced is None else priced
        self._has_reply |= outcome.failure is None or outcome.failure.is_the_models
        self.input_tokens += outcome.usage.input_tokens or 0
        self.output_tokens += outcome.usage.output_tokens or 0
        self.cost_usd += cost or 0
        measured = {"seconds": round(time.monotonic() - started, 3), "cost_usd": cost}
        return replace(outcome, usage=outcome.usage.model_copy(update=measured))

    async def _in_time(self, call: Call, seconds: float) -> Outcome:
        try:
            async with asyncio.timeout(seconds):
                return await self.callee.answer(call)
        except TimeoutError:
            return Outcome(
                failure=Failure.TIMED_OUT, detail=f"No answer came within {self.seconds:g} seconds."
            )


def _wait_after(outcome: Outcome, tried: int) -> float:
    if outcome.retry_after is not None:
        return outcome.retry_after
    # Spread out, so that calls which failed together do not return together.
    return _FIRST_WAIT_SECONDS * 2.0**tried * random.uniform(1, 1.5)
