"""Typed STRIDE."""

from collections import Counter
from collections.abc import Iterator

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.phrasing import listing, quote, snippet
from tmgrade.core.vocabulary import ELEMENT_TYPE, TYPED_STRIDE
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.dialects.pack.view import per_document
from tmgrade.grading.rules.families.phases import excluded, status
from tmgrade.grading.rules.families.replicas import PAIR_IDS
from tmgrade.grading.rules.model import ERROR, WARNING, Hit, PackFamily
from tmgrade.grading.rules.references import ELEMENTS, NODES_AND_FLOWS, spelled, unknown

family = PackFamily("stride", __doc__)

_DECLARATION = "/stride_coverage/expected_considerations/*"
_DECLARED_IDS = f"{_DECLARATION}/element_id"
_EXPECTED, _CONSIDERED, _REMAINING = _LISTS = tuple(
    f"/stride_coverage/{state}_elements/*" for state in ("expected", "considered", "remaining")
)
_ROW = "/stride_considerations/*"
_PAIRS = (_DECLARED_IDS, f"{_DECLARATION}/letters/*", f"{_ROW}/element_id", f"{_ROW}/letter")
_UNRESOLVED = ("unknown-stride-element", "unknown-row-referent")
_STATUS = "/traditional_coverage/status"


def waived(doc: Document) -> bool:
    """Whether traditional analysis is not applicable. Other rules judge whether that is right."""
    return status(doc, "traditional") == "not_applicable"


@per_document
def excused(doc: Document) -> set[str]:
    """The elements that need no rows: out of scope, excluded, or replicas of one that is accounted for."""
    found = doc.key_set("/out_of_scope/*/id") | excluded(doc)["traditional"]
    declared = doc.key_set(_DECLARED_IDS, _REMAINING) if doc.replica_pairs else set()
    for representative, replica in doc.replica_pairs:
        if representative in declared or representative in found:
            found.add(replica)
    return found


@per_document
def _declarations(doc: Document) -> list[tuple[JsonObject, str, list[str]]]:
    return [(each, each.key("element_id"), each.texts("letters")) for each in doc.nodes(_DECLARATION)]


@per_document
def _inheriting(doc: Document) -> set[str]:
    """The replicas whose representative is declared in full, so that their own rows are only divergences."""
    if not doc.replica_pairs:
        return set()
    in_full = {
        key
        for declared, key, letters in _declarations(doc)
        if set(letters) == set(TYPED_STRIDE.get(declared.text("element_type"), ""))
    }
    return {replica for representative, replica in doc.replica_pairs if representative in in_full} - in_full


@per_document
def _declared_pairs(doc: Document) -> list[tuple[str, str]]:
    return [(key, letter) for _, key, letters in _declarations(doc) for letter in letters]


@family.rule("unknown-stride-element", ERROR, over=[_DECLARED_IDS, *_LISTS], needs=ELEMENTS.paths)
def unknown_stride_element(doc: Document) -> Iterator[Hit]:
    """`stride_coverage` names something that is no node or flow.

    Why: STRIDE is due for processes, actors, stores and flows, and is counted against them.
    Fix: Use the ids of the inventory's nodes and flows.
    """
    return unknown(doc, NODES_AND_FLOWS, _DECLARED_IDS, *_LISTS)


@family.rule(
    "stride-letters", ERROR, over=[_DECLARATION], needs=[f"{_DECLARATION}/element_type", *_PAIRS[:2]]
)
def stride_letters(doc: Document) -> Iterator[Hit]:
    """An element is declared twice, or with another type or other letters than are due.

    Why: A process takes STRIDE, an actor SR, a store TRID and a flow TID. Declaring fewer hides work.
    Fix: Declare each element once, with the type of its inventory list and exactly that type's letters.
    A replica may declare only the letters on which it diverges.
    """
    filed = {
        (each.id_key, name) for kind, name in ELEMENT_TYPE.items() for each in doc.inventory.entries[kind]
    }
    seen = set()
    for declared, key, letters in _declarations(doc):
        element_type = declared.text("element_type")
        element, due = (key, element_type), TYPED_STRIDE.get(element_type, "")
        if element in seen:
            yield Hit(declared.place(), f"{_name(declared)} is declared twice.")
        elif element not in filed and (types := _types(doc).get(key)) and element_type not in types:
            message = (
                f"{_name(declared)} is declared as {element_type}, but the inventory makes it {types[0]}."
            )
            yield Hit(declared.place("element_type"), message)
        elif set(letters) != set(due) and not (key in _inheriting(doc) and set(letters) < set(due)):
            message = (
                f"The letters {snippet(''.join(letters))} are declared; each {element_type} takes {due}."
            )
            yield Hit(declared.place("letters"), message)
        seen.add(element)


