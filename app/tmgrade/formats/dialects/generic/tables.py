"""Threats in a table, whether it was Markdown, CSV or a workbook."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

from tmgrade.core.errors import LimitError
from tmgrade.core.text.phrasing import listing
from tmgrade.core.text.sheets import MOST_COLUMNS, NumberedRow
from tmgrade.formats.dialects.generic.candidates import Candidate, standing_in
from tmgrade.formats.dialects.generic.choosing import Harvest
from tmgrade.formats.dialects.generic.columns import SAYING, column, is_known, role
from tmgrade.formats.dialects.generic.fields import (
    id_key,
    is_prose,
    is_references,
    series_of,
    split_id,
    threat_of,
)
from tmgrade.formats.dialects.generic.places import Place, category_of
from tmgrade.formats.dialects.generic.records import SAMPLE, note_names, standing_of
from tmgrade.formats.model.threats import Remark, Threat
from tmgrade.formats.model.values import words_of

_CATEGORIES_IN_A_MATRIX = 3
_CITES = re.compile(
    r"(?i)(?:related|linked|mapped|associated) threat|threats? (?:addressed|enabled|involved)"
)


@dataclass
class Table:
    """`unit` is what a row's number counts: `line`, or `sheet Threats, row`."""

    header: list[str]
    rows: list[NumberedRow]
    number: int
    unit: str = "line"

    @property
    def name(self) -> str:
        return f"The table at {self.unit} {self.number}"


def is_turned(rows: Iterable[Sequence[str]]) -> bool:
    """Whether rows have their names down the first column, and a threat in each of the others."""
    sample = [cells for cells in islice(rows, SAMPLE) if any(cells)]
    labels = [cells[0] for cells in sample]
    return (
        2 < len(set(labels)) == len(labels) < SAMPLE
        and len(sample[0]) > 1
        and not any(map(column, sample[0][1:]))
        and 4 * sum(map(is_known, labels)) >= 3 * len(labels)
        and any(role(label) in SAYING for label in labels)
    )


def _upright(table: Table) -> Table:
    if len(table.rows) >= SAMPLE or not is_turned([table.header, *(cells for _, cells in table.rows)]):
        return table
    header, *rows = map(list, zip_longest(table.header, *(cells for _, cells in table.rows), fillvalue=""))
    filled = [(number, cells) for number, cells in enumerate(rows, 2) if any(cells)]
    return Table(header, filled, 1, f"{table.unit} {table.number}, column")


def read_table(table: Table, place: Place, harvest: Harvest) -> None:
    if len(table.header) > MOST_COLUMNS:
        detail = f"{table.name} has more than {MOST_COLUMNS} columns."
        raise LimitError(detail, limit=MOST_COLUMNS, line=table.number)
    if _read_matrix(table := _upright(table), place, harvest):
        return
    header = _with_ids_named(table)
    standing = standing_of(header, [cells for _, cells in table.rows], place)
    if standing is None:
        _note_rows(table, header, place, harvest)
        if place.lists and place.topic == "threats" and (retold := _with_prose_named(table)) != table.header:
            header, standing = retold, "aside"
    if standing is None:
        if table.rows:
            columns = listing(filter(None, header), 4)
            harvest.remarks.append(Remark("left", f"{table.name} ({columns}) is not a table of threats."))
        return
    threats = _threats(replace(table, header=header), place, harvest)
    harvest.says_none |= standing == "main" and not threats
    note_names(header, [cells for _, cells in table.rows], table.name, place, harvest)
    shape = ("table", *map(words_of, header))
    is_derived = place.is_derived or _cites_threats(table)
    for threat in threats:
        harvest.add(Candidate(threat, standing, table.name, shape, is_derived))


def _note_rows(table: Table, header: list[str], place: Place, harvest: Harvest) -> None:
    """A table that states no threats may still mitigate or rate them."""
    has_remedies = place.of_remedies or "mitigation" in map(role, header)
    for _, cells in table.rows:
        if has_remedies:
            harvest.remedies.add_row(list(zip(table.header, cells, strict=False)))
        elif role(header[0]) == "id" and cells and series_of(cells[0]):
            rated = threat_of(zip(header, cells, strict=False), Place(), "")
            harvest.severities.setdefault(id_key(rated.id), rated.severity)


def _cites_threats(table: Table) -> bool:
    """Whether the rows are drawn from threats that a column such as `Related threats` names by id."""
    cited = zip(table.header, table.rows[0][1] if table.rows else (), strict=False)
    return any(_CITES.search(name) and is_references(cell) for name, cell in cited)


