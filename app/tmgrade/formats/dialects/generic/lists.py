"""Threats in JSON of no known tool: a list, or lists inside objects that group them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from tmgrade.core.jsonio.paths import step_of
from tmgrade.core.jsonio.view import JsonRoot
from tmgrade.core.limits import Limits
from tmgrade.formats.dialects.generic.candidates import Candidate, Standing, standing_in
from tmgrade.formats.dialects.generic.choosing import Harvest
from tmgrade.formats.dialects.generic.columns import SAYING, column, is_known, role
from tmgrade.formats.dialects.generic.fields import (
    Field,
    is_nothing,
    is_prose,
    is_sentence,
    split_id,
    threat_of,
)
from tmgrade.formats.dialects.generic.markup import without_tags
from tmgrade.formats.dialects.generic.places import Place, category_of, names_a_model, names_threats
from tmgrade.formats.dialects.generic.records import SAMPLE, is_due, note_names, standing_of
from tmgrade.formats.dialects.generic.tables import Table, read_table
from tmgrade.formats.model.dialect import Dialect
from tmgrade.formats.model.inventory import Inventory
from tmgrade.formats.model.threats import Remark, ThreatModel
from tmgrade.formats.model.values import words_of

# A value and where it is: a JSON pointer, or a line of JSON Lines.
Located = tuple[str, Any]

JSON = Dialect("json", "a JSON list of threats")
JSON_LINES = Dialect("json-lines", "JSON Lines")

# Where an API puts an item's own values.
_RECORDS = frozenset({"attributes", "fields", "properties"})
_WRAPPERS = frozenset(
    {"items", "results", "data", "entries", "list", "rows", "records", "output", "children"}
)


def read_lists(values: Sequence[Located], limits: Limits, *, is_answer: bool = True) -> ThreatModel | None:
    """Read one JSON value or several. Unless they are the bulk of the answer, a bare list may be anything."""
    harvest = Harvest(limits)
    if len(values) > 1 and all(type(value) is dict for _, value in values):
        _read_items(values, "The list", Place(lists=is_answer), harvest)
        return harvest.model(JSON_LINES)
    for source, value in values:
        alone = Place(lists=is_answer and _is_one_line(value))
        if type(value) is dict and _is_one_threat(value, alone):
            _read_items([(source, value)], f"The object at {source or '/'}", alone, harvest)
        else:
            harvest.says_none |= value == [] and len(values) == 1
            _walk(value, source, Place(lists=is_answer and _is_a_list(value)), harvest)
    model = harvest.model(JSON)
    if model is None or len(values) > 1 or type(values[0][1]) is not dict:
        return model
    root = JsonRoot(values[0][1])
    inventory = Inventory(root.raw.get("inventory"), root, "inventory")
    threats = [
        replace(each, referent=key) if (key := root.keys[each.element]) in inventory.ids else each
        for each in model.threats
    ]
    return ThreatModel(
        JSON.name, threats, inventory, model.remarks, root.text("system_id"), root.text("system_name")
    )


def _is_one_line(value: Any) -> bool:
    """Whether a value is JSON Lines of one item, which has a name, a text and no more."""
    return type(value) is dict and set(map(role, value)) - {"id"} == set(SAYING)


def _is_a_list(value: Any) -> bool:
    """Whether a value is a list, bare or as an API wraps one."""
    if type(value) is not dict:
        return type(value) is list
    held = [key for key, each in value.items() if type(each) in (list, dict)]
    return len(held) == 1 and words_of(held[0]) in _WRAPPERS and type(value[held[0]]) is list


def _walk(value: Any, pointer: str, place: Place, harvest: Harvest) -> None:
    if type(value) is list and value and _is_header(value[0]):
        rows = [
            (index, ["\n".join(_texts(cell, first_only=False)) for cell in _listed(row)])
            for index, row in enumerate(value)
        ]
        read_table(Table(value[0], rows[1:], 0, f"{pointer} item".strip()), place, harvest)
    elif type(value) is list:
        items = [(f"{pointer}/{index}", item) for index, item in enumerate(value)]
        _read_items(items, f"The list at {pointer}" if pointer else "The list", place, harvest)
    elif type(value) is dict:
        _read_group(value, pointer, place, harvest)


def _is_header(row: Any) -> bool:
    return type(row) is list and all(type(name) is str for name in row) and sum(map(is_known, row)) > 1


def _listed(value: Any) -> list[Any]:
    return value if type(value) is list else [value]


def _read_group(group: dict[str, Any], pointer: str, place: Place, harvest: Harvest) -> None:
    """An object that is no threat. Its keys, and what it says that it is, place the threats inside it."""
    texts = {key: value for key, value in group.items() if type(value) is str}
    own = threat_of(fields_of(texts), replace(place, element=""), "")
    is_root = not pointer
    element = place.element if is_root else own.element or own.title or place.element
    place = replace(place, stride=own.stride, element=element)
    keyed: list[Located] = []
    remedies: list[str] = []
    start = len(harvest.candidates)
    for key, value in group.items():
        at = f"{pointer}/{step_of(key)}"
        within = _under(place, key)
        is_entry = place.lists and not is_root and not (_names_a_list(key) or column(key))
        if type(value) is dict and (is_entry or within.stride) and _is_one_threat(value, within):
            name = "category" if category_of(key) else "id" if split_id(key)[0] or key.isdigit() else "title"
            keyed.append((at, {name: key} | value))
        elif type(value) is str and within.lists and (category_of(key) or (is_entry and split_id(key)[0])):
            keyed += [(at, {"category" if category_of(key) else "id": key, "text": value})] * is_prose(value)
        elif role(key) == "mitigation" and not _names_a_list(key):
            remedies += _texts(value, first_only=False)
            _note_remedies(value, harvest)
        elif type(value) in (list, dict):
            harvest.says_none |= value == [] and _names_a_list(key) and within.topic in ("none", "threats")
            _walk(value, at, within, harvest)
    if keyed:
        _read_items(keyed, f"The object at {pointer or '/'}", replace(place, lists=True), harvest)
    if place.stride:
        harvest.share_remedies(start, remedies)


def _note_remedies(value: Any, harvest: Harvest) -> None:
    """A list of mitigations that name their threats, or an object of them by id."""
    for key, each in value.items() if type(value) is dict else ():
        harvest.remedies.add("\n".join(_texts(each, first_only=False)), [key])
    for each in value if type(value) is list else ():
        if type(each) is dict:
            harvest.remedies.add_row(_as_written(each))


def _as_written(item: dict[str, Any]) -> list[Field]:
    return [(key, "\n".join(_texts(value, first_only=False))) for key, value in item.items()]


def _under(place: Place, key: str) -> Place:
    if names_a_model(key) and place.topic == "none":
        return replace(place, lists=True)
    if words_of(key) in _WRAPPERS:
        return place
    key = "threats" if words_of(key) == "threat" else key
    within = place.under(key)
    if place.topic == "summary":
        return replace(within, topic="summary")
    if _names_a_list(key) or not column(key):
        return within
    return replace(within, lists=False, element=place.element)


def _names_a_list(key: str) -> bool:
    found = column(key)
    if found and found.role not in SAYING:
        return False
    return names_threats(key) or names_a_model(key) or bool(category_of(key))


def _holds_threats(item: dict[str, Any]) -> bool:
    """Whether an object groups threats, where a threat may have `attack_scenarios` or `risks` of its own."""
    statements = [
        key for key, value in item.items() if type(value) is str and category_of(key) and is_prose(value)
    ]
    is_threat = _reads_as_a_threat(item)
    return len(statements) > 1 or any(
        _is_list_of_threats(key, value, in_threat=is_threat)
        for key, value in item.items()
        if type(value) in (list, dict)
    )


def _is_list_of_threats(key: str, value: Any, *, in_threat: bool) -> bool:
    words = words_of(key)
    if category_of(key) or (words.endswith("threats") and not re.match("related|linked|child|sub", words)):
        return True
    # HCL and XML repeat a block under its singular name.
    if words == "threat" and type(value) is list and any(type(each) is dict for each in value):
        return True
    if in_threat:
        return False
    is_nested = any(type(each) in (list, dict) for each in (value.values() if type(value) is dict else value))
    if is_nested and (
        _names_a_list(key) or words in _WRAPPERS or (words == "stride" and type(value) is dict)
    ):
        return True
    may_group = role(key) in (None, "element")
    return may_group and any(type(each) is dict and _holds_threats(each) for each in _listed(value))


def _reads_as_a_threat(item: dict[str, Any]) -> bool:
    said = [found for key, value in item.items() if type(value) is str and (found := column(key))]
    is_treated = any(role(key) in ("mitigation", "likelihood") for key in item)
    return any(found.of_threats or (is_treated and found.role in SAYING) for found in said)


def _is_one_threat(item: dict[str, Any], place: Place) -> bool:
    return not _holds_threats(item) and _standing([fields_of(item)], place) is not None


def _standing(records: list[list[Field]], place: Place) -> Standing | None:
    sample = [dict(fields) for fields in records[:SAMPLE]]
    names = list(dict.fromkeys(name for fields in sample for name in fields if column(name)))
    # The order of keys means nothing, so a saying key stands first, as a table's subject would.
    names.sort(key=lambda name: role(name) not in SAYING)
    found = standing_of(names, [[fields.get(name, "") for name in names] for fields in sample], place)
    return standing_in(place, "main") if found == "plain" and place.topic == "threats" else found


def _read_items(items: Sequence[Located], part: str, place: Place, harvest: Harvest) -> None:
    """Threats and groups of them, in the list's order."""
    entries: dict[int, Located] = {}
    groups: set[int] = set()
    strays = []
    for at, (source, item) in enumerate(items):
        if type(item) is list or (type(item) is dict and _holds_threats(item)):
            groups.add(at)
        elif type(item) is dict:
            entries[at] = source, item
        elif type(item) is str and place.lists and _is_statement(item, place):
            entries |= {} if is_nothing(item) else {at: (source, {"title": item})}
        else:
            strays.append(source)
    found = _candidates(list(entries.values()), part, place, harvest)
    are_threats = False
    for at, (source, item) in enumerate(items):
        if at in groups:
            _walk(item, source, place, harvest)
        elif at in entries and (candidate := next(found, None)):
            harvest.add(candidate)
            are_threats = True
    if are_threats:
        harvest.remarks += [Remark("unread", f"The item at {source} is not a threat.") for source in strays]


