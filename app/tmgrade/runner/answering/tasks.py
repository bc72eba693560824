"""What is shown of a system: its description or a diagram, and its operator's context. Never its answers."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.encoding import UNICODE_OR_WINDOWS, as_bytes, decode
from tmgrade.core.vocabulary import Format, Rubric
from tmgrade.gold.loading import DESCRIPTION, GoldSet, find_gold
from tmgrade.gold.prompts import context_json, whole_prompt
from tmgrade.gold.render import Kind, render
from tmgrade.gold.task import task_file
from tmgrade.runner.calling.call import Call
from tmgrade.runs.plan import choose_formats

# What the plain prompt asks for, unless another rubric is named.
PLAIN_RUBRIC: Rubric = "threats"
PLACEHOLDERS = ("task", "context")

_KINDS: dict[Format, Kind] = {"mermaid": "mmd", "svg": "svg", "image": "png"}


class TaskSource(Protocol):
    """What gives a system's context, description and diagrams: a `Client`, or `GoldTasks`."""

    def context(self, system_id: str) -> dict[str, Any]: ...

    def description(self, system_id: str) -> bytes: ...

    def diagram(self, system_id: str, kind: Kind) -> bytes: ...


class GoldTasks:
    """The same tasks that a server on this gold gives."""

    def __init__(self, gold: GoldSet) -> None:
        self._gold = gold

    def context(self, system_id: str) -> dict[str, Any]:
        return find_gold(self._gold, system_id).context

    def description(self, system_id: str) -> bytes:
        if (content := task_file(find_gold(self._gold, system_id), DESCRIPTION)) is None:
            raise TmgradeError(f"{system_id} has no {DESCRIPTION}.", code="no-description")
        return content

    def diagram(self, system_id: str, kind: Kind) -> bytes:
        gold = find_gold(self._gold, system_id)
        return task_file(gold, f"diagram.{kind}") or render(gold, kind)


def task_formats(named: Sequence[str] | None, described: Iterable[bool]) -> tuple[Format, ...]:
    """The formats to ask in: those named, else `text` if every system is described, else `mermaid`."""
    return choose_formats(named or ["text" if all(described) else "mermaid"])


def read_prompt(file: Path) -> str:
    """A user's instructions, however the file was saved."""
    try:
        instructions = decode(file.read_bytes(), UNICODE_OR_WINDOWS)
    except TmgradeError as error:
        raise TmgradeError(f"{file}: {error.detail}") from None
    if not instructions.strip():
        raise TmgradeError(f"{file} is empty, so it is no prompt.")
    return instructions


def prompt_version(instructions: str) -> str:
    return hashlib.sha256(as_bytes(" ".join(instructions.split()))).hexdigest()[:12]


def task_call(source: TaskSource, system_id: str, format: Format, instructions: str) -> Call:
    if format == "text":
        name, content = DESCRIPTION, source.description(system_id)
    else:
        name, content = f"diagram.{_KINDS[format]}", source.diagram(system_id, _KINDS[format])
    context = context_json(system_id, source.context(system_id))
    task = "" if format == "image" else decode(content, UNICODE_OR_WINDOWS)
    return Call(
        whole_prompt(instructions, context, format, task),
        content if format == "image" else None,
        {"task": (name, content), "context": ("context.json", as_bytes(context))},
    )
