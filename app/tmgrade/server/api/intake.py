"""Bounding the bytes of request bodies that one worker holds at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from anyio import CapacityLimiter

from tmgrade.core.errors import UnavailableError

# A connection buffers this much anyway. It lets a reviewer save while pipelines fill the service.
_ALWAYS_TAKEN = 64 * 1024
# A body's inflated size is known only afterwards, so these many may be in memory uncounted.
_INFLATING_THREADS = 2


class Intake:
    """Used on the event loop alone, so it needs no lock."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self.held = 0
        self.inflating = CapacityLimiter(_INFLATING_THREADS)

    @contextmanager
    def share(self) -> Iterator["IntakeShare"]:
        share = IntakeShare(self)
        try:
            yield share
        finally:
            self.held -= share.held


@dataclass
class IntakeShare:
    """What one request holds. It counts bytes that came, not bytes that were announced."""

    intake: Intake
    held: int = 0

    def grow_to(self, size: int) -> None:
        """A request that is alone always may, so that no body within the limit is refused for ever."""
        if size <= max(self.held, _ALWAYS_TAKEN):
            return
        others = self.intake.held - self.held
        if others and others + size > self.intake.most_bytes:
            raise UnavailableError(
                "The service holds as many documents as it may, and did not take this one. Retry shortly.",
                code="busy",
            )
        self.intake.held, self.held = others + size, size
