"""What a run folder remembers of how it is graded, so that it has to be told only once."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from tmgrade.core.jsonio.validation import read_shaped
from tmgrade.core.vocabulary import Rubric
from tmgrade.gold.loading import BUNDLED
from tmgrade.reports.inputs import Input
from tmgrade.runs.files import write_whole

FILE = ".grading.json"


class Remembered(Input):
    """The options of `tmgrade grade` that a folder keeps. In the file, gold's paths are relative to it."""

    gold: list[Path] | None = None
    rubric: Rubric | None = None
    suite: str | None = None
    systems: list[str] | None = None
    formats: list[str] | None = None
    trials: int | None = None
    fields: dict[str, str] | None = None


def recall(folder: Path) -> Remembered:
    kept = read_shaped(file, Remembered) if (file := folder / FILE).is_file() else Remembered()
    if kept.gold:
        kept.gold = [it if it == Path(BUNDLED) else (folder / it).resolve() for it in kept.gold]
    return kept


def remember(folder: Path, told: Remembered) -> list[str]:
    """Save the options that the folder does not have yet, and return their names.

    Saved options stay, so that a look at part of a run, or under a laxer rubric, changes no later result. A
    read-only folder saves nothing.
    """
    kept = recall(folder)
    new = {name: value for name, value in told if value and not getattr(kept, name)}
    if kept.systems or kept.suite:
        new = {name: value for name, value in new.items() if name not in ("systems", "suite")}
    with suppress(OSError, ValueError):
        if new and folder.stat().st_mode & stat.S_IWUSR:
            _write(folder, kept.model_copy(update=new))
            return list(new)
    return []


def remember_gold(folder: Path, gold: list[Path]) -> None:
    """Keep the gold that a folder's answers are asked from, in place of any other."""
    _write(folder, recall(folder).model_copy(update={"gold": gold}))


def _write(folder: Path, whole: Remembered) -> None:
    whole.gold = whole.gold and [_relative(each, folder) for each in whole.gold]
    write_whole(folder / FILE, whole.model_dump_json(indent=2, exclude_none=True).encode() + b"\n")


def _relative(gold: Path, folder: Path) -> Path:
    """The gold's path from the run folder, so that a checkout which holds both can move."""
    return Path(os.path.relpath(gold.resolve(), folder.resolve())) if gold.exists() else gold