def _with_prose_named(table: Table) -> list[str]:
    """Under a heading that says threats, prose is what they say, in whatever language its column is named."""
    first = table.rows[0][1] if table.rows else []
    prose = {at for at, cell in enumerate(first) if is_prose(cell) and (" " in cell or not cell.isascii())}
    return ["text" if at in prose and not column(name) else name for at, name in enumerate(table.header)]


def _with_ids_named(table: Table) -> list[str]:
    """A first column of ids is that, whether it is headed `Threat`, `Item` or nothing."""
    firsts = [cells[0] for _, cells in table.rows[:SAMPLE] if cells and cells[0]]
    are_ids = firsts and all(split_id(cell) == (cell, "") for cell in firsts)
    is_free = "id" not in map(role, table.header) and role(table.header[0]) in (None, *SAYING)
    return ["id", *table.header[1:]] if are_ids and is_free else table.header


def _threats(table: Table, place: Place, harvest: Harvest) -> list[Threat]:
    header, roles = table.header, [role(name) for name in table.header]
    first_saying = next(at for at, each in enumerate(roles) if each in SAYING)
    # Merged cells, and their like in Markdown, leave a leading column blank below its first row.
    merged = [at for at in range(first_saying) if roles[at] in ("element", "category")]
    threats: list[Threat] = []
    remedies: list[list[str]] = []
    above, within = [""] * len(header), place
    has_ids = roles[0] == "id" and any(cells and cells[0] for _, cells in table.rows)
    for number, written in table.rows:
        source = f"{table.unit} {number}"
        filled = [cell for cell in written if cell]
        if not filled or written[: len(header)] == header or words_of(filled[0]) in ("total", "totals"):
            continue
        cells = _fitted(written, len(header), source, harvest)
        if len(filled) == 1 < len(header) and _is_band(cells, roles, has_ids=has_ids):
            within, above = replace(place, lists=True).under(filled[0]), [""] * len(header)
            continue
        for at in merged:
            cells[at] = cells[at] or above[at]
        above = cells
        fields = list(zip(header, cells, strict=True))
        if harvest.dismisses(fields, source):
            continue
        threat = threat_of(fields, within, source)
        if threats and _continues(threats[-1], threat):
            remedies[-1].append(threat.mitigation)
        elif threat.says:
            threats.append(threat)
            remedies.append([threat.mitigation])
        elif len(filled) > 1:
            is_lost = re.search(r"\d", threat.id) and not any(
                cell for cell, each in zip(cells, roles, strict=True) if each in SAYING
            )
            harvest.remarks.append(
                Remark("unread" if is_lost else "left", f"No threat is stated at {source}.")
            )
    return [
        replace(threat, mitigation="\n".join(filter(None, each))) if each[1:] else threat
        for threat, each in zip(threats, remedies, strict=True)
    ]


def _is_band(cells: list[str], roles: Sequence[str | None], *, has_ids: bool) -> bool:
    """Whether the lone cell of a row is a heading inside the table."""
    if cells[0]:
        return roles[0] not in SAYING or bool(category_of(cells[0]))
    return has_ids and len(cells) > 2 and roles[1] != "mitigation" and 0 < len(cells[1].split()) <= 3


def _continues(above: Threat, row: Threat) -> bool:
    """Whether a row only gives one more mitigation of the threat above it."""
    if not row.mitigation or row.mitigation == above.mitigation or row.id not in ("", above.id):
        return False
    return not row.says or (row.says, row.element, row.stride) == (above.says, above.element, above.stride)


def _fitted(cells: list[str], width: int, source: str, harvest: Harvest) -> list[str]:
    if not any(cells[width:]):
        return cells[:width] + [""] * (width - len(cells))
    message = f"There are more cells at {source} than in the header, so some may be in the wrong column."
    harvest.remarks.append(Remark("unread", message))
    return [*cells[: width - 1], ", ".join(filter(None, cells[width - 1 :]))]


def _read_matrix(table: Table, place: Place, harvest: Harvest) -> bool:
    """Read a table with a row for each element and a column for each category, if this is one."""
    letters = [category_of(name) for name in table.header]
    if sum(map(bool, letters)) < _CATEGORIES_IN_A_MATRIX or "title" in map(role, table.header):
        return False
    before = len(harvest.candidates)
    for number, cells in table.rows:
        for letter, cell in zip(letters, cells, strict=False):
            if letter and len(cell.split()) > 1 and is_prose(cell):
                within = replace(place, stride=letter, element="" if letters[0] else cells[0])
                threat = threat_of([("text", cell)], within, f"{table.unit} {number}")
                harvest.add(Candidate(threat, standing_in(place, "plain"), table.name, ("matrix",)))
    return len(harvest.candidates) > before
