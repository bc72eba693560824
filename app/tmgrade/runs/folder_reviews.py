"""Expert review of a run folder, with no server."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tmgrade.core.errors import TmgradeError, TooLargeError
from tmgrade.formats.dialects.registry import read_model
from tmgrade.reports.answers import Answer
from tmgrade.review.binding import bind
from tmgrade.review.blank import SheetEntry, choose
from tmgrade.review.directory import folder_prediction_id
from tmgrade.review.model import Reviewed, Subject
from tmgrade.review.rows import Location, Upload
from tmgrade.review.uploads import read_upload
from tmgrade.runs.folder import GradedRun, read_prediction
from tmgrade.runs.plan import Slot, subject_of

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".xls", ".ods")


def attach_reviews(run: GradedRun, paths: Sequence[Path]) -> GradedRun:
    """The run with the answers in these files and folders. What was passed over joins `folder.ignored`.

    Each path is one upload, so a later path replaces an earlier one's answers. Two files in one folder
    must agree, because nothing says which is the later.
    """
    subjects = _subjects(run)
    answers: dict[Slot, list[Answer]] = defaultdict(list, {slot: [*had] for slot, had in run.answers.items()})
    for path in paths:
        upload = _read(path)
        try:
            bound = bind(upload, subjects)
        except TmgradeError as error:
            raise type(error)(f"{path}: {error.detail}", code=error.code, **error.extra) from None
        for each in bound:
            answers[_slot(each.subject)].append(each.answer)
        run.folder.ignored.extend(upload.warnings)
    return replace(run, answers=dict(answers))


def entries_of(run: GradedRun) -> list[SheetEntry]:
    """The predictions that go on the run's blank sheets."""
    chosen = choose(Reviewed(subject) for subject in _subjects(run))
    return [
        SheetEntry(
            subject,
            read_model(
                read_prediction(run.folder.files[slot]), run.scores[slot].rubric, fields=run.plan.fields
            ),
        )
        for subject, slot in zip(chosen, map(_slot, chosen), strict=True)
    ]


def _subjects(run: GradedRun) -> list[Subject]:
    return [
        subject_of(slot, score, run.plan.gold[slot.system_id], folder_prediction_id(score.document_sha256))
        for slot, score in sorted(run.scores.items())
    ]


def _slot(subject: Subject) -> Slot:
    return Slot._make((subject.system_id, subject.format, subject.trial))


def _read(path: Path) -> Upload:
    upload = Upload()
    if not path.is_dir():
        _read_file(path, upload)
        return upload
    for file in sorted(path.rglob("*")):
        # Editors and spreadsheets leave lock files beside an open sheet.
        if file.is_dir() or any(part.startswith((".", "~$")) for part in file.relative_to(path).parts):
            continue
        if file.suffix.lower() in _SUFFIXES or (file.suffix.lower() == ".txt" and _has_rows(file)):
            _read_file(file, upload)
        else:
            upload.warnings.append(f"{file} is not a review sheet.")
    return upload


def _has_rows(file: Path) -> bool:
    """Whether a text file is a sheet. Excel saves "Unicode text" under the same suffix as a README."""
    trial = Upload()
    _read_file(file, trial)
    return bool(trial.rows) or any(fault.place.row for fault in trial.faults)


def _read_file(file: Path, upload: Upload) -> None:
    try:
        read_upload(read_prediction(file), file=str(file), into=upload)
    except OSError as error:
        upload.fault(Location(str(file)), None, f"{error.strerror}.")
    except TooLargeError as error:
        upload.fault(Location(str(file)), None, error.detail)
