"""Where the matcher's model is, and how it gets there."""

import os
from pathlib import Path

from tmgrade.core.errors import TmgradeError
from tmgrade.grading.matching.known.builtin import BuiltinMatcher
from tmgrade.grading.matching.known.pinned import FILES, REPOSITORY, REVISION, PinnedFile
from tmgrade.grading.matching.known.result import Matcher

_PATIENCE_SECONDS = 5


def find_matcher(folder: Path | None) -> Matcher | None:
    """The matcher, if its model is in `folder`, or with no folder in the Hugging Face cache."""
    home = model_home(folder)
    return BuiltinMatcher(home) if all(os.path.isfile(home / file.name) for file in FILES) else None  # noqa: PTH113


def fetch_matcher(folder: Path | None) -> Matcher:
    """The matcher, after downloading whichever of its model's files is absent or damaged."""
    home = model_home(folder)
    for file in FILES:
        if not file.is_intact(home):
            _download(file, folder)
            file.read(home)
    return BuiltinMatcher(home)


def model_home(folder: Path | None) -> Path:
    """The folder that holds the model's files, or will."""
    if folder:
        return folder.expanduser().absolute()
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, f"models--{REPOSITORY.replace('/', '--')}", "snapshots", REVISION)


def _download(file: PinnedFile, folder: Path | None) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    home = model_home(folder)
    try:
        # The download retries for a long time, so one plain request first finds out whether it can work.
        get_hf_file_metadata(hf_hub_url(REPOSITORY, file.name, revision=REVISION), timeout=_PATIENCE_SECONDS)
        hf_hub_download(
            REPOSITORY,
            file.name,
            revision=REVISION,
            local_dir=home if folder else None,
            force_download=(home / file.name).exists(),
        )
    except Exception as error:  # the hub's client raises its own errors, its transport's and the disk's
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise TmgradeError(
            f"Could not download {file.name} of {REPOSITORY} to {home}: {cause}. On a machine that is"
            " online, run `tmgrade model fetch --model-dir DIR`; then copy DIR here and set"
            " TMGRADE_MODEL_DIR.",
            code="model-unavailable",
        ) from error
