"""The two ways to be without a matcher. Neither is ever a 0."""

from typing import NamedTuple


class NoMatcher(NamedTuple):
    identity: str
    reason: str


TURNED_OFF = NoMatcher("none", "The matcher is turned off.")
UNAVAILABLE = NoMatcher(
    "unavailable", "The matcher's model is not installed. Run `tmgrade model fetch`, then regrade."
)


def absence(identity: str) -> NoMatcher | None:
    """What a pinned identity stands for, if it is no matcher's."""
    return next((each for each in (TURNED_OFF, UNAVAILABLE) if each.identity == identity), None)
