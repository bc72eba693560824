"""From the rows of an upload to answers about predictions: all of them, or a refusal."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import listing, plural, quote
from tmgrade.core.vocabulary import CIA, STRIDE
from tmgrade.reports.answers import Answer, LabelAnswer, OverallAnswer, ThreatAnswer
from tmgrade.review.directory import Directory, NoPredictionError
from tmgrade.review.model import Subject, ThreatLabels, reviewer_fault, reviewer_key
from tmgrade.review.rows import About, InvalidReviewError, Location, SheetRow, Upload

LONGEST_NOTE = 10_000
# Agreement is worked out for every pair of reviewers, in every report.
MOST_REVIEWERS = 50


class Bound(NamedTuple):
    subject: Subject
    answer: Answer
    clears_notes: bool = False

    def replacing(self, earlier: Answer | None) -> Answer:
        """The answer to store in place of `earlier`, whose note stays unless this one has or clears one."""
        if earlier is None or self.answer.notes or self.clears_notes:
            return self.answer
        return self.answer.model_copy(update={"notes": earlier.notes})


def require_one_reviewer(upload: Upload, reviewer_id: str) -> None:
    """Refuse rows in another's name, such as those of a colleague's workbook: they would replace theirs."""
    named = {row.reviewer_id for row in upload.rows} - {""}
    if others := sorted(name for name in named if reviewer_key(name) != reviewer_key(reviewer_id)):
        raise InvalidReviewError(
            f"The file names {listing(map(quote, others))} as its reviewer, but it is uploaded as "
            f"{quote(reviewer_id)}. Correct its reviewer_id column, or upload it as that reviewer.",
            code="other-reviewer",
        )


def bind(
    upload: Upload,
    subjects: Iterable[Subject],
    *,
    reviewer_id: str | None = None,
    format: str | None = None,
    trial: int | None = None,
) -> list[Bound]:
    """Tie each row of an upload to one of `subjects`. The options supply what a row leaves out."""
    binder = _Binder(
        upload, Directory(subjects), reviewer_id or "", About("", "", format or "", str(trial or ""))
    )
    for row in upload.rows:
        binder.add(row)
    upload.refuse_if_faulty()
    if not binder.taken:
        untouched = f" It has {plural(upload.skipped, 'untouched row')}." if upload.skipped else ""
        raise InvalidReviewError(f"The review has no answered row.{untouched}", code="no-answers", errors=[])
    answers = [bound for _, bound in binder.taken.values()]
    check_reviewer_count(each.answer for each in answers)
    return answers


def check_reviewer_count(answers: Iterable[Answer]) -> None:
    reviewers = {reviewer_key(name) for name in {answer.reviewer_id for answer in answers}}
    if len(reviewers) > MOST_REVIEWERS:
        raise InvalidReviewError(
            f"A run has at most {MOST_REVIEWERS} reviewers, and this would make {len(reviewers):,}. "
            "Did a spreadsheet count the reviewer_id up as it was filled down?",
            code="too-many-reviewers",
        )


class _Binder:
    def __init__(self, upload: Upload, directory: Directory, reviewer_id: str, fallback: About) -> None:
        self.fault = upload.fault
        self.directory = directory
        self.reviewer_id = reviewer_id
        self.fallback = fallback
        self.taken: dict[tuple[object, ...], tuple[Location, Bound]] = {}
        self._threats: dict[int, dict[str, ThreatLabels]] = {}

    def add(self, row: SheetRow) -> None:
        """Check every part of the row, so that one refusal names all that is wrong with it."""
        reviewer_id = (row.reviewer_id or self.reviewer_id).strip()
        faults = [("reviewer_id", reviewer_fault(reviewer_id)), *_value_faults(row)]
        subject = threat = None
        try:
            subject = self.directory.find(row.about, self.fallback)
            threat = None if row.sheet == "overall" else self._threat(subject, row.threat_id)
        except NoPredictionError as error:
            faults.append((error.column, str(error)))
        found = [(column, message) for column, message in faults if message]
        for column, message in found:
            self.fault(row.place, column, message)
        if subject and row.values and not found:
            bound = Bound(subject, _answer(row, row.values, reviewer_id, threat), row.clears_notes)
            self._take((id(subject), reviewer_key(reviewer_id), row.sheet, threat), row.place, bound)

    def _threat(self, subject: Subject, threat_id: str) -> ThreatLabels:
        if id(subject) not in self._threats:
            self._threats[id(subject)] = {normalise(threat.id): threat for threat in subject.threats}
        if threat := self._threats[id(subject)].get(normalise(threat_id)):
            return threat
        prediction = f"{subject.system_id}/{subject.format}"
        message = (
            f"{prediction} has no threat {quote(threat_id)}." if threat_id else "The row names no threat."
        )
        raise NoPredictionError("threat_id", message)

    def _take(self, key: tuple[object, ...], place: Location, bound: Bound) -> None:
        first, (subject, earlier, _) = self.taken.setdefault(key, (place, bound))
        if earlier is bound.answer:
            return
        ours, theirs = (each.model_dump(exclude={"reviewer_id", "notes"}) for each in (bound.answer, earlier))
        if differing := [name for name in ours if ours[name] != theirs[name]]:
            message = f"The same reviewer gives a different {listing(differing)} in {first}. Keep one answer."
            self.fault(place, differing[0], message)
        elif bound.answer.notes not in earlier.notes:
            notes = f"{earlier.notes}\n{bound.answer.notes}".strip()
            if len(notes) > LONGEST_NOTE:
                self.fault(place, "notes", f"With those in {first}, the notes are too long.")
            else:
                self.taken[key] = first, Bound(subject, earlier.model_copy(update={"notes": notes}))


def _value_faults(row: SheetRow) -> Iterable[tuple[str, str]]:
    if len(row.notes) > LONGEST_NOTE:
        yield "notes", f"A note has at most {LONGEST_NOTE:,} characters."
    values = row.values or {}
    for name in ("stride", "cia"):
        if both := sorted(set(values.get(f"{name}_add", "")) & set(values.get(f"{name}_remove", ""))):
            yield f"{name}_remove", f"The row both adds and removes {listing(both)}."


def _answer(row: SheetRow, values: dict[str, Any], reviewer_id: str, threat: ThreatLabels | None) -> Answer:
    common = {"reviewer_id": reviewer_id, "notes": row.notes.replace("\r\n", "\n").replace("\0", "")}
    if threat is None:
        return OverallAnswer.model_validate(values | common)
    common["threat_id"] = threat.id
    if row.sheet == "threats":
        return ThreatAnswer.model_validate(values | common)
    stride, cia = (
        _corrected(values, "stride", threat.stride, STRIDE),
        _corrected(values, "cia", threat.cia, CIA),
    )
    return LabelAnswer.model_validate(common | {"stride": stride, "cia": cia})


def _corrected(values: dict[str, Any], name: str, models: str, alphabet: str) -> str:
    """The reviewer's letters: given in full, or as changes to the model's."""
    held = {*values.get(name, models), *values.get(f"{name}_add", "")} - set(values.get(f"{name}_remove", ""))
    return "".join(letter for letter in alphabet if letter in held)
