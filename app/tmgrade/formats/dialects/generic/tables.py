"""From a table's cells to rows of named values, however the table is laid out."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from tmgrade.core.text.sheets import MOST_COLUMNS
from tmgrade.formats.dialects.generic.columns import SAYING, Role, Vocabulary
from tmgrade.formats.dialects.generic.headings import category_of
from tmgrade.formats.dialects.generic.markup import split_id, without_tags
from tmgrade.formats.dialects.generic.tree import Cells, Node, check_count
from tmgrade.formats.dialects.generic.values import is_prose

_MOST_ROWS_ABOVE_HEADER = 50
_MOST_LABELS = 40
_TOTALS = ("total", "totals", "sum", "grand total")


def is_header(cells: Sequence[str], names: Vocabulary) -> bool:
    """Whether cells are the names of columns, as a row of data seldom is."""
    filled = [cell for cell in cells if cell]
    known = sum(bool(names.label(cell)) for cell in filled)
    categories = sum(bool(category_of(cell)) for cell in filled) if known else 0
    is_users = bool(names.fields) and any((found := names.label(cell)) and found.rank < 0 for cell in filled)
    is_most = known > 3 or 2 * (known + categories * (categories > 2)) >= len(filled)
    return len(filled) > 1 and (is_users or (is_most and known + categories * (categories > 2) > 1))


def is_turned(rows: Sequence[Sequence[str]], names: Vocabulary) -> bool:
    """Whether the labels are in the first column, so that each other column is one thing."""
    if not 1 < len(rows) <= _MOST_LABELS or not all(len(row) > 1 for row in rows):
        return False
    roles = [found.role for row in rows if (found := names.label(row[0]))]
    return len(set(roles)) > 1 and 2 * len(roles) >= len(rows) and len({row[0] for row in rows}) == len(rows)


def laid_out(table: Node, names: Vocabulary) -> list[Node]:
    """A table's rows under their header, or labelled lines if it has the values of one thing."""
    grid = [(source, cells) for source, cells in table.grid if any(cells)]
    if not grid:
        return []
    margin = min(next(at for at, cell in enumerate(cells) if cell) for _, cells in grid)
    grid = [(source, _trimmed(cells[margin:])) for source, cells in grid]
    width = max(len(cells) for _, cells in grid)
    check_count(width, MOST_COLUMNS, "columns")
    # Beside a blank label, a value goes on.
    padded = [[*cells, ""] for _, cells in grid if cells[0] or width != 2][: _MOST_LABELS + 1]
    if not is_turned(padded, names) or (width > 2 and is_header(grid[0][1], names)):
        return list(_stacked(grid, names))
    if width == 2:
        pairs = grid[is_header(grid[0][1], names) :]
        return [Node("line", source, cells[0].strip(" :"), "".join(cells[1:])) for source, cells in pairs]
    return [_table(_transposed(grid), names)]


def _trimmed(cells: list[str]) -> list[str]:
    last = max(at for at, cell in enumerate(cells) if cell)
    return [without_tags(cell).strip() for cell in cells[: last + 1]]


def _transposed(grid: list[Cells]) -> list[Cells]:
    columns = zip_longest(*(cells for _, cells in grid), fillvalue="")
    return [(f"{grid[0][0]}, column {at}", list(cells)) for at, cells in enumerate(columns, 1)]


def _stacked(grid: list[Cells], names: Vocabulary) -> Iterator[Node]:
    """Titles may stand above the header, and a later header starts another table."""
    filled = [sum(map(bool, cells)) for _, cells in grid]
    top = enumerate(filled[:_MOST_ROWS_ABOVE_HEADER])
    start = next((at for at, count in top if 2 * count > max(filled)), 0)
    start = next((at for at in range(start) if is_header(grid[at][1], names)), start)
    if not is_header(grid[start][1], names):
        later = (at for at in range(start, len(grid[:_MOST_ROWS_ABOVE_HEADER])) if filled[at] > filled[start])
        start = next((at for at in later if is_header(grid[at][1], names)), start)
    yield from (Node("value", source, text=" ".join(cells).strip()) for source, cells in grid[:start])
    rows, title = [grid[start]], ""
    for source, cells in grid[start + 1 :]:
        if not (names.label(next(filter(None, cells), "")) and _is_all_names(cells, names)):
            rows.append((source, cells))
        elif len(rows) == 1:  # the lower of two rows of names, below merged cells
            rows[0] = source, [low or up for up, low in zip_longest(rows[0][1], cells, fillvalue="")]
        else:
            heading = "".join(rows.pop()[1]) if sum(map(bool, rows[-1][1])) == 1 else ""
            yield _titled(title, _table(rows, names))
            rows, title = [(source, cells)], heading
    yield _titled(title, _table(rows, names))


