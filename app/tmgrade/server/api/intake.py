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
    """A worker's count of the body bytes that it holds. Only the event loop uses it, so it has no lock."""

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
    """One request's part of the intake: the bytes that came, not those that were announced."""

    intake: Intake
    held: int = 0

    def grow_to(self, size: int) -> None:
        """Count `size` bytes for this request, or refuse it as busy.

        A request that is alone is never refused, so any body within the limit gets in at last.
        """
        if size <= max(self.held, _ALWAYS_TAKEN):
            return
        others = self.intake.held - self.held
        if others and others + size > self.intake.most_bytes:
            raise UnavailableError(
                "The service holds as many documents as it may, and did not take this one. Retry shortly.",
                code="busy",
            )
        self.intake.held, self.held = others + size, size