def _candidates(
    entries: Sequence[Located], part: str, place: Place, harvest: Harvest
) -> Iterator[Candidate | None]:
    """One for each entry, if they are threats. It is None for one that does not apply."""
    if not entries:
        return
    first = entries[0][1]
    names, rows = list(first), [[each if type(each) is str else "" for each in first.values()]]
    records = [fields_of(item) for _, item in entries]
    standing = _standing(records, place)
    # In a group that is not called threats, such as `technologies`, the keys must show a threat.
    is_expected = place.lists and (place.topic == "threats" or (place.topic == "none" and not place.element))
    if standing is None and is_expected and is_due(names, rows, place):
        records = [_with_prose_named(item) for _, item in entries]
        names = [name if column(name) else "text" for name in names]
        standing = "plain" if any(threat_of(fields, place, "").says for fields in records[:SAMPLE]) else None
    if standing is None:
        if place.lists and place.topic == "threats":
            harvest.remarks.append(Remark("unread", f"{part} has no key that says what a threat is."))
        return
    note_names(names, rows, part, place, harvest)
    harvest.note_unknown(part, _unread_lists(entries))
    shape = ("list", *sorted({words_of(name) for name, _ in records[0]}))
    for (source, _), fields in zip(entries, records, strict=True):
        candidate = Candidate(threat_of(fields, place, source), standing, part, shape, place.is_derived)
        yield None if harvest.dismisses(fields, source) else candidate


