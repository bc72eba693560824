"""The files that make a system's task: its description and diagrams."""

import base64
from functools import lru_cache
from typing import Any

from tmgrade.core.errors import InvalidGoldError, UnreadableDocumentError
from tmgrade.core.text.encoding import UNICODE_OR_WINDOWS, decode
from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import quote
from tmgrade.gold.loading import DESCRIPTION
from tmgrade.gold.model import Gold
from tmgrade.gold.render import KINDS, is_stale

TASK_FILES = (DESCRIPTION, *(f"diagram.{kind}" for kind in KINDS))


_normalised = lru_cache(maxsize=4)(normalise)


def has_description(gold: Gold) -> bool:
    return gold.description is not None


def quotes(task: str, quote: str) -> bool:
    """Whether the task has these words in this order. Case, punctuation and line breaks do not count."""
    return bool(words := normalise(quote)) and words in _normalised(task)


def task_file(gold: Gold, name: str) -> bytes | None:
    """The bytes of a file in the gold's folder. None if it is absent, or a diagram of another inventory."""
    if gold.folder is None or not (gold.folder / name).is_file():
        return None
    content = (gold.folder / name).read_bytes()
    if name == DESCRIPTION:
        return _in_utf8(content)
    return None if gold.has_inventory and is_stale(content, gold) else content


def _in_utf8(description: bytes) -> bytes:
    """Tools and HTTP clients read a description as UTF-8, however it was saved."""
    try:
        return decode(description, UNICODE_OR_WINDOWS).encode()
    except UnreadableDocumentError:
        return description  # no text, which `gold check` reports


def packed_files(gold: Gold) -> dict[str, str]:
    """The task's files as an upload carries them, in Base64."""
    files = {name: task_file(gold, name) for name in TASK_FILES}
    return {name: base64.b64encode(content).decode() for name, content in files.items() if content}


def unpacked_files(packed: Any) -> dict[str, bytes]:
    if not isinstance(packed, dict):
        raise InvalidGoldError("`task_files` is an object, with each file's Base64 under its name.")
    files = {}
    for name, text in packed.items():
        if name not in TASK_FILES:
            raise InvalidGoldError(f"{quote(name)} is not one of the task's files: {', '.join(TASK_FILES)}.")
        try:
            content = base64.b64decode(text, validate=True)
        except (ValueError, TypeError):
            raise InvalidGoldError(f"The task's file {name} is not Base64.") from None
        files[name] = _in_utf8(content) if name == DESCRIPTION else content
    return files