def _is_all_names(cells: list[str], names: Vocabulary) -> bool:
    known = sum(bool(names.label(cell)) for cell in cells)
    return known > 1 and 4 * known >= 3 * sum(map(bool, cells))


def _titled(title: str, table: Node) -> Node:
    return Node("section", table.source, title, children=[table]) if title else table


def _table(grid: list[Cells], names: Vocabulary) -> Node:
    """A row with one cell heads the rows below it. A blank category or element is the one above."""
    if _has_a_row_for_each_category(grid, names):
        grid = _transposed(grid)
        grid[0][1][0] = "Element"
    (source, header), *body = grid
    roles = [found.role if (found := names.header(name)) else None for name in header]
    if sum(bool(category_of(name)) for name in header) > 1 and roles[0] not in ("id", "element"):
        header = ["Element", *header[1:]]
    table = holder = Node("table", source, grid=[(source, header)])
    above: list[str] = []
    for source, cells in body:
        filled = [at for at, cell in enumerate(cells) if cell]
        only = filled[0] if len(filled) == 1 and len(header) > 1 else None
        role = roles[only] if only is not None and only < len(roles) else None
        if not filled or cells[filled[0]].casefold() in _TOTALS:
            continue
        if role == "mitigation" and holder.children and only:
            holder.children[-1].children.append(Node("value", source, header[only], cells[only]))
        elif only is not None and (role not in SAYING or category_of(cells[only]) or roles[0] == "id"):
            table.children.append(holder := Node("section", source, cells[only]))
        else:
            for at, each in enumerate(roles[: filled[0]]):
                cells[at] = above[at] if each in ("category", "element", "title") and at < len(above) else ""
            for row in _one_for_each_id(cells, roles):
                values = [Node("value", source, *pair) for pair in zip_longest(header, row, fillvalue="")]
                holder.children.append(Node("row", source, children=[each for each in values if each.text]))
            above = cells
    return table


def _one_for_each_id(cells: list[str], roles: list[Role | None]) -> list[list[str]]:
    """A row is one threat, unless it has no id and a cell lists several that each have their own."""
    for at, (cell, role) in enumerate(zip(cells, roles, strict=False)):
        lines = list(filter(None, map(str.strip, cell.split("\n")))) if role in SAYING else []
        is_list = 1 < len(lines) <= _MOST_LABELS and all(all(split_id(line)) for line in lines)
        if is_list and "id" not in roles:
            return [[*cells[:at], line, *cells[at + 1 :]] for line in lines]
    return [cells]


def _has_a_row_for_each_category(grid: list[Cells], names: Vocabulary) -> bool:
    """Whether the columns are elements, with a threat in each cell."""
    (_, header), *body = grid
    letters = [category_of(cells[0]) for _, cells in body]
    if len(header) < 3 or not (body and all(letters)) or len(set(letters)) < len(letters):
        return False
    says = any((found := names.header(name)) and found.role in SAYING for name in header[1:])
    unknown = [at for at, name in enumerate(header) if at and not names.label(name)]
    prose = [at for at in unknown if any(is_prose(cell) for _, cells in body for cell in cells[at : at + 1])]
    # Two columns under names of another language are more likely a threat and its mitigation.
    fewest = 2 if not header[0] or names.label(header[0]) else 3
    return not says and len(prose) >= fewest and 4 * len(unknown) >= 3 * (len(header) - 1)
