"""Finding the matcher's models, and downloading them."""

import os
from pathlib import Path

from tmgrade.core.errors import TmgradeError
from tmgrade.grading.matching.known.builtin import BuiltinMatcher
from tmgrade.grading.matching.known.pinned import FILES, PinnedFile
from tmgrade.grading.matching.known.result import Matcher


def find_matcher(folder: Path | None) -> Matcher | None:
    """The matcher, if its models are in `folder`, or with no folder in the Hugging Face cache."""
    present = all(os.path.isfile(file.path(folder)) for file in FILES)  # noqa: PTH113
    return _matcher_in(folder) if present else None


def fetch_matcher(folder: Path | None) -> Matcher:
    """The matcher, after downloading whichever of its models' files is absent or damaged."""
    for file in FILES:
        if not file.is_intact(folder):
            _download(file, folder)
            file.checked(folder)
    return _matcher_in(folder)


def _matcher_in(folder: Path | None) -> Matcher:
    return BuiltinMatcher(folder and folder.expanduser().absolute())


def _download(file: PinnedFile, folder: Path | None) -> None:
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(
            file.repository,
            file.name,
            revision=file.revision,
            local_dir=file.home(folder) if folder else None,
            force_download=file.path(folder).exists(),
        )
    except Exception as error:  # the hub's client raises its own errors, its transport's and the disk's
        # It wraps a failed request in advice about its cache.
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise TmgradeError(
            f"Could not download {file.name} of {file.repository} to {file.home(folder)}: {cause}. On a"
            " machine that is online, run `tmgrade model fetch --model-dir DIR`; then copy DIR here and set"
            " TMGRADE_MODEL_DIR.",
            code="model-unavailable",
        ) from error
