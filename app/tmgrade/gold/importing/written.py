"""What a file has written where each threat stands, including what a `Threat` does not keep."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tmgrade.core.jsonio.paths import step_of
from tmgrade.core.limits import DEFAULT_LIMITS
from tmgrade.core.text.encoding import UNICODE_OR_WINDOWS
from tmgrade.core.text.sheets import NumberedRow, lines_of, workbook_tabs
from tmgrade.formats.dialects.generic.columns import is_known
from tmgrade.formats.dialects.generic.embedded import embedded_json
from tmgrade.formats.dialects.generic.fields import Field
from tmgrade.formats.dialects.generic.markdown import MARKDOWN
from tmgrade.formats.dialects.generic.outline import Block, outline
from tmgrade.formats.dialects.generic.sheets import CSV, TSV, XLSX, rows_of, sheet_in
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.formats.replies.answer import answer_in

_Records = Iterator[tuple[str, list[Field]]]


def written_fields(data: bytes, model: ThreatModel) -> dict[str, list[Field]]:
    """The named values at each threat's `source`. `model` is what was read from `data`."""
    wanted = {threat.source for threat in model.threats}
    records = _records(data, model.dialect, wanted) if wanted else ()
    return {source: fields for source, fields in records if source in wanted}


def _records(data: bytes, dialect: str, wanted: set[str]) -> _Records:
    if dialect == XLSX.name:
        for name, rows in workbook_tabs(data, DEFAULT_LIMITS).items():
            yield from _in_rows(rows, f"sheet {name}, row", wanted)
        return
    answer = answer_in(data, DEFAULT_LIMITS, UNICODE_OR_WINDOWS)
    if answer.text is None:
        yield from _in_json(answer.value, "")
        return
    text = "".join(line.rstrip("\r\n") + "\n" for line in lines_of(answer.text))
    if dialect in (CSV.name, TSV.name) and (sheet := sheet_in(text)):
        rows = rows_of(sheet, DEFAULT_LIMITS)
        yield from _in_rows(rows, "line", wanted)
    elif dialect == MARKDOWN.name:
        yield from _in_blocks(outline(text, DEFAULT_LIMITS), wanted)
    else:
        for source, value in embedded_json(text, DEFAULT_LIMITS).values:
            yield from _in_json(value, source)


def _in_rows(rows: Iterable[NumberedRow], unit: str, wanted: set[str]) -> _Records:
    header: Sequence[str] = ()
    for number, cells in rows:
        if (source := f"{unit} {number}") in wanted:
            yield source, list(zip(header, cells, strict=False))
        elif sum(map(is_known, cells)) > (1 if header else 0):
            header = cells


def _in_blocks(block: Block, wanted: set[str]) -> _Records:
    if block.table:
        for number, cells in block.table.rows:
            yield f"line {number}", list(zip(block.table.header, cells, strict=False))
    if (source := f"line {block.line}") in wanted and not (block.table and len(block.table.header) > 2):
        yield source, list(_labelled(block))
    for child in block.children:
        yield from _in_blocks(child, wanted)


def _labelled(block: Block) -> Iterator[Field]:
    """The labelled lines, and the rows of a label and a value, that stand below a heading or an item."""
    if block.table:
        rows = (block.table.header, *(cells for _, cells in block.table.rows))
        yield from ((cells[0], cells[1]) for cells in rows if len(cells) == 2)
    for child in block.children:
        if child.lines and child.parts[0]:
            yield child.parts
        yield from _labelled(child)


def _in_json(value: Any, pointer: str) -> _Records:
    if type(value) is dict:
        yield pointer, [(key, str(each)) for key, each in value.items() if type(each) in (str, int, float)]
    for key, each in (
        value.items() if type(value) is dict else enumerate(value if type(value) is list else ())
    ):
        if type(each) in (dict, list):
            yield from _in_json(each, f"{pointer}/{step_of(str(key))}")