def _name(holder: JsonObject) -> str:
    return quote(holder.text("element_id"))


@per_document
def _types(doc: Document) -> dict[str, list[str]]:
    """The types that each element may be declared as: its list's, and the one that it gives itself."""
    types: dict[str, list[str]] = {}
    for kind, element_type in ELEMENT_TYPE.items():
        for entry in doc.inventory.entries[kind]:
            own = entry.text("type").replace("external", "actor")
            types.setdefault(entry.id_key, []).extend((element_type, own))
    return types


@family.rule(
    "stride-rows",
    ERROR,
    over=[_DECLARATION, _ROW],
    needs=[*_PAIRS, _REMAINING],
    after=[*_UNRESOLVED, "stride-letters"],
)
def stride_rows(doc: Document) -> Iterator[Hit]:
    """The STRIDE rows are not the declared pairs of element and letter: one is repeated, extra or missing.

    Why: One row for each pair is the proof that each was considered.
    Fix: Write exactly one row for each declared pair. Where no scenario applies, the row says why.
    """
    declared, written = _declared_pairs(doc), doc.stride_pairs
    if declared == written:
        return
    unwritten = Counter(declared)
    for row, pair in zip(doc.stride_rows, written, strict=True):
        if unwritten.get(pair):
            unwritten[pair] -= 1
        else:
            fault = "a second row" if pair in unwritten else "a row that is not declared"
            yield Hit(row.place(), f"{_name(row)} has {fault} for {pair[1]}.", cause=(fault, pair[0]))
    remaining = doc.key_set(_REMAINING)
    lacking: dict[str, str] = {}
    for key, letter in +unwritten:
        if key not in remaining:
            lacking[key] = lacking.get(key, "") + letter
    if pairs := listing(f"{key} ({letters})" for key, letters in lacking.items()):
        yield Hit("/stride_considerations", f"Declared pairs have no row: {pairs}.")


@family.rule(
    "stride-silent-remainder",
    ERROR,
    over=NODES_AND_FLOWS.paths,
    when=lambda doc: not waived(doc),
    needs=[_DECLARED_IDS, _REMAINING, _STATUS, "/out_of_scope/*/id", *PAIR_IDS],
    after=["unknown-stride-element", "unknown-replica", "stride-rows"],
)
def stride_silent_remainder(doc: Document) -> Iterator[Hit]:
    """A node or flow is left out of STRIDE, and nothing says so.

    Why: Coverage of a list that the model chose itself says nothing about the diagram.
    Fix: Declare the element, or list it as out of scope, excluded with a reason, a replica, or remaining.
    """
    accounted = doc.key_set(_DECLARED_IDS, _REMAINING)
    entries = doc.inventory.entries
    left = [each for kind in ELEMENT_TYPE for each in entries[kind] if each.id_key not in accounted]
    left = [each for each in left if each.id_key not in excused(doc) and type(each.raw.get("id")) is str]
    if left:
        names = listing(each.id or "an element with no id" for each in left)
        yield Hit("/stride_coverage/expected_considerations", f"STRIDE silently leaves out {names}.")


