"""A pipeline's own exports, against the stored document. These rules take no part in a grading."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.escaping import spreadsheet_text
from tmgrade.core.text.phrasing import listing, plural, quote, snippet
from tmgrade.core.vocabulary import FLOWS
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.exports.diagram import drawable_flows, referents
from tmgrade.formats.exports.drawing import THREAT_ID, Drawing, alias_pairs
from tmgrade.formats.exports.reading import CsvExport, with_plain_newlines
from tmgrade.formats.exports.table import COLUMNS, DOCUMENT_COLUMNS, threat_rows
from tmgrade.grading.rules.model import ERROR, WARNING, Family, Hit

# What each is given depends on the kind of export.
family = Family[Document, Any]("exports", __doc__)

# The prompt pack does not say how these are spelled, so only whether they are filled is compared.
_FREE_FORM = frozenset(
    {
        "stride_expected_considerations",
        "vertical_context_status",
        "vertical_obligations",
        "vertical_control_candidates",
    }
)


@family.rule_given("export-unreadable", ERROR)
def export_unreadable(doc: Document, refusal: TmgradeError) -> Iterator[Hit]:
    """An export is not the text, JSON, CSV or Mermaid flowchart that its kind calls for.

    Why: Nothing further down the pipeline can read it either.
    Fix: Have the export step write the file's content and nothing else, in UTF-8.
    """
    yield Hit("", f"The export cannot be read. {refusal.detail}")


@family.rule_given("export-md-differs", ERROR)
def export_md_differs(doc: Document, text: str) -> Iterator[Hit]:
    """The Markdown export is not the stored `report.markdown`, apart from line endings.

    Why: Only the report step writes the report. An export that rewords it has not been graded.
    Fix: Write the stored string to the file in code, not with a model.
    """
    stored = with_plain_newlines(doc.child("report").text("markdown")).lstrip("\ufeff")
    if not stored:
        yield Hit("/report/markdown", "The document has no report.markdown, so there is nothing to export.")
        return
    lines = zip_longest(text.rstrip().split("\n"), stored.rstrip().split("\n"))
    for number, (given, due) in enumerate(lines, 1):
        if given != due:
            yield Hit("/report/markdown", f"Line {number} of the export {_line_fault(given, due)}.")
            return


def _line_fault(given: str | None, due: str | None) -> str:
    if given is None or due is None:
        return "is missing" if given is None else "is beyond the report's end"
    return _contrast(given, due)


def _contrast(given: str, due: str) -> str:
    """Both texts from shortly before where they part."""
    same = next((n for n, pair in enumerate(zip(given, due, strict=False)) if pair[0] != pair[1]), None)
    start = max((min(len(given), len(due)) if same is None else same) - 30, 0)
    return f"has {quote(given[start:])} where the document has {quote(due[start:])}"


@family.rule_given("export-json-differs", ERROR)
def export_json_differs(doc: Document, value: dict[str, Any]) -> Iterator[Hit]:
    """The JSON export is not the stored document, apart from layout and the order of keys.

    Why: The export would show a threat model other than the one that was graded.
    Fix: Serialize the final document in code, not with a model.
    """
    return _differences(value, doc.raw, "")


def _differences(given: Any, due: Any, pointer: str) -> Iterator[Hit]:
    if type(given) is dict and type(due) is dict:
        if absent := listing(key for key in due if key not in given):
            yield Hit(pointer, f"The export leaves out {absent}.")
        if added := listing(key for key in given if key not in due):
            yield Hit(pointer, f"The export adds {added}.")
        for key in filter(given.__contains__, due):
            step = key.replace("~", "~0").replace("/", "~1")
            # A key too long to repeat in every finding leaves the pointer at its object.
            yield from _differences(given[key], due[key], f"{pointer}/{snippet(step)}")
    elif type(given) is list and type(due) is list:
        if len(given) != len(due):
            yield Hit(pointer, f"The export has {plural(len(given), 'item')} here, not {len(due):,}.")
        else:
            for index, pair in enumerate(zip(given, due, strict=True)):
                yield from _differences(*pair, f"{pointer}/{index}")
    elif type(given) is str and type(due) is str:
        if given != due:
            yield Hit(pointer, f"The export {_contrast(given, due)}.")
    elif given != due or (type(given) is bool) != (type(due) is bool):
        yield Hit(pointer, "The export has another value here.")


@family.rule_given("export-csv-header", ERROR)
def export_csv_header(doc: Document, table: CsvExport) -> Iterator[Hit]:
    """The CSV's header is not the prompt pack's columns in their order.

    Why: Spreadsheets and imports rely on the same columns in every track.
    Fix: Use the header of the service's own `export.csv`.
    """
    absent = listing(name for name in COLUMNS if name not in table.header)
    added = listing(name for name in table.header if name not in COLUMNS)
    if absent:
        yield Hit("", f"The header lacks {absent}.")
    if added:
        yield Hit("", f"The header adds {added}.")
    if not (absent or added) and tuple(table.header) != COLUMNS:
        yield Hit("", "The header repeats a column, or has its columns in another order.")


def _rows_by_id(table: CsvExport) -> dict[str, list[tuple[int, list[str]]]]:
    """Each id's rows from last to first, so that `pop` takes them in order."""
    found: dict[str, list[tuple[int, list[str]]]] = {}
    if "threat_id" in table.header:
        column = table.header.index("threat_id")
        for number, cells in reversed(table.rows):
            found.setdefault(_bare("".join(cells[column : column + 1])), []).append((number, cells))
    return found


def _bare(cell: str) -> str:
    return cell.lstrip("'").strip()


def _fits(table: CsvExport, cells: list[str]) -> bool:
    return len(cells) >= len(table.header) and not any(cells[len(table.header) :])


