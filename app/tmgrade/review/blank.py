"""Blank sheets: which predictions they hold, and their rows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tmgrade.core.errors import NotFoundError, TmgradeError
from tmgrade.core.text.escaping import csv_table
from tmgrade.core.text.phrasing import listing, snippet
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.review.cells import QUESTIONS
from tmgrade.review.closure import answers_lacking
from tmgrade.review.header import MODEL_LETTERS
from tmgrade.review.model import Reviewed, Subject, reviewer_fault
from tmgrade.review.rows import Sheet

_SLOT = ("reviewer_id", "system_id", "format")
_THREAT = ("threat_id", "element", "scenario")
_LAST = ("notes", "trial", "prediction_id")
COLUMNS: dict[Sheet, tuple[str, ...]] = {
    "overall": (*_SLOT, *QUESTIONS["overall"], *_LAST),
    "threats": (*_SLOT, *_THREAT, "mitigation", *MODEL_LETTERS, *QUESTIONS["threats"], *_LAST),
    "labels": (*_SLOT, *_THREAT, *MODEL_LETTERS, "labels_ok", *QUESTIONS["labels"], *_LAST),
}

_LONGEST_TEXT = 4_000
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# What a spreadsheet would take for a number, a date or a truth value, and save as something else.
_RETYPED = re.compile(
    r"(?![1-9]\d{0,8}$)\W*\d.*|true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d.*",
    re.IGNORECASE,
)


class SheetEntry(NamedTuple):
    """A prediction to put on the sheets."""

    subject: Subject
    model: ThreatModel


def choose(
    current: Iterable[Reviewed],
    systems: Sequence[str] = (),
    format: str | None = None,
    trial: int | None = None,
) -> list[Subject]:
    """One prediction of each system: the one nearest to closing, or else the first that can be reviewed."""
    by_system: dict[str, list[Reviewed]] = defaultdict(list)
    for each in current:
        subject = each.subject
        wanted = format in (None, subject.format) and trial in (None, subject.trial)
        if wanted and subject.reviewable and (not systems or subject.system_id in systems):
            by_system[subject.system_id or ""].append(each)
    lacking = sorted(set(systems) - set(by_system))
    if lacking or not by_system:
        which = " ".join(filter(None, [format, "prediction", f"of {listing(lacking)}" if lacking else ""]))
        where = f" in trial {trial}" if trial else ""
        raise NotFoundError(f"The run has no {which} to review{where}.", code="nothing-to-review")
    return [min(by_system[system], key=_preference).subject for system in sorted(by_system)]


def _preference(reviewed: Reviewed) -> tuple[int, int]:
    """A sort key that puts begun reviews first, so that the next reviewer gets the same prediction."""
    return (0, answers_lacking(reviewed)) if reviewed.reviews else (1, 0)


def blank_rows(sheet: Sheet, entries: Iterable[SheetEntry], reviewer_id: str | None) -> list[dict[str, str]]:
    """A sheet's rows, without the cells that the reviewer fills in."""
    if reviewer_id and (why := reviewer_fault(reviewer_id)):
        raise TmgradeError(why)
    rows = []
    for subject, model in entries:
        about = {
            "reviewer_id": (reviewer_id or "").strip(),
            "system_id": subject.system_id or "",
            "format": subject.format or "",
            "trial": str(subject.trial),
            "prediction_id": subject.prediction_id or "",
        }
        rows += [about] if sheet == "overall" else [about | each for each in _threats(subject, model)]
    return [{column: _UNPRINTABLE.sub(" ", text) for column, text in row.items()} for row in rows]


def _threats(subject: Subject, model: ThreatModel) -> list[dict[str, str]]:
    return [
        {
            "threat_id": labels.id,
            "element": snippet(threat.element),
            "scenario": _passage(threat.title, threat.text),
            "mitigation": _passage(threat.mitigation),
            "model_stride": labels.stride,
            "model_cia": labels.cia,
        }
        for labels, threat in zip(subject.threats, model.threats, strict=True)
    ]


def _passage(*paragraphs: str) -> str:
    return "\n".join(snippet(each, _LONGEST_TEXT) for each in paragraphs if each)


def blank_csv(sheet: Sheet, entries: Iterable[SheetEntry], reviewer_id: str | None = None) -> bytes:
    rows = blank_rows(sheet, entries, reviewer_id)
    for row in rows:
        for column in ("reviewer_id", "system_id", "threat_id"):
            if _RETYPED.fullmatch(row.get(column, "")):
                row[column] = f"'{row[column]}"
    table = csv_table([COLUMNS[sheet], *([row.get(column) for column in COLUMNS[sheet]] for row in rows)])
    # Without a byte order mark Excel misreads all but ASCII. With one, some scripts misread the header.
    return table.encode("ascii" if table.isascii() else "utf-8-sig")
