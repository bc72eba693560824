"""Which file of a run folder fills which slot."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tmgrade.core.errors import TmgradeError
from tmgrade.core.jsonio.validation import read_shaped
from tmgrade.core.text.phrasing import did_you_mean
from tmgrade.core.vocabulary import FORMATS, Rubric
from tmgrade.reports.usage import Usage
from tmgrade.runs.plan import Slot

# The folder of judges' verdicts. No system's id starts like this.
VERDICTS = "_verdicts"
UNEXPECTED = "is a format or trial that the run does not expect."

_SLOT_NAME = re.compile(rf"({'|'.join(FORMATS)})(?:\.([0-9]{{1,9}}))?\.(?![0-9]+$)([^.]+)", re.IGNORECASE)


@dataclass(frozen=True)
class RunFolder:
    """The file of each slot that has one, and a line about everything else in the folder."""

    files: dict[Slot, Path] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    path: Path | None = None


def scan_folder(
    path: Path, systems: Iterable[str], formats: Sequence[str], trials: int, rubric: Rubric = "full"
) -> RunFolder:
    """Find the expected slots' files. What is present never changes what is expected."""
    if not path.is_dir():
        raise TmgradeError(f"{path} is not a folder.")
    found = RunFolder(path=path)
    claims: dict[Slot, list[Path]] = defaultdict(list)
    for slot, file in _named_files(path, sorted(systems), formats, rubric, found.ignored):
        if slot.format in formats and 1 <= slot.trial <= trials:
            claims[slot].append(file)
        else:
            found.ignored.append(f"{file} {UNEXPECTED}")
    for slot, files in claims.items():
        first, *rivals = [file for file in files if file.suffix.lower() == ".json"] or files
        if rivals:
            raise TmgradeError(f"{first} and {rivals[0]} are both the slot {slot}. Keep one.")
        found.files[slot] = first
        found.ignored.extend(f"{file} gives way to {first.name}." for file in files if file != first)
    return found


def slot_of(file: Path, rubric: Rubric = "full") -> Slot | None:
    """The slot of a file that lies in its system's folder. The rubric `full` reads only JSON files."""
    named = _SLOT_NAME.fullmatch(file.name)
    if named and (rubric != "full" or named[3].lower() == "json"):
        return Slot._make((file.parent.name, named[1].lower(), int(named[2] or 1)))
    return None


def usage_file(file: Path) -> Path:
    """Where a slot's usage is kept, as JSON: hidden, beside its answer."""
    return file.with_name(f".{file.stem}.usage.json")


def read_usage(file: Path) -> Usage:
    return read_shaped(kept, Usage) if (kept := usage_file(file)).exists() else Usage()


def write_whole(file: Path, content: bytes) -> None:
    """Write a file atomically, since a resumed run takes any file that exists for finished work."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    with draft.open("wb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)


def _named_files(
    path: Path, systems: list[str], formats: Sequence[str], rubric: Rubric, ignored: list[str]
) -> Iterator[tuple[Slot, Path]]:
    flat, extension = rubric != "full" and len(formats) == 1, "json" if rubric == "full" else "<extension>"
    for entry in _visible(path):
        if entry.is_dir() and entry.name in systems:
            for file in _visible(entry):
                if slot := slot_of(file, rubric):
                    yield slot, file
                else:
                    ignored.append(
                        f"{file} is not named <format>.{extension} or <format>.<trial>.{extension}."
                    )
        elif flat and not entry.is_dir():
            if entry.stem in systems:
                yield Slot._make((entry.stem, formats[0], 1)), entry
            else:
                hint = did_you_mean(entry.stem, systems)
                ignored.append(f"{entry} is not named after a system that the run expects.{hint}")
        else:
            hint = did_you_mean(entry.name, systems) if entry.is_dir() else ""
            ignored.append(f"{entry} is not the folder of a system that the run expects.{hint}")


def _visible(folder: Path) -> list[Path]:
    return sorted(it for it in folder.iterdir() if not it.name.startswith(".") and it.name != VERDICTS)