@family.rule(
    "stride-element-lists",
    ERROR,
    over=[_DECLARED_IDS, *_LISTS],
    needs=[_DECLARED_IDS, *_LISTS],
    after=[*_UNRESOLVED, "stride-rows", "stride-silent-remainder"],
)
def stride_element_lists(doc: Document) -> Iterator[Hit]:
    """The expected, considered and remaining elements do not add up to what is declared.

    Why: An element that is neither considered nor remaining has dropped out unnoticed.
    Fix: List each declared element as expected, and then as either considered or remaining.
    """
    declared, expected, considered, remaining = map(doc.key_set, (_DECLARED_IDS, *_LISTS))
    if declared == expected == considered and not remaining:
        return
    for path, source, keys, fault in (
        (_EXPECTED, _DECLARED_IDS, declared - expected - _inheriting(doc), "Declared, yet not expected"),
        (_REMAINING, _REMAINING, considered & remaining, "Both considered and remaining"),
        (_CONSIDERED, _CONSIDERED, considered - declared - excused(doc), "Considered, yet not declared"),
        (
            _CONSIDERED,
            _EXPECTED,
            expected - considered - remaining - (excused(doc) - declared) - _inheriting(doc),
            "Expected, yet neither considered nor remaining",
        ),
    ):
        if keys:
            yield Hit(path.removesuffix("/*"), f"{fault}: {spelled(doc, source, keys)}.")


@family.rule(
    "stride-counts",
    ERROR,
    over=["/stride_coverage"],
    needs=_PAIRS,
    after=[*_UNRESOLVED, "stride-letters", "stride-rows", "stride-silent-remainder"],
)
def stride_counts(doc: Document) -> Iterator[Hit]:
    """`rows_expected` or `rows_written_total` is not the true count.

    Why: Dashboards and the CSV show these counts in place of the rows.
    Fix: Count the declared pairs and the written rows in code, not in the model.
    """
    for field, count, what, also_due in (
        ("rows_expected", len(_declared_pairs(doc)), "declared pairs", _undeclared_remainder(doc)),
        ("rows_written_total", len(doc.stride_pairs), "rows", 0),
    ):
        stated = doc.value(f"/stride_coverage/{field}")
        if stated not in (count, count + also_due) and type(stated) in (int, float):
            message = f"{field} is {snippet(str(stated))}, but the {what} number {count}."
            yield Hit(f"/stride_coverage/{field}", message)


def _undeclared_remainder(doc: Document) -> int:
    """The rows that are due for remaining elements which have not been declared yet."""
    if not doc.columns[_REMAINING]:
        return 0
    keys = doc.key_set(_REMAINING) - doc.key_set(_DECLARED_IDS)
    return sum(len(TYPED_STRIDE[types[0]]) for key in keys if (types := _types(doc).get(key)))


@family.rule(
    "stride-not-complete",
    ERROR,
    over=["/stride_coverage/complete"],
    when=lambda doc: not waived(doc),
    needs=["/stride_coverage/complete", _STATUS],
    after=["stride-element-lists"],
)
def stride_not_complete(doc: Document) -> Iterator[Hit]:
    """STRIDE has a remainder or says that it is unfinished, yet a status or flag says that it is done.

    Why: Running out of budget is acceptable only when every summary admits it.
    Fix: Set `complete` and `qa.stride_considered` to false, and the traditional status to `incomplete`.
    """
    if remaining := doc.strings(_REMAINING):
        fact = f"STRIDE remains to be done for {listing(remaining)}"
    elif doc.value("/stride_coverage/complete") is False:
        fact = "stride_coverage.complete is false"
    else:
        return
    for pointer, done in (
        ("/stride_coverage/complete", doc.value("/stride_coverage/complete") is True),
        (_STATUS, status(doc, "traditional") == "complete"),
        ("/qa/stride_considered", doc.value("/qa/stride_considered") is True),
    ):
        if done:
            yield Hit(pointer, f"This says that the work is done, but {fact}.")


@family.rule(
    "stride-remainder",
    WARNING,
    over=["/stride_coverage/remaining_elements"],
    after=["unknown-stride-element", "stride-element-lists", "stride-not-complete"],
)
def stride_remainder(doc: Document) -> Iterator[Hit]:
    """STRIDE openly stops short of some elements.

    Why: The document is honest, but those elements have not been analysed.
    Fix: Run the STRIDE step again for the remaining elements, or raise its row budget.
    """
    if remaining := listing(doc.strings(_REMAINING)):
        yield Hit("/stride_coverage/remaining_elements", f"STRIDE remains to be done for {remaining}.")
