"""Grading run folders for any command, with whatever was passed over named on stderr."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from tmgrade.cli.options import split
from tmgrade.cli.output import warn
from tmgrade.core.errors import TmgradeError
from tmgrade.core.vocabulary import Rubric
from tmgrade.gold import Gold
from tmgrade.gold.catalog import load_catalog
from tmgrade.gold.loading import GoldSet, find_gold, load_all_gold
from tmgrade.grading.matchers import MatcherChoice, fetch_if_needed, model_dir
from tmgrade.grading.method import choose_rubric
from tmgrade.reports.judges import MATCHER
from tmgrade.runner.answering.recipe import Recipe, folder_recipe
from tmgrade.runs import remembered
from tmgrade.runs.evidence import unread_expectations
from tmgrade.runs.files import UNEXPECTED, slot_of
from tmgrade.runs.folder import GradedRun, grade_run, read_prediction
from tmgrade.runs.plan import Slot, choose_systems
from tmgrade.runs.remembered import Remembered, recall, remember


@dataclass(frozen=True)
class Folders:
    """The options that say what a run folder is graded against, and which slots it should have."""

    gold: list[Path] | None
    catalog: Path | None
    systems: list[str] | None
    formats: list[str] | None
    trials: int | None
    suite: str | None = None
    rubric: Rubric | None = None
    matcher: MatcherChoice | None = None
    judge: str | None = None
    fields: dict[str, str] | None = None

    def grade(self, folder: Path, reviews: list[Path] | None = None) -> GradedRun:
        """Grade a folder as the options say, else as it remembers. It remembers what it is first told."""
        recipe = folder_recipe(folder)
        options = self.following(recipe).recalling(folder)
        gold = checked_gold(options.gold)
        run = options._grade(folder, gold)
        if kept := remember(folder, self._worth_keeping(folder, gold, run, recipe)):
            warn(f"The folder now remembers its {', '.join(kept)}, in {folder / remembered.FILE}.")
        return with_sheets(run, reviews)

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
            judge=self.judge or recipe.judge,
            fields=self.fields or recipe.fields,
        )

    def recalling(self, folder: Path) -> "Folders":
        """With what the folder was told before, where no option says otherwise."""
        kept = {name: value for name, value in recall(folder) if getattr(self, name) is None}
        if self.systems or self.suite:
            kept |= {"systems": self.systems, "suite": self.suite}
        return replace(self, **kept)

    def _worth_keeping(
        self, folder: Path, gold: GoldSet, run: GradedRun, recipe: Recipe | None
    ) -> Remembered:
        """Options that leave out some of the folder's answers are a look at a part, and are not kept."""
        told = Remembered(gold=self.gold, fields=self.fields)
        left_out = {name for entry in folder.iterdir() for name in (entry.name, entry.stem)} & (
            gold.keys() - run.plan.gold.keys()
        )
        if recipe or not run.reports:
            return told if run.reports else Remembered()
        told.rubric = self.rubric
        if not left_out:
            told.suite, told.systems = self.suite, split(self.systems)
        if not any(UNEXPECTED in line for line in run.folder.ignored):
            told.formats, told.trials = split(self.formats), self.trials
        return told

    def _grade(self, folder: Path, gold: GoldSet) -> GradedRun:
        chosen = choose_systems(gold, split(self.systems), self.suite)
        if self.rubric is None and choose_rubric(None, chosen.values()) == "full":
            _require_pack(folder)
        return grade_run(
            folder,
            gold,
            suite=self.suite,
            rubric=self.rubric,
            matcher=ready_matcher(self.matcher, chosen.values()),
            judge=self.judge or MATCHER,
            fields=self.fields,
            catalog=load_catalog(self.catalog),
            systems=split(self.systems),
            formats=split(self.formats),
            trials=1 if self.trials is None else self.trials,
        )


def _require_pack(folder: Path) -> None:
    """A run never guesses its rubric, and under `full` a folder of other dialects would score 0."""
    files = [it for it in (*folder.glob("[!._]*"), *folder.glob("[!._]*/[!._]*")) if it.is_file()]
    if files and not any(slot_of(file) and not _is_foreign(file) for file in files):
        raise TmgradeError(
            f"{folder} holds no prompt pack document. "
            "Add --rubric threats, or --rubric inventory, which read any dialect.",
            code="rubric-needed",
        )


def _is_foreign(file: Path) -> bool:
    from tmgrade.formats.dialects.registry import foreign_dialect

    try:
        return foreign_dialect(read_prediction(file)) is not None
    except OSError:  # grading names it
        return False


def ready_matcher(choice: MatcherChoice | None, systems: Iterable[Gold]) -> MatcherChoice:
    """Fetch the model if this is the first command to need it. Without it, all else still works."""
    if choice != "none" and (failure := fetch_if_needed(systems, model_dir())):
        warn(f"warning: {failure}")
    return choice or "built-in"


def checked_gold(path: list[Path] | None) -> GoldSet:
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
