"""Processes for grading and other heavy work, so that it never holds the interpreter lock that polls need."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import ParamSpec, TypeVar

from tmgrade.core.errors import UnavailableError, UnreadableDocumentError
from tmgrade.core.vocabulary import Format
from tmgrade.gold import Gold
from tmgrade.gold.loading import GoldSet
from tmgrade.grading.method import Method
from tmgrade.grading.prediction import grade_slot
from tmgrade.reports.prediction import Report
from tmgrade.reports.usage import Usage
from tmgrade.server.tuning import tune_for_grading

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class PackedGrading:
    """A grading as JSON, ready to send or store. The server's own process parses it only if it must."""

    report_json: bytes
    score_json: bytes  # empty without gold
    refusal: UnreadableDocumentError | None

    @cached_property
    def report(self) -> Report:
        return Report.model_validate_json(self.report_json)


class Graders:
    """A pool of grading processes. With a `count` of 0, grading happens in the calling thread."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._replacing = threading.Lock()
        self._pool = self._start() if count else None

    def grade(
        self,
        data: bytes,
        gold: Gold | GoldSet,
        format: Format | None,
        method: Method,
        usage: Usage | None = None,
    ) -> PackedGrading:
        return self.run(_grade, data, gold, format, method, usage)

    def run(self, job: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Wait for a grader to call `job`: a pure function at a module's top level, whose values pickle."""
        if self._pool is None:
            return job(*args, **kwargs)
        # A grader that dies takes every waiting document with it, so each gets a second try.
        for _ in range(2):
            pool = self._pool
            try:
                return pool.submit(job, *args, **kwargs).result()
            except BrokenExecutor:
                with self._replacing:
                    if self._pool is pool:
                        self._pool = self._start()
            except MemoryError:
                break
        raise UnavailableError("A grader stopped, most likely for lack of memory.", code="grader-failed")

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()

    def _start(self) -> ProcessPoolExecutor:
        pool = ProcessPoolExecutor(self.count, multiprocessing.get_context("spawn"), _prepare_grader)
        for _ in range(self.count):
            pool.submit(int)  # starts a process now, and not at the first document
        return pool


def _grade(
    data: bytes, gold: Gold | GoldSet, format: Format | None, method: Method, usage: Usage | None = None
) -> PackedGrading:
    graded = grade_slot(data, gold, format, method, usage=usage)
    score = graded.score.model_dump_json().encode() if graded.score else b""
    return PackedGrading(graded.report.model_dump_json().encode(), score, graded.refusal)


def _prepare_grader() -> None:
    """Set a new process to ignore Ctrl-C, so that it finishes its job, and to end with the server."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tune_for_grading()
    if hasattr(os, "nice"):
        os.nice(5)  # when cores are short, polls and commits go first

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
