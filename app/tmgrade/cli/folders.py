"""Grading run folders for any command, with whatever was passed over named on stderr."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from tmgrade.cli.options import split
from tmgrade.cli.output import warn
from tmgrade.core.vocabulary import Rubric
from tmgrade.gold import Gold
from tmgrade.gold.catalog import load_catalog
from tmgrade.gold.loading import GoldSet, find_gold, load_all_gold
from tmgrade.grading.matchers import MatcherChoice, fetch_if_needed, model_dir
from tmgrade.runner.answering.recipe import Recipe, folder_recipe
from tmgrade.runs.evidence import unread_expectations
from tmgrade.runs.files import slot_of
from tmgrade.runs.folder import GradedRun, grade_run
from tmgrade.runs.plan import Slot, choose_systems


@dataclass(frozen=True)
class Folders:
    """The options that say what a run folder is graded against, and which slots it should have."""

    gold: Path | None
    catalog: Path | None
    systems: list[str] | None
    formats: list[str] | None
    trials: int | None
    suite: str | None = None
    rubric: Rubric | None = None
    matcher: MatcherChoice | None = None

    def grade(self, folder: Path, reviews: list[Path] | None = None) -> GradedRun:
        return self.following(folder_recipe(folder))._grade(folder, reviews)

    def following(self, recipe: Recipe | None) -> "Folders":
        """A folder that `tmgrade run` made says what it expects, where no option does."""
        if recipe is None:
            return self
        return replace(
            self,
            systems=self.systems or (None if self.suite else recipe.systems),
            formats=self.formats or [*recipe.formats],
            trials=self.trials or recipe.trials,
            rubric=self.rubric or recipe.rubric,
        )

    def _grade(self, folder: Path, reviews: list[Path] | None) -> GradedRun:
        gold = checked_gold(self.gold)
        chosen = choose_systems(gold, split(self.systems), self.suite)
        run = grade_run(
            folder,
            gold,
            suite=self.suite,
            rubric=self.rubric,
            matcher=ready_matcher(self.matcher, chosen.values()),
            catalog=load_catalog(self.catalog),
            systems=split(self.systems),
            formats=split(self.formats),
            trials=1 if self.trials is None else self.trials,
        )
        return with_sheets(run, reviews)


def ready_matcher(choice: MatcherChoice | None, systems: Iterable[Gold]) -> MatcherChoice:
    """Fetch the model if this is the first command to need it. Without it, all else still works."""
    if choice != "none" and (failure := fetch_if_needed(systems, model_dir())):
        warn(f"warning: {failure}")
    return choice or "built-in"


def checked_gold(path: Path | None) -> GoldSet:
    gold = load_all_gold(path)
    for unread in unread_expectations(gold):
        warn(f"warning: {unread.message}")
    return gold


def gold_of_file(file: Path, gold: GoldSet, system: str | None) -> tuple[Gold | GoldSet, Slot | None]:
    """A file that lies in a run folder is that slot, as it would be with the rest."""
    slot = slot_of(file.absolute(), "threats")
    if slot and slot.system_id not in gold:
        slot = None
    # A JSON file may say its own system, which then stands.
    by_name = file.stem if file.stem in gold and file.suffix.lower() != ".json" else None
    system = system or (slot.system_id if slot else by_name)
    return find_gold(gold, system) if system else gold, slot


def with_sheets(run: GradedRun, reviews: list[Path] | None) -> GradedRun:
    if reviews:
        from tmgrade.runs.folder_reviews import attach_reviews

        run = attach_reviews(run, reviews)
    for line in run.folder.ignored:
        warn(f"ignored: {line}")
    return run
