"""Which matcher a grading with no server uses."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Literal

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import quote
from tmgrade.gold import Gold
from tmgrade.grading.matching.known.absent import TURNED_OFF, UNAVAILABLE, NoMatcher
from tmgrade.grading.matching.known.files import fetch_matcher, find_matcher
from tmgrade.grading.matching.known.pinned import FILES, PinnedFile
from tmgrade.grading.matching.known.result import Matcher

MatcherChoice = Literal["built-in", "none"]


def model_dir() -> Path | None:
    return Path(named) if (named := os.environ.get("TMGRADE_MODEL_DIR")) else None


def choose_matcher(choice: str, systems: Iterable[Gold]) -> Matcher | NoMatcher:
    """It never downloads, and looks for the model only where some system needs it."""
    if choice not in ("built-in", "none"):
        raise TmgradeError(f"The matcher is built-in or none, not {quote(str(choice))}.")
    if choice == "none" or not any(gold.needs_matcher for gold in systems):
        return TURNED_OFF
    return installed_matcher(model_dir())


def installed_matcher(folder: Path | None) -> Matcher | NoMatcher:
    """A damaged model is as good as none: everything else is still graded, and a fetch replaces it."""
    matcher = find_matcher(folder)
    return matcher if matcher and all(_is_intact(file, folder) for file in FILES) else UNAVAILABLE


def _is_intact(file: PinnedFile, folder: Path | None) -> bool:
    try:
        state = file.path(folder).stat()
    except OSError:
        return False
    return _checked(file, folder, (state.st_size, state.st_ctime_ns))


@lru_cache(maxsize=16)
def _checked(file: PinnedFile, folder: Path | None, _state: tuple[int, int]) -> bool:
    """A file is read again only once it has changed."""
    return file.is_intact(folder)


def fetch_if_needed(systems: Iterable[Gold], folder: Path | None) -> str | None:
    """For a command as it starts, never for a request. Returns what to warn of if the download fails."""
    if any(gold.needs_matcher for gold in systems) and installed_matcher(folder) is UNAVAILABLE:
        try:
            fetch_matcher(folder)
        except TmgradeError as error:
            return f"Known threats will not be matched. {error.detail}"
    return None
