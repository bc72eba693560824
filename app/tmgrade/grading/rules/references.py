"""The sets of ids that a document refers to, and the checks that many rules share."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

from tmgrade.core.text.phrasing import listing, nearest, quote, snippet
from tmgrade.core.vocabulary import BOUNDARIES, ELEMENT_CLASSES, FLOWS, NODE_CLASSES
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.model.inventory import Entry
from tmgrade.grading.rules.model import Hit

THREAT = "/threats/*"
ROWS = tuple(
    f"/{phase}_considerations/*" for phase in ("stride", "phantom", "abuse", "operational", "composition")
)
# Looking for a near miss costs time for every id, so only this many are tried for each hint.
_MOST_CANDIDATES = 2_000


@dataclass(frozen=True, eq=False)
class Pool:
    """The paths of the ids that a reference may name. `noun` says what they are in a message."""

    noun: str
    paths: tuple[str, ...]

    def of(self, doc: Document) -> "Ids":
        found: Ids | None = doc.derived.get(self)
        if found is None:
            found = doc.derived[self] = Ids(doc, self)
        return found


def _inventory(noun: str, *kinds: str) -> Pool:
    return Pool(noun, tuple(f"/inventory/{kind}/*/id" for kind in kinds))


ELEMENTS = _inventory("id in the inventory", *ELEMENT_CLASSES)
NODES = _inventory("node of the inventory", *NODE_CLASSES)
NODES_AND_FLOWS = _inventory("node or flow of the inventory", *NODE_CLASSES, FLOWS)
MEMBERS = _inventory("node or boundary of the inventory", *NODE_CLASSES, BOUNDARIES)
CONTROL_POINTS = _inventory(
    "component, store, flow or boundary", "components", "data_stores", FLOWS, BOUNDARIES
)
THREATS = Pool("threat's id", (f"{THREAT}/id",))
POSITIONS = Pool("id in adversary.positions", ("/adversary/positions/*/id",))
CLAIMS = Pool("id in review_context.claim_evidence", ("/review_context/claim_evidence/*/id",))
ABSENCES = Pool("control absence", ("/control_absences/*/id",))
EVIDENCE = Pool("control absence or claim", ABSENCES.paths + CLAIMS.paths)
PATHS = Pool("id in expected_paths", ("/composition_coverage/expected_paths/*/id",))
SOURCES = Pool("source_id in the manifest", ("/source_manifest/entries/*/source_id",))


class Ids:
    """One document's ids of a pool. `spelling` maps each normalised id to the id as written."""

    def __init__(self, doc: Document, pool: Pool) -> None:
        self.inventory = doc.inventory
        self.pool = pool
        self.keys = keys = doc.keys
        self.spelling = {
            keys[text]: text for path in pool.paths for text in doc.columns[path] if type(text) is str
        }
        self.spelling.pop("", None)
        self._as_written = set(self.spelling.values())
        self._misses: dict[str, tuple[str, Callable[[], str], Hashable]] = {}

    def __contains__(self, text: str) -> bool:
        return text in self._as_written or self.keys[text] in self.spelling

    def has_all(self, values: list[object]) -> bool:
        """Whether every value is one of these ids exactly as written, which spares normalising them."""
        try:
            return self._as_written.issuperset(values)
        except TypeError:
            return False

    def miss(self, pointer: str, text: str) -> Hit:
        """The hit for a reference that is not among these ids."""
        if text not in self._misses:
            self._misses[text] = self._describe(text)
        return Hit(pointer, *self._misses[text])

    def _describe(self, text: str) -> tuple[str, Callable[[], str], Hashable]:
        key = self.keys[text]
        # An id that the whole inventory lacks is one fault, whichever of its lists were searched.
        lacking = self._in_inventory and key not in self.inventory.ids
        cause = (ELEMENTS if lacking else self.pool, key)
        return f"{quote(text)} is no {self.pool.noun}.", partial(self._hints.about, key), cause

    @cached_property
    def _in_inventory(self) -> bool:
        return self.pool.paths[0].startswith("/inventory/")

    @cached_property
    def _hints(self) -> "_Hints":
        entries = self.inventory.entries.values() if self._in_inventory else []
        return _Hints(self.spelling, [entry for each in entries for entry in each])


class _Hints:
    """Suggestions for a wrong reference. `entries` are the inventory's, if the ids are from there."""

    def __init__(self, spelling: dict[str, str], entries: list[Entry]) -> None:
        self._kinds = {entry.id_key: entry.field for entry in entries}
        self._names = {entry.name_key: entry.id for entry in entries if entry.id_key in spelling}
        self._ids = {snippet(key): text for key, text in islice(spelling.items(), _MOST_CANDIDATES)}
        self._candidates = list(self._ids)

    def about(self, key: str) -> str:
        if key and key in self._kinds:
            return f"The inventory lists it under {self._kinds[key]}."
        if key and key in self._names:
            return f"That is a display name. Use the id {quote(self._names[key])}."
        return "".join(f"Did you mean {quote(self._ids[near])}?" for near in nearest(key, self._candidates))


def unknown(doc: Document, pool: Pool, *paths: str) -> Iterator[Hit]:
    """A hit for each text at these paths that is not an id of the pool."""
    for path in paths:
        if (values := doc.columns[path]) and not (ids := pool.of(doc)).has_all(values):
            yield from (ids.miss(pointer, text) for pointer, text in doc.cells(path) if text not in ids)


def repeated(doc: Document, path: str) -> Iterator[Hit]:
    """A hit for each id at a path that an earlier item has."""
    if len(doc.columns[path]) < 2 or len(doc.key_set(path)) == len(doc.columns[path]):
        return
    first: dict[str, str] = {}
    for pointer, text in doc.cells(path):
        if (key := doc.keys[text]) and first.setdefault(key, pointer) != pointer:
            yield Hit(pointer, f"{quote(text)} is already used at {first[key]}.")


def partition_faults(doc: Document, holder: str, expected: str, noun: str) -> Iterator[Hit]:
    """Hits unless `considered_<noun>` and `remaining_<noun>` share out the ids at the path `expected`."""
    lists = [f"{holder}/{state}_{noun}/*" for state in ("considered", "remaining")]
    due = doc.key_set(expected)
    considered, remaining = map(doc.key_set, lists)
    if left_out := due - considered - remaining:
        names = spelled(doc, expected, left_out)
        yield Hit(lists[0].removesuffix("/*"), f"Expected, yet neither considered nor remaining: {names}.")
    if both := considered & remaining:
        names = spelled(doc, lists[1], both)
        yield Hit(lists[1].removesuffix("/*"), f"Both considered and remaining: {names}.")
    for path, listed in zip(lists, (considered, remaining), strict=True):
        if extra := listed - due:
            yield Hit(path.removesuffix("/*"), f"Listed, yet not expected: {spelled(doc, path, extra)}.")


def spelled(doc: Document, path: str, keys: Iterable[str]) -> str:
    """Those ids at a path that have these keys, for a message: as written, in the document's order."""
    wanted = set(keys)
    return listing(dict.fromkeys(text for text in doc.strings(path) if doc.keys[text] in wanted))
