"""What a run already holds when it is started again."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from tmgrade.core.text.phrasing import plural
from tmgrade.runs.plan import Slot


class Stored(NamedTuple):
    """What is known of a filled slot."""

    is_failed_call: bool
    stored_at: datetime


def kept_of(filled: Mapping[Slot, Stored], *, retry: bool) -> dict[Slot, Stored]:
    """The slots that are not asked for again: all, or with `retry` those that hold an answer."""
    return {slot: stored for slot, stored in filled.items() if not (retry and stored.is_failed_call)}


def kept_in_words(kept: Collection[Stored], begun_at: datetime | None) -> str:
    """A sentence on the kept answers and their age, so that nobody takes them for today's."""
    oldest = min(filter(None, (begun_at, *(each.stored_at for each in kept)))).astimezone(UTC)
    age = max(datetime.now(UTC) - oldest, timedelta())
    ago = plural(age.days, "day") if age.days else plural(age.seconds // 60, "minute")
    return (
        f"Keeping {plural(len(kept), 'earlier answer')}, the oldest from {oldest:%Y-%m-%d %H:%M} UTC, "
        f"{ago} ago. To ask afresh, name another run."
    )
