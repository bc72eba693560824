"""Finding the one prediction revision that a row is about."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import did_you_mean, listing, quote
from tmgrade.core.vocabulary import FORMATS
from tmgrade.review.model import Subject
from tmgrade.review.rows import About

# A prediction's id ends in the start of its document's SHA-256. One in a folder has nothing else to it.
_FOLDER_PREFIX = "p_" + "0" * 12
_PREDICTION_ID = re.compile(r"p_[0-9a-f]{12}([0-9a-f]{12})")
_TRIAL = re.compile(r"0*([1-9][0-9]{0,8})(?:[.,]0+)?")


def folder_prediction_id(document_sha256: str) -> str:
    return _FOLDER_PREFIX + document_sha256[:12]


class NoPredictionError(Exception):
    def __init__(self, column: str, message: str) -> None:
        super().__init__(message)
        self.column = column


class Directory:
    """A run's prediction revisions, each with its `prediction_id`.

    An id that the run did not issue is matched by the document's bytes when the sheet or the run is a
    folder's, so sheets travel between a folder and a server, but never from one stored run to another.
    """

    def __init__(self, subjects: Iterable[Subject]) -> None:
        self._systems: set[str] = set()
        self._by_id: dict[str, Subject] = {}
        # Under every way to name a revision, with None for what a row leaves out.
        self._named: dict[tuple[object, ...], list[Subject]] = defaultdict(list)
        for subject in subjects:
            assert subject.prediction_id is not None
            assert subject.system_id is not None
            self._systems.add(subject.system_id)
            if not subject.prediction_id.startswith(_FOLDER_PREFIX):
                self._by_id[subject.prediction_id] = subject
            parts = (subject.prediction_id[-12:], subject.system_id, subject.format, subject.trial)
            for key in product(*((part, None) for part in parts)):
                self._named[key].append(subject)
        self._spellings = {normalise(system): system for system in sorted(self._systems)}

    def find(self, about: About, fallback: About) -> Subject:
        """The revision that a row is about. `fallback` is what the upload says of rows that have no id."""
        if about.prediction_id:
            return self._with_id(about.prediction_id.casefold(), about)
        if not about.system_id:
            raise NoPredictionError("system_id", "The row names neither a system_id nor a prediction_id.")
        slot = self._slot(
            about._replace(format=about.format or fallback.format, trial=about.trial or fallback.trial)
        )
        if found := self._named.get((None, *slot)):
            return _only(found)
        system, format, trial = slot
        if (None, system, format, None) in self._named:
            raise NoPredictionError("trial", f"The run has no such prediction of {system} in trial {trial}.")
        raise NoPredictionError("format", f"The run has no {format} prediction of {system}.")

    def _with_id(self, prediction_id: str, about: About) -> Subject:
        slot = self._slot(about)
        if subject := self._by_id.get(prediction_id):
            actual = (subject.system_id, subject.format, subject.trial)
            for column, said, fact in zip(About._fields[1:], slot, actual, strict=True):
                if said not in (None, fact):
                    raise NoPredictionError(column, f"The {column} of {prediction_id} is {fact}, not {said}.")
            return subject
        parsed = _PREDICTION_ID.fullmatch(prediction_id)
        if not parsed or (self._by_id and not prediction_id.startswith(_FOLDER_PREFIX)):
            raise NoPredictionError("prediction_id", f"The run has no prediction {quote(prediction_id)}.")
        if found := self._named.get((parsed[1], *slot)):
            return _only(found)
        raise NoPredictionError(
            "prediction_id", f"{prediction_id} is a different document from the one that the run has there."
        )

    def _slot(self, about: About) -> tuple[str | None, str | None, int | None]:
        system = (
            about.system_id
            if about.system_id in self._systems
            else self._spellings.get(normalise(about.system_id))
        )
        if about.system_id and system is None:
            hint = did_you_mean(about.system_id, self._systems)
            raise NoPredictionError(
                "system_id", f"The run has no prediction of {quote(about.system_id)}.{hint}"
            )
        if (format := normalise(about.format)) not in FORMATS and about.format:
            raise NoPredictionError("format", f"Write one of {listing(FORMATS)}, not {quote(about.format)}.")
        if not (trial := _TRIAL.fullmatch(about.trial)) and about.trial:
            raise NoPredictionError("trial", f"Write a whole number from 1, not {quote(about.trial)}.")
        return system, format or None, int(trial[1]) if trial else None


def _only(found: list[Subject]) -> Subject:
    if len(found) == 1:
        return found[0]
    first, last = found[0], found[-1]
    for column, several in (("system_id", "systems"), ("format", "formats"), ("trial", "trials")):
        if getattr(first, column) != getattr(last, column):
            raise NoPredictionError(
                column, f"The row is ambiguous: it fits several {several}. Give its {column}."
            )
    raise NoPredictionError(
        "prediction_id",
        "The row is ambiguous: its slot has several revisions. Give the prediction_id that was read.",
    )
