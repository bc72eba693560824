"""Grading run folders for any command, with whatever was passed over named on stderr."""

from dataclasses import dataclass
from pathlib import Path

from tmgrade.cli.options import split
from tmgrade.cli.output import warn
from tmgrade.gold.catalog import load_catalog
from tmgrade.gold.loading import GoldSet, load_gold_set
from tmgrade.runs.evidence import unread_expectations
from tmgrade.runs.folder import GradedRun, grade_run


@dataclass(frozen=True)
class Folders:
    """The options that say what a run folder is graded against, and which slots it should have."""

    gold: Path | None
    catalog: Path | None
    systems: list[str] | None
    formats: list[str] | None
    trials: int | None

    def grade(self, folder: Path, reviews: list[Path] | None = None) -> GradedRun:
        run = grade_run(
            folder,
            checked_gold(self.gold),
            catalog=load_catalog(self.catalog),
            systems=split(self.systems),
            formats=split(self.formats),
            trials=1 if self.trials is None else self.trials,
        )
        return with_sheets(run, reviews)


def checked_gold(path: Path | None) -> GoldSet:
    gold = load_gold_set(path)
    for unread in unread_expectations(gold):
        warn(f"warning: {unread.message}")
    return gold


def with_sheets(run: GradedRun, reviews: list[Path] | None) -> GradedRun:
    if reviews:
        from tmgrade.runs.folder_reviews import attach_reviews

        run = attach_reviews(run, reviews)
    for line in run.folder.ignored:
        warn(f"ignored: {line}")
    return run
