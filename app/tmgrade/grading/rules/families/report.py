"""The report."""

from collections.abc import Iterator
from itertools import groupby

from tmgrade.core.text.phrasing import listing, plural, quote
from tmgrade.core.text.words import lacking
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.dialects.pack.markdown import Markdown
from tmgrade.formats.dialects.pack.view import per_document
from tmgrade.grading.rules.model import ERROR, WARNING, Hit, PackFamily
from tmgrade.grading.rules.references import POSITIONS, THREATS

family = PackFamily("report", __doc__)

MARKDOWN = "/report/markdown"
_PROJECTED = {
    "threat": THREATS.paths[0],
    "attacker position": POSITIONS.paths[0],
    "existing control": "/existing_controls/*/id",
}
_REVIEWERS = ("/report/reviewer", "/chain_meta/reviewer")


@per_document
def _markdown(doc: Document) -> Markdown:
    return Markdown(doc.child("report").text("markdown"))


@per_document
def _own_rows(doc: Document) -> dict[str, int]:
    """The line of each threat's own table row, as against its rows in summaries."""
    return _markdown(doc).rows_led_by(set(doc.strings(THREATS.paths[0])))


@per_document
def _unmentioned(doc: Document) -> set[str]:
    ids = {text for path in _PROJECTED.values() for text in doc.strings(path)}
    return lacking(_markdown(doc).visible, ids.difference(_own_rows(doc)))


@family.rule("missing-report", ERROR)
def missing_report(doc: Document) -> Iterator[Hit]:
    """There is no `report.markdown`.

    Why: It is what people read, and the Markdown export is that text unchanged.
    Fix: Run the report step, and store its output in `report.markdown`.
    """
    if not doc.child("report").says("markdown"):
        yield Hit(MARKDOWN, "There is no report.markdown.")


@family.rule(
    "report-omits-id", ERROR, over=[MARKDOWN], needs=tuple(_PROJECTED.values()), after=["missing-report"]
)
def report_omits_id(doc: Document) -> Iterator[Hit]:
    """The id of a threat, attacker position or existing control is nowhere in the report.

    Why: A reader of the report must see all that the JSON holds. An HTML comment is not seen.
    Fix: Write each id in full in the report's visible text.
    """
    if absent := _unmentioned(doc):
        for noun, path in _PROJECTED.items():
            if ids := [text for text in dict.fromkeys(doc.strings(path)) if text in absent]:
                yield Hit(MARKDOWN, f"The report leaves out {plural(len(ids), noun)}: {listing(ids)}.")


@family.rule("threat-not-in-table", ERROR, over=THREATS.paths, after=["missing-report"])
def threat_not_in_table(doc: Document) -> Iterator[Hit]:
    """The report mentions a threat, but in no row of a table.

    Why: A bare id satisfies a search, and tells a reader nothing.
    Fix: Give each threat a row in its referent's table, under a header row and a line of dashes.
    """
    placed, reported = _own_rows(doc), _unmentioned(doc)
    if others := [text for text in doc.strings(THREATS.paths[0]) if not (text in placed or text in reported)]:
        absent = lacking("\n".join(_markdown(doc).rows.values()), others)
        if ids := listing(text for text in dict.fromkeys(others) if text in absent):
            yield Hit(MARKDOWN, f"No table row of the report has {ids}.")


@family.rule("ragged-table", ERROR, over=[MARKDOWN], after=["missing-report"])
def ragged_table(doc: Document) -> Iterator[Hit]:
    r"""A row of a table in the report has another number of columns than its header.

    Why: Cells then stand under the wrong heading, or are not shown at all.
    Fix: Keep every column on every row, and write a pipe inside a cell as `\|`.
    """
    for ragged in _markdown(doc).ragged:
        cells = plural(ragged.cells, "cell")
        yield Hit(MARKDOWN, f"Line {ragged.line} has {cells}, but its table's header has {ragged.columns}.")


@family.rule("scattered-threats", WARNING, over=THREATS.paths, after=["missing-report", "repeated-threat-id"])
def scattered_threats(doc: Document) -> Iterator[Hit]:
    """The threats of one referent are not together in the report.

    Why: The owner of an element should find all of its threats in one place.
    Fix: Group the rows by `diagram_referent`.
    """
    rows, known = _own_rows(doc), doc.inventory.ids
    placed = sorted(
        (rows[each.id], each.referent) for each in doc.threats if each.id in rows and each.referent in known
    )
    groups = [referent for referent, _ in groupby(referent for _, referent in placed)]
    seen: set[str] = set()
    scattered = []
    for referent in groups:
        if referent in seen:
            scattered.append(referent)
        seen.add(referent)
    if scattered:
        yield Hit(MARKDOWN, f"Other threats stand between those of {listing(dict.fromkeys(scattered))}.")


@family.rule("self-signed", WARNING, over=_REVIEWERS)
def self_signed(doc: Document) -> Iterator[Hit]:
    """`report.reviewer` or `chain_meta.reviewer` is filled in.

    Why: A model's output cannot show that a person read it. It never counts towards closure.
    Fix: Leave both null. Reviewers sign by handing in their own sheets.
    """
    for path in _REVIEWERS:
        for name in filter(str.strip, doc.strings(path)):
            yield Hit(path, f"The document names {quote(name)} as its reviewer, which is no signature.")
