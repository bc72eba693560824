"""The text that asks a model for a threat model of a system. The runner sends it, and the pages show it."""

import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from tmgrade.core.errors import TmgradeError
from tmgrade.core.vocabulary import Format, Rubric

_INTRODUCTIONS: dict[Format, str] = {
    "text": "The system's design document:",
    "mermaid": "The system's data flow diagram, in Mermaid:",
    "svg": "The system's data flow diagram, in SVG:",
    "image": "The system's data flow diagram is the image.",
}


def plain_prompt(rubric: Rubric) -> str:
    """The bundled instructions."""
    if rubric == "full":
        raise TmgradeError(
            "The plain prompt cannot meet the rubric full. Give the pack's prompt as --prompt."
        )
    parts = ["threats.md", *(["inventory.md"] if rubric == "inventory" else [])]
    return "\n".join(files(__name__).joinpath(part).read_text(encoding="utf-8") for part in parts)


def context_json(system_id: str, context: Mapping[str, Any]) -> str:
    return json.dumps({"system_id": system_id, **context}, indent=1, ensure_ascii=False, sort_keys=True)


def whole_prompt(instructions: str, context: str, format: Format, task: str) -> str:
    """The instructions, the operator's context and the task. `task` is empty for an image."""
    parts = [instructions, "What its operator says about the system:", context, _INTRODUCTIONS[format], task]
    return "\n\n".join(filter(None, map(str.strip, parts))) + "\n"
