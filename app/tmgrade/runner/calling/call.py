"""What is sent to a model or a tool, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

from tmgrade.reports.usage import Usage


@dataclass(frozen=True)
class Call:
    """A model gets `prompt` and `image`. A command gets the prompt and `files`, each under a placeholder."""

    prompt: str
    image: bytes | None = None
    files: Mapping[str, tuple[str, bytes]] = field(default_factory=dict)


class Failure(StrEnum):
    RATE_LIMITED = "rate-limited"
    TIMED_OUT = "timed out"
    REFUSED = "refused"
    CUT_OFF = "cut off"
    ERROR = "ended in an error"
    NONSENSE = "made no sense"


@dataclass(frozen=True)
class Outcome:
    """With a `failure`, `detail` names the cause, and `content` is whatever came before it."""

    content: bytes = b""
    failure: Failure | None = None
    detail: str = ""
    usage: Usage = field(default_factory=Usage)


class Callee(Protocol):
    @property
    def name(self) -> str:
        """Recorded with what it writes, so it holds no secret."""

    async def answer(self, call: Call) -> Outcome:
        """One call's failure is an outcome. `TmgradeError` means that no other call would fare better."""

    async def close(self) -> None: ...
