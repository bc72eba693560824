"""Where a run's answers go: a folder, or a server."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from tmgrade.client import Client
from tmgrade.core.errors import ConflictError, TmgradeError
from tmgrade.gold.loading import find_gold, in_suite, load_all_gold
from tmgrade.gold.task import has_description
from tmgrade.reports.resources import RunInfo
from tmgrade.reports.usage import Usage
from tmgrade.runner.answering.recipe import AUTHOR, RECIPE_FILE, Recipe, folder_recipe
from tmgrade.runner.answering.stored import Stored
from tmgrade.runner.answering.tasks import GoldTasks, TaskSource
from tmgrade.runs.failed_calls import is_failed_call
from tmgrade.runs.files import scan_folder, usage_file, write_whole
from tmgrade.runs.folder import read_prediction
from tmgrade.runs.plan import Slot
from tmgrade.runs.remembered import recall, remember_gold


class Destination(Protocol):
    """Where a run is kept: it gives the tasks, knows which slots are filled, and stores answers."""

    @property
    def tasks(self) -> TaskSource: ...

    def systems(self, suite: str | None) -> list[str]: ...

    def has_description(self, system_id: str) -> bool: ...

    def begun(self) -> Recipe | None: ...

    def filled(self, recipe: Recipe) -> dict[Slot, Stored]: ...

    def begin(self, recipe: Recipe) -> None: ...

    def store(self, slot: Slot, answer: bytes, usage: Usage) -> None: ...


class FolderDestination:
    """A run folder. Without `gold`, it has the gold that it remembers."""

    def __init__(self, folder: Path, gold: list[Path] | None) -> None:
        self._folder, self._named_gold = folder, gold
        self._gold = load_all_gold(gold or recall(folder).gold)
        self._files: dict[Slot, Path] = {}
        self._extension = "json"
        self.tasks = GoldTasks(self._gold)

    def systems(self, suite: str | None) -> list[str]:
        return list(in_suite(self._gold, suite))

    def has_description(self, system_id: str) -> bool:
        return has_description(find_gold(self._gold, system_id))

    def begun(self) -> Recipe | None:
        return folder_recipe(self._folder)

    def filled(self, recipe: Recipe) -> dict[Slot, Stored]:
        if self._folder.exists():
            found = scan_folder(self._folder, recipe.systems, recipe.formats, recipe.trials, recipe.rubric)
            self._files = found.files
        return {
            slot: Stored(
                is_failed_call(read_prediction(file)), datetime.fromtimestamp(file.stat().st_mtime, UTC)
            )
            for slot, file in self._files.items()
        }

    def begin(self, recipe: Recipe) -> None:
        # Outside `full` an answer may be in any dialect.
        self._extension = "json" if recipe.rubric == "full" else "txt"
        write_whole(self._folder / RECIPE_FILE, recipe.model_dump_json(indent=2).encode())
        if self._named_gold:
            remember_gold(self._folder, self._named_gold)

    def store(self, slot: Slot, answer: bytes, usage: Usage) -> None:
        file = self._files.get(slot) or self._folder / f"{slot}.{self._extension}"
        write_whole(usage_file(file), usage.model_dump_json(exclude_none=True).encode())
        write_whole(file, answer)


class ServerDestination:
    """A run on a server. A token with only the scope `submit` is enough."""

    def __init__(self, client: Client, run: str) -> None:
        self._client, self._run = client, run
        self._info: RunInfo | None = None
        self.tasks = client

    def systems(self, suite: str | None) -> list[str]:
        return [each.system_id for each in self._client.systems(suite)]

    def has_description(self, system_id: str) -> bool:
        try:
            self._client.description(system_id)
        except TmgradeError as error:
            if error.status != 404:
                raise
            return False
        return True

    def begun(self) -> Recipe | None:
        try:
            self._info = info = self._client.run(self._run)
        except TmgradeError as error:
            if error.status != 404:
                raise
            return None
        if info.sealed:
            raise ConflictError(f"The run {self._run} is sealed, so it takes no answers.", code="run-sealed")
        author = {key: str(info.metadata[key]) for key in AUTHOR if info.metadata.get(key) is not None}
        return Recipe(**info.model_dump(include=set(Recipe.model_fields)), **author)

    def filled(self, recipe: Recipe) -> dict[Slot, Stored]:
        if self._info is None:
            return {}
        return {
            Slot(each.system_id, each.format, each.trial): Stored(each.failed_call, each.created_at)
            for each in self._client.slots(self._run)
        }

    def begin(self, recipe: Recipe) -> None:
        self._client.declare(self._run, **recipe.declaration)

    def store(self, slot: Slot, answer: bytes, usage: Usage) -> None:
        self._client.submit(self._run, answer, **slot._asdict(), record_failure=True, **usage.model_dump())
