"""What a run asks for and who answers, which stay the same when it resumes."""

from collections.abc import Sequence, Set
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import AwareDatetime, Field, JsonValue

from tmgrade.core.errors import ConflictError
from tmgrade.core.jsonio.validation import read_shaped
from tmgrade.core.text.phrasing import listing
from tmgrade.core.vocabulary import Format, Rubric
from tmgrade.reports.inputs import Input
from tmgrade.runs.plan import Slot

RECIPE_FILE = ".run.json"
# Who answers, by the keys under which a server keeps it as metadata.
AUTHOR = {"model": "model or command", "model_options": "model options", "prompt_version": "prompt"}


class RequestedOptions(NamedTuple):
    """The options that the user gave. The rest stay as the run began, or take their defaults."""

    systems: Sequence[str] | None = None
    suite: str | None = None
    formats: Sequence[str] | None = None
    trials: int | None = None
    rubric: Rubric | None = None
    metadata: dict[str, str] | None = None
    judge: str | None = None
    fields: dict[str, str] | None = None


class Recipe(Input):
    """A run's slots, rubric, judge and labels, and who answers. A folder keeps it in `RECIPE_FILE`."""

    systems: list[str]
    formats: list[Format]
    trials: int
    rubric: Rubric
    # Null in a run that something else declared.
    model: str | None = None
    model_options: str | None = None
    prompt_version: str | None = None
    metadata: dict[str, JsonValue] = Field(default_factory=dict)
    judge: str | None = None
    fields: dict[str, str] | None = None
    # When a folder's first answer was asked for, since copying a folder renews its files' times.
    begun_at: AwareDatetime | None = None

    @property
    def declaration(self) -> dict[str, Any]:
        """The arguments with which a server's run is declared."""
        labels = {key: value for key, value in self.metadata.items() if key not in AUTHOR}
        author = self.model_dump(include=set(AUTHOR), exclude_none=True)
        return self.model_dump(exclude={*AUTHOR, "begun_at"}) | {"metadata": labels | author}

    @property
    def slots(self) -> list[Slot]:
        """The slots, trial by trial, so that a run which stops early covers as many systems as it can."""
        every = product(range(1, self.trials + 1), self.formats, self.systems)
        return [Slot(system, format, trial) for trial, format, system in every]

    def require_continues(self, begun: "Recipe", stored: Set[Slot]) -> None:
        """Refuse to resume a run with another author or rubric, or without a stored answer's slot."""
        if not stored:
            return
        for key, noun in (AUTHOR if begun.model else {}).items():
            if (old := getattr(begun, key)) != (new := getattr(self, key)):
                raise _differs(f"This run began with the {noun} {old or 'none'}, not {new or 'none'}.")
        if self.rubric != begun.rubric:
            raise _differs(f"This run began with the rubric {begun.rubric}, not {self.rubric}.")
        if left_out := sorted(map(str, stored - set(self.slots))):
            raise _differs(f"These options leave out stored answers: {listing(left_out, 4)}.")


def _differs(how: str) -> ConflictError:
    return ConflictError(f"{how} Name another run.", code="run-differs")


def folder_recipe(folder: Path) -> Recipe | None:
    """What `tmgrade run` was asked for in this folder, if it made it."""
    return read_shaped(file, Recipe) if (file := folder / RECIPE_FILE).is_file() else None
