"""What a run asks for and who answers, which stay the same when it resumes."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from tmgrade.errors import ConflictError
from tmgrade.jsonio.validation import read_shaped
from tmgrade.reports.inputs import Input
from tmgrade.runs.plan import Slot
from tmgrade.vocabulary import Format, Rubric

RECIPE_FILE = ".run.json"


class Wishes(NamedTuple):
    """What was named. The rest is as the run began, or in a new run the default."""

    systems: Sequence[str] | None = None
    suite: str | None = None
    formats: Sequence[str] | None = None
    trials: int | None = None
    rubric: Rubric | None = None


class Recipe(Input):
    systems: list[str]
    formats: list[Format]
    trials: int
    rubric: Rubric
    # Null in a run that something else declared.
    model: str | None = None
    prompt_version: str | None = None

    @property
    def slots(self) -> list[Slot]:
        """Trial by trial, so that a run which stops early covers as many systems as it can."""
        every = product(range(1, self.trials + 1), self.formats, self.systems)
        return [Slot(system, format, trial) for trial, format, system in every]

    def require_same_author(self, begun: "Recipe") -> None:
        for noun, old, new in (
            ("model or command", begun.model, self.model),
            ("prompt", begun.prompt_version, self.prompt_version),
        ):
            if old not in (None, new):
                raise ConflictError(
                    f"This run began with the {noun} {old}, not {new}. Name another run.", code="run-differs"
                )


def folder_recipe(folder: Path) -> Recipe | None:
    """What `tmgrade run` was asked for in this folder, if it made it."""
    return read_shaped(file, Recipe) if (file := folder / RECIPE_FILE).is_file() else None