def _unread_lists(entries: Sequence[Located]) -> list[str]:
    """The unknown keys whose lists hold sentences."""
    keys = (
        key
        for _, item in entries[:SAMPLE]
        for key, value in item.items()
        if type(value) is list and not column(key) and any(map(is_sentence, _texts(value, first_only=False)))
    )
    return list(dict.fromkeys(keys))


def _is_statement(item: str, place: Place) -> bool:
    """Whether a text in a list says something. One word may, unless it is a key such as `sql-1`."""
    is_expected = place.topic == "threats" or not item.isascii()
    return " " in item.strip() or (is_expected and is_prose(item) and not re.search(r"[-_]", item))


def _with_prose_named(item: dict[str, Any]) -> list[Field]:
    """An item's fields, where each text under an unknown key, of whatever language, is what it says."""
    unknown = [each for key, each in item.items() if type(each) is str and not column(key)]
    return [*fields_of(item), *(("text", without_tags(each)) for each in unknown if is_prose(each))]


def fields_of(item: dict[str, Any]) -> list[Field]:
    """Named texts. What an object holds under `threat`, `risk` or an unknown key counts as the item's own."""
    fields: list[Field] = []
    for key, value in item.items():
        held = role(key)
        if type(value) is dict and held in (*SAYING, "severity", "effect"):
            # In `threat`, an `action` is the threat's and no remedy.
            named = {f"{key} {name}" if is_known(f"{key} {name}") else name: value[name] for name in value}
            inner = fields_of(named)
            fields += [each for each in inner if held in SAYING or role(each[0]) not in SAYING]
            if held == "text" and not any(role(name) in SAYING for name, _ in inner):
                unnamed = [each for name, each in value.items() if role(name) is None]
                fields.append((key, "\n".join(_texts(unnamed, first_only=False))))
        elif type(value) is dict and held is None:
            hidden = ("id",) if words_of(key) in _RECORDS else (*SAYING, "id")
            fields += [each for each in fields_of(value) if role(each[0]) not in hidden]
        elif held in ("element", "category"):
            fields.append((key, ", ".join(_texts(value, first_only=True))))
        elif held == "verdict":
            fields.append((key, str(value)))
        elif held:
            fields.append((key, "\n".join(_texts(value, first_only=False))))
    return fields


def _texts(value: Any, *, first_only: bool) -> Iterator[str]:
    """The texts in a value. Of an object, those that name or describe it."""
    if type(value) is str:
        yield without_tags(value)
    elif type(value) in (int, float):
        yield str(value)
    elif type(value) is list:
        for each in value:
            yield from _texts(each, first_only=first_only)
    elif type(value) is dict:
        said = [each for key, each in value.items() if role(key) in (*SAYING, "mitigation")]
        flags = [key for key, each in value.items() if each is True]
        chosen = said or flags or list(value.values())
        yield from _texts(chosen[:1] if first_only and said else chosen, first_only=first_only)
