"""What is sent to a model or a tool, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

from tmgrade.core.errors import TmgradeError
from tmgrade.reports.usage import Usage


@dataclass(frozen=True)
class Call:
    """The input of one request.

    A model gets `prompt` and `image`. A command gets the prompt and `files`, each under a placeholder.
    """

    prompt: str
    image: bytes | None = None
    files: Mapping[str, tuple[str, bytes]] = field(default_factory=dict)


class Failure(StrEnum):
    """Why a call gave no answer, in the words of the progress lines."""

    RATE_LIMITED = "rate-limited"
    TIMED_OUT = "timed out"
    UNREACHABLE = "reached no server"
    ERROR = "ended in an error"

    REFUSED = "refused"
    CUT_OFF = "cut off"
    UNUSABLE = "gave no usable answer"
    NONSENSE = "made no sense"

    @property
    def is_the_models(self) -> bool:
        """Whether it is the model's own doing. Any other failure says nothing about the model."""
        return self in (Failure.REFUSED, Failure.CUT_OFF, Failure.UNUSABLE, Failure.NONSENSE)


class ConfigurationError(TmgradeError):
    """A fault of the key, the account, the model's name or an option, which another try would not mend."""

    code = "model-unavailable"


@dataclass(frozen=True)
class Outcome:
    """The result of one request. With a `failure`, `detail` names the cause and `content` may be a part."""

    content: bytes = b""
    failure: Failure | None = None
    detail: str = ""
    usage: Usage = field(default_factory=Usage)
    # The input tokens that were written to the provider's cache, which cost more.
    cache_writes: int = 0
    # The seconds that the provider asked to be left alone.
    retry_after: float | None = None


class Callee(Protocol):
    @property
    def name(self) -> str:
        """The name that is recorded with its answers, which therefore holds no secret."""

    async def answer(self, call: Call) -> Outcome:
        """Make one request, with no retry. Its failure is an outcome, unless it is a `ConfigurationError`."""

    async def close(self) -> None: ...
