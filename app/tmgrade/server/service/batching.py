"""Doing the work of threads that wait for the same lock in one batch."""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar
from weakref import WeakValueDictionary

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class _Queue:
    def __init__(self) -> None:
        self.turn = threading.Lock()
        self.waiting: list[tuple[Any, Future[Any]]] = []


class Batcher:
    """Works on waiting items together. A batch is whatever arrived during the one before it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.queues: WeakValueDictionary[Hashable, _Queue] = WeakValueDictionary()

    def run(self, key: Hashable, item: Item, work: Callable[[list[Item]], Sequence[Outcome]]) -> Outcome:
        """The outcome of `item`, from one call of `work` on the waiting items of `key`, in their order.

        If that call raises, it raises for each of them.
        """
        mine: Future[Outcome] = Future()
        with self._lock:
            queue = self.queues.setdefault(key, _Queue())
            queue.waiting.append((item, mine))
        with queue.turn:
            if not mine.done():
                with self._lock:
                    batch, queue.waiting = queue.waiting, []
                try:
                    outcomes = work([each for each, _ in batch])
                except BaseException as error:
                    for _, future in batch:
                        future.set_exception(error)
                else:
                    for (_, future), outcome in zip(batch, outcomes, strict=True):
                        future.set_result(outcome)
        return mine.result()
