"""Whether the rows of a table, or the items of a list, are threats: by their names and a sample of them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tmgrade.formats.dialects.generic.candidates import Standing, standing_in
from tmgrade.formats.dialects.generic.choosing import Harvest
from tmgrade.formats.dialects.generic.columns import SAYING, Column, Role, column, role
from tmgrade.formats.dialects.generic.fields import is_nothing, is_prose, is_sentence
from tmgrade.formats.dialects.generic.places import Place, category_of
from tmgrade.formats.model.values import stride_letters, words_of

SAMPLE = 50
_OF_RISK = re.compile(r"(?i)severity|risk|threat")
_OTHER_NAME = re.compile(
    "assignee|reporter|sprint|story points|issue type|due date|sensitivity|data classification|trust level"
    "|asset (?:id|type)|protocol|technology|price|quantity|email|version"
)
_OTHER_KIND = re.compile(
    r"(?:a|asset|tb|df) ?\d+|(?:data ?)?(?:store|flow|base)|process|service|actor|external entity"
    r"|asset|component|bug|story|task|epic|feature"
)


class _Signs(NamedTuple):
    """`subject` is the role of the first column that is not an id."""

    roles: set[Role]
    subject: Role | None
    has_stride: bool
    is_rated: bool
    is_treated: bool


def standing_of(names: Sequence[str], rows: Sequence[Sequence[str]], place: Place) -> Standing | None:
    """How surely rows under these names are threats, or None when they are something else."""
    sample = [[row[at] for row in rows[:SAMPLE] if row[at:] and row[at]] for at in range(len(names))]
    known = [(found, values) for name, values in zip(names, sample, strict=True) if (found := column(name))]
    saying = [
        found
        for found, values in known
        if found.role in SAYING and (not rows or 2 * sum(map(is_prose, values)) >= max(_filled(values), 1))
    ]
    if not saying:
        return None
    roles = {found.role for found, _ in known}
    subject = next((role(name) for name in names if role(name) != "id"), None)
    has_stride = bool(place.stride) or any(
        2 * sum(bool(read(value)) for value in values) > len(values)
        for found, values in known
        if (read := {"category": stride_letters, "title": category_of}.get(found.role))
    )
    is_rated = bool(roles & {"severity", "likelihood", "effect"})
    is_treated = "mitigation" in roles
    place = place.on_a_part() if has_stride and is_treated else place
    if subject == "mitigation" and not (is_rated and place.stride):
        return standing_in(place, "aside") if any(found.of_threats for found in saying) else None
    signs = _Signs(roles, subject, has_stride, is_rated, is_treated)
    named = [found for found in saying if found.of_threats]
    own = _by_its_name(named, signs, place) if named else _by_its_signs(signs, place)
    return own and standing_in(place, own)


def _by_its_name(named: list[Column], signs: _Signs, place: Place) -> Standing:
    """For a table with a column such as `Threat`."""
    if signs.has_stride or signs.is_treated or place.topic == "threats":
        return "main"
    if all(found.plural for found in named):
        return "aside"
    # Titles with only scores beside them are, as a rule, of threats that are set out elsewhere.
    return "main" if signs.roles & {"id", "text", "element"} else "summary"


def _by_its_signs(signs: _Signs, place: Place) -> Standing | None:
    """For a table with only a column such as `Description`, which assets and actors have too."""
    roles, subject, has_stride, is_rated, is_treated = signs
    if place.topic == "aside":
        return None
    if has_stride:
        return "main" if is_rated or is_treated or roles & {"element", "id"} else "plain"
    if subject in (*SAYING, "category", "severity"):
        if is_rated or is_treated:
            return "main" if is_treated or place.lists else "plain"
        return "plain" if place.lists and ("text" in roles or place.topic != "none") else None
    if is_treated and (is_rated or place.lists):
        return "main"
    return "plain" if place.lists and (is_rated or is_treated) else None


def is_due(names: Sequence[str], rows: Sequence[Sequence[str]], place: Place) -> bool:
    """Whether rows are threats whatever their wording: they are called so, or are the whole answer."""
    return place.topic == "threats" or (place.lists and not _are_other_things(names, rows))


def _are_other_things(names: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether their names, or the ids or kinds in their first row, are those of assets or tickets."""
    said = {words_of(name) for name in names}
    first = zip(names, rows[0] if rows else (), strict=False)
    return (
        {"key", "summary"} <= said
        or any(map(_OTHER_NAME.fullmatch, said))
        or any(
            _OTHER_KIND.fullmatch(words_of(value))
            for name, value in first
            if role(name) in ("id", "category")
        )
    )


def note_names(
    names: Sequence[str], rows: Sequence[Sequence[str]], part: str, place: Place, harvest: Harvest
) -> None:
    """Note whether these are called threats, and which unknown names hold sentences that go unread."""
    known = list(map(column, names))
    harvest.is_announced |= is_due(names, rows, place) or any(
        each and (each.of_threats or each.role == "likelihood" or _OF_RISK.search(name))
        for name, each in zip(names, known, strict=True)
    )
    unknown = [
        name
        for at, name in enumerate(names)
        if not known[at] and any(row[at:] and is_sentence(row[at]) for row in rows[:SAMPLE])
    ]
    harvest.note_unknown(part, unknown)


def _filled(values: list[str]) -> int:
    return sum(not is_nothing(value) for value in values)
