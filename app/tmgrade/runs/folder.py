"""Grading a run folder, `<system_id>/<format>.json`, with no server."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from tmgrade.errors import TmgradeError
from tmgrade.gold.catalog import Catalog, load_catalog
from tmgrade.gold.loading import GoldSet, load_gold_set
from tmgrade.grade import grade_slot, with_reviews
from tmgrade.limits import DEFAULT_LIMITS, Limits
from tmgrade.reports.prediction import Report
from tmgrade.reports.run import RunReport
from tmgrade.review.model import Answer, Reviewed
from tmgrade.runs.plan import Plan, Score, Slot, make_plan, subject_of
from tmgrade.runs.report import RunState, run_report
from tmgrade.runs.tally import Filled, tally_slots, trial_of
from tmgrade.text.phrasing import did_you_mean
from tmgrade.vocabulary import FORMATS

_FILE_NAME = re.compile(rf"({'|'.join(FORMATS)})(?:\.([0-9]{{1,9}}))?\.json", re.IGNORECASE)


@dataclass(frozen=True)
class RunFolder:
    """The file of each slot that has one, and a line about everything else in the folder."""

    files: dict[Slot, Path] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)


def scan_folder(path: Path, systems: Iterable[str], formats: Sequence[str], trials: int) -> RunFolder:
    """Find the expected slots' files. What is present never changes what is expected."""
    if not path.is_dir():
        raise TmgradeError(f"{path} is not a folder.")
    found, expected = RunFolder(), sorted(systems)
    for folder in _visible(path):
        if not (folder.is_dir() and folder.name in expected):
            hint = did_you_mean(folder.name, expected) if folder.is_dir() else ""
            found.ignored.append(f"{folder} is not the folder of a system that the run expects.{hint}")
            continue
        for file in _visible(folder):
            if (slot := slot_of(file)) is None:
                found.ignored.append(f"{file} is not named <format>.json or <format>.<trial>.json.")
            elif slot.format not in formats or not 1 <= slot.trial <= trials:
                found.ignored.append(f"{file} is a format or trial that the run does not expect.")
            elif found.files.setdefault(slot, file) != file:
                raise TmgradeError(f"{found.files[slot]} and {file} are both the slot {slot}. Keep one.")
    return found


def read_prediction(file: Path, limits: Limits = DEFAULT_LIMITS) -> bytes:
    """A file's bytes, or just enough of them to show that it is over the limit."""
    with file.open("rb") as stream:
        return stream.read(limits.max_body_bytes + 1)


@dataclass(frozen=True)
class GradedRun:
    name: str
    plan: Plan
    folder: RunFolder
    reports: dict[Slot, Report]
    scores: dict[Slot, Score]
    catalog: Catalog
    answers: Mapping[Slot, Sequence[Answer]] = field(default_factory=dict)

    @property
    def report(self) -> RunReport:
        slots = sorted(self.scores, key=trial_of)
        tallies = tally_slots(self.plan.gold, ((slot, Filled(self.scores[slot])) for slot in slots))
        reviewed = [self.reviewed(slot) for slot in sorted(self.answers)]
        return run_report(RunState(self.name, self.plan, tallies, reviewed, self.catalog.sha256))

    def reviewed(self, slot: Slot) -> Reviewed:
        subject = subject_of(slot, self.scores[slot], self.plan.gold[slot.system_id])
        return Reviewed(subject, self.answers.get(slot, ()))

    def prediction(self, slot: Slot) -> Report:
        """One slot's report, with its reviews."""
        return with_reviews(self.reports[slot], self.reviewed(slot))


def grade_run(
    path: str | PathLike[str],
    gold: GoldSet | None = None,
    *,
    catalog: Catalog | None = None,
    systems: Sequence[str] | None = None,
    formats: Sequence[str] | None = None,
    trials: int = 1,
    limits: Limits = DEFAULT_LIMITS,
) -> GradedRun:
    """Grade a run folder. By default it is expected to hold every bundled system in three formats."""
    plan = make_plan(load_gold_set() if gold is None else gold, systems, formats, trials)
    folder = scan_folder(Path(path), plan.gold, plan.formats, plan.trials)
    run = GradedRun(Path(path).resolve().name, plan, folder, {}, {}, catalog or load_catalog())
    for slot, file in sorted(folder.files.items()):
        try:
            data = read_prediction(file, limits)
        except OSError as error:
            folder.ignored.append(f"{file} cannot be opened ({error.strerror}), so its slot is missing.")
            continue
        graded = grade_slot(data, plan.gold[slot.system_id], run.catalog, slot.format, limits)
        assert graded.score is not None
        run.reports[slot], run.scores[slot] = graded.report, graded.score
    return run


def _visible(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))


def slot_of(file: Path) -> Slot | None:
    if named := _FILE_NAME.fullmatch(file.name):
        return Slot._make((file.parent.name, named[1].lower(), int(named[2] or 1)))
    return None