@family.rule_given("export-csv-rows", ERROR)
def export_csv_rows(doc: Document, table: CsvExport) -> Iterator[Hit]:
    """The CSV does not have exactly one whole row for each threat.

    Why: Whoever works from the sheet would miss a threat, or meet one that the document does not have.
    Fix: Write one row for each threat with a CSV library, which quotes commas and line breaks.
    """
    for number, cells in table.rows:
        if not _fits(table, cells):
            yield Hit(
                "", f"Row {number} has {plural(len(cells), 'cell')}; the header has {len(table.header)}."
            )
    rows = _rows_by_id(table)
    for threat, due in threat_rows(doc):
        if own := rows.get(_bare(due["threat_id"])):
            own.pop()
        else:
            yield Hit(threat.place(), f"{quote(due['threat_id'])} has no row.")
    for threat_id, spare in rows.items():
        for number, cells in spare:
            if _fits(table, cells):
                yield Hit("/threats", f"Row {number}, {quote(threat_id)}, is a repeat or is no threat's.")


@family.rule_given("export-csv-cell", ERROR)
def export_csv_cell(doc: Document, table: CsvExport) -> Iterator[Hit]:
    """A CSV cell differs from the document, or is filled for a track that did not run.

    Why: The sheet would say something that was never graded.
    Fix: Copy each value unchanged, join lists with `|`, and leave the cells of an unused track empty.
    """
    rows = _rows_by_id(table)
    for threat, due in threat_rows(doc):
        if not (own := rows.get(_bare(due["threat_id"]))):
            continue
        number, cells = own.pop()
        for column, cell in zip(table.header, cells, strict=False) if _fits(table, cells) else ():
            if column in due and not _agrees(column, cell, due[column]):
                pointer = "" if column in DOCUMENT_COLUMNS else threat.place()
                message = f"In row {number}, {column} {_contrast(cell, due[column])}."
                yield Hit(pointer, message, cause=column)


def _agrees(column: str, cell: str, due: str) -> bool:
    if cell == due:
        return True
    if due.isdigit():
        cell = cell.removesuffix(".0")  # as a data frame writes a count
    if column in _FREE_FORM and not (cell.strip().isdigit() and due.isdigit()):
        return bool(cell.strip()) == bool(due.strip())
    if due in ("true", "false"):
        cell = cell.lower()  # a spreadsheet saves TRUE
    return cell.split() in (due.split(), spreadsheet_text(due).split())


@family.rule_given("export-csv-formula", WARNING)
def export_csv_formula(doc: Document, table: CsvExport) -> Iterator[Hit]:
    """A CSV cell starts with `=`, `+`, `-` or `@`.

    Why: A spreadsheet runs it as a formula, and a model's text can be steered by its input.
    Fix: Put an apostrophe before such a cell.
    """
    for number, cells in table.rows:
        for column, cell in zip(table.header, cells, strict=False):
            if cell.lstrip().startswith(("=", "+", "-", "@")):
                yield Hit("", f"In row {number}, {snippet(column)} would run as a formula: {quote(cell)}.")


@family.rule_given("export-diagram-inventory", ERROR)
def export_diagram_inventory(doc: Document, drawing: Drawing) -> Iterator[Hit]:
    """The Mermaid export leaves out a node, flow or boundary, or has an arrow that is no flow.

    Why: Readers take the picture for the system that was analysed.
    Fix: Draw each element under its id or name, and each flow as an arrow from its source to its target.
    """
    known = referents(doc)
    for entry in known.values():
        if entry.field != FLOWS and not drawing.has(entry):
            yield Hit(entry.place(), f"The diagram does not show {quote(entry.id)}.")
    drawn, listed = set().union(*drawing.arrows), set()
    for flow, source, target in drawable_flows(doc, known):
        listed |= (pairs := alias_pairs(source, target))
        if drawing.has(source) and drawing.has(target) and pairs.isdisjoint(drawn):
            yield Hit(flow.place(), f"No arrow goes from {quote(source.id)} to {quote(target.id)}.")
    for arrow in filter(listed.isdisjoint, drawing.arrows):
        start, end = map(quote, min(arrow))
        yield Hit("/inventory/data_flows", f"The arrow from {start} to {end} is no flow of the inventory.")


@family.rule_given("export-diagram-threats", ERROR)
def export_diagram_threats(doc: Document, drawing: Drawing) -> Iterator[Hit]:
    """The Mermaid export does not show a threat's id on its referent, or shows an id that is no threat's.

    Why: The diagram is how a reader finds the threats of an element.
    Fix: Put each threat's id in its referent's label, or in a note that is linked to the referent.
    """
    known, shown = referents(doc), drawing.threat_ids
    ends = {flow: (source, target) for flow, source, target in drawable_flows(doc, known)}
    for threat in doc.threats:
        referent = known.get(threat.referent)
        if not (referent and THREAT_ID.fullmatch(threat.id)):
            continue
        if threat.id not in shown:
            yield Hit(threat.place(), f"The diagram does not show {snippet(threat.id)}.")
        elif not (
            drawing.shows_between(threat.id, *ends[referent])
            if referent in ends
            else drawing.shows_on(threat.id, referent) or not drawing.has(referent)
        ):
            yield Hit(threat.place(), f"{snippet(threat.id)} is not shown on {quote(referent.id)}.")
    # A name such as "T1 line" is no threat.
    entries = (entry for each in doc.inventory.entries.values() for entry in each)
    written = [*(f"{entry.id} {entry.name}" for entry in entries), *(threat.id for threat in doc.threats)]
    if invented := listing(sorted(shown.difference(THREAT_ID.findall(" ".join(written))))):
        yield Hit("/threats", f"The diagram shows {invented}, which the document does not have.")
