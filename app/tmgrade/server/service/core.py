"""What every use case works with."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Generic, Protocol, TypeVar

from sqlalchemy import Connection

from tmgrade.core.errors import NotFoundError, TmgradeError
from tmgrade.core.text.phrasing import quote
from tmgrade.gold.catalog import load_catalog
from tmgrade.gold.loading import GoldSet, load_all_gold
from tmgrade.grading.matchers import installed_matcher
from tmgrade.grading.matching.known.absent import NoMatcher
from tmgrade.grading.matching.known.files import find_matcher
from tmgrade.grading.matching.known.pinned import DamagedModelError
from tmgrade.grading.matching.known.result import Matcher
from tmgrade.reports.resources import Page
from tmgrade.server.service.batching import Batcher
from tmgrade.server.service.graders import Graders
from tmgrade.server.settings import Settings, is_loopback
from tmgrade.server.store import predictions, references, runs
from tmgrade.server.store.database import Database
from tmgrade.server.store.quick_reads import QuickReads

T = TypeVar("T")
U = TypeVar("U")

# Safe as it stands in a URL, a header and a file name.
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._:@+-]{0,99}$"
is_name = re.compile(NAME_PATTERN).fullmatch


class Service:
    """What one process serves from: the gold folder, the graders and a migrated database."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.limits = settings.limits
        self.folder_gold = load_all_gold(settings.gold)
        self.catalog = load_catalog(settings.catalog)
        self.db = Database(settings.db)
        self.needs_tokens = needs_tokens(settings.host, self.folder_gold, self.db)
        self.quick_reads = QuickReads(self.db)
        self.batcher = Batcher()
        self.graders = Graders(settings.graders)
        self._matcher = installed_matcher(settings.model_dir)

    @property
    def matcher(self) -> Matcher | NoMatcher:
        """The built-in matcher, or why there is none. A model fetched later is found with no restart."""
        if isinstance(self._matcher, NoMatcher):
            self._matcher = installed_matcher(self.settings.model_dir)
        return self._matcher

    def check_model(self) -> None:
        """Raise if gold needs the matcher, and its model is damaged or has gone since it was found.

        A service that never had the model is sound: it grades the rest, and its reports say what is lacking.
        """
        folder = self.settings.model_dir
        was_found = not isinstance(self._matcher, NoMatcher) or find_matcher(folder)
        if was_found and isinstance(installed_matcher(folder), NoMatcher):
            with self.db.read() as conn:
                systems = chain(self.folder_gold.values(), references.in_use(conn))
            if any(gold.needs_matcher for gold in systems):
                raise DamagedModelError("The matcher's model is damaged. `tmgrade model fetch` replaces it.")

    def close(self) -> None:
        self.graders.close()
        self.quick_reads.close()
        self.db.close()


def needs_tokens(host: str, folder_gold: GoldSet, db: Database) -> bool:
    """Whether a service may not be open, even before a token is made.

    It is enough to ask at the start, since an open service takes in no private gold.
    """
    if not is_loopback(host) or any(gold.private for gold in folder_gold.values()):
        return True
    with db.read() as conn:
        return references.holds_private(conn)


@dataclass(frozen=True)
class Tagged(Generic[T]):
    """A value with the tag that it had in the same snapshot. The tag changes whenever the value may."""

    value: T
    tag: str

    def map(self, change: Callable[[T], U]) -> "Tagged[U]":
        return Tagged(change(self.value), self.tag)


def get_run(conn: Connection, name: str, *, lock: bool = False) -> runs.Run:
    if run := is_name(name) and runs.find(conn, name, lock=lock):
        return run
    raise NotFoundError(f"There is no run {quote(name)}.", code="unknown-run")


def get_prediction(conn: Connection, prediction_id: str) -> predictions.Prediction:
    if prediction := is_name(prediction_id) and predictions.find(conn, prediction_id):
        return prediction
    raise NotFoundError(f"There is no prediction {quote(prediction_id)}.", code="unknown-prediction")


def check_run_name(name: str) -> None:
    if not is_name(name):
        raise TmgradeError(
            f"{quote(name)} cannot name a run. Use up to 100 letters, digits and . _ : @ + -, "
            "starting with a letter or digit."
        )


class _Numbered(Protocol):
    @property
    def seq(self) -> int: ...


R = TypeVar("R", bound=_Numbered)


def paged(
    fetch: Callable[[int, int | None], Sequence[R]], show: Callable[[R], T], limit: int, cursor: str | None
) -> Page[T]:
    """One page of `fetch(limit, before)`. A cursor is a position, so rows that arrive later shift nothing."""
    if cursor and not re.fullmatch("[0-9]{1,18}", cursor):
        raise TmgradeError(
            f"The cursor {quote(cursor)} is not a next_cursor of this list.", code="invalid-cursor"
        )
    rows = fetch(limit + 1, int(cursor) if cursor else None)
    next_cursor = str(rows[limit - 1].seq) if len(rows) > limit else None
    return Page(items=[show(row) for row in rows[:limit]], next_cursor=next_cursor)
