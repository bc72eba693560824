"""The traditional, abuse and operational phases."""

from collections.abc import Iterator

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.phrasing import listing, plural, quote
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.dialects.pack.view import per_document
from tmgrade.grading.rules.model import ERROR, WARNING, Hit, PackFamily
from tmgrade.grading.rules.references import ELEMENTS, ROWS, spelled, unknown

family = PackFamily("phases", __doc__)

PHASES = ("traditional", "abuse", "operational")
SOURCE_CLASSES = ("adversarial", "accidental", "structural", "environmental")

_MOST_WORDS = 100
_COVERAGE = tuple(f"/{phase}_coverage" for phase in PHASES)
_EXCLUSIONS = tuple(f"{coverage}/exclusions/*" for coverage in _COVERAGE)
_REFERENTS = tuple(
    f"{coverage}/{state}_referents/*" for coverage in _COVERAGE for state in ("expected", "considered")
)
_ROW_REFERENTS = (
    *(f"{rows}/element_id" for rows in ROWS[:2]),
    *(f"{rows}/diagram_referent" for rows in ROWS),
    *(f"{rows}/referents/*" for rows in ROWS[2:]),
)
_OPERATIONAL_ROW = "/operational_considerations/*"


def status(doc: Document, phase: str) -> str:
    """What a phase says of itself, or nothing where it is absent."""
    stated = doc.value(f"/{phase}_coverage/status")
    return stated if type(stated) is str else ""


@per_document
def excluded(doc: Document) -> dict[str, set[str]]:
    """What each phase excludes. An exclusion in prose excludes the ids among its words."""
    found: dict[str, set[str]] = {phase: set() for phase in PHASES}
    for phase, path in zip(PHASES, _EXCLUSIONS, strict=True):
        if doc.columns[path]:
            words = (word for text in doc.strings(path) for word in text.split(maxsplit=_MOST_WORDS))
            found[phase] = doc.key_set(path, f"{path}/referent").union(map(doc.keys.__getitem__, words))
    return found


@family.rule("unknown-phase-referent", ERROR, over=_REFERENTS + _EXCLUSIONS, needs=ELEMENTS.paths)
def unknown_phase_referent(doc: Document) -> Iterator[Hit]:
    """A phase expects, considers or excludes something that the inventory does not list.

    Why: Coverage is counted in elements of the diagram.
    Fix: Use inventory ids. Something that is not drawn belongs in `out_of_scope`.
    """
    yield from unknown(doc, ELEMENTS, *_REFERENTS)
    for path in filter(doc.columns.__getitem__, _EXCLUSIONS):
        if not ELEMENTS.of(doc).has_all(doc.columns[f"{path}/referent"]):
            outside = doc.key_set("/out_of_scope/*/id", "/review_context/scope/excluded_labels/*")
            for pointer, text in doc.cells(f"{path}/referent"):
                if text not in ELEMENTS.of(doc) and doc.keys[text] not in outside:
                    yield ELEMENTS.of(doc).miss(pointer, text)


@family.rule("unknown-row-referent", ERROR, over=ROWS, needs=ELEMENTS.paths)
def unknown_row_referent(doc: Document) -> Iterator[Hit]:
    """A consideration row of any phase names something that the inventory does not list.

    Why: The row then covers nothing.
    Fix: Use inventory ids in `element_id`, `diagram_referent` and `referents`.
    """
    return unknown(doc, ELEMENTS, *_ROW_REFERENTS)


@family.rule("exclusion-without-reason", ERROR, over=_EXCLUSIONS)
def exclusion_without_reason(doc: Document) -> Iterator[Hit]:
    """A phase excludes a referent and does not say why.

    Why: Otherwise any phase can be made complete by excluding what was skipped.
    Fix: Write the exclusion as an object with a `referent` and a `reason`.
    """
    for path in filter(doc.columns.__getitem__, _EXCLUSIONS):
        for pointer, text in doc.cells(path):
            if len(text.split(maxsplit=1)) < 2 or text in ELEMENTS.of(doc):
                yield Hit(pointer, f"{quote(text)} is excluded without a reason.")
        for exclusion in doc.nodes(path):
            if not exclusion.says("reason"):
                message = f"{quote(exclusion.text('referent'))} is excluded without a reason."
                yield Hit(exclusion.place("reason"), message)


@family.rule(
    "phase-not-complete",
    ERROR,
    when=lambda doc: any(status(doc, phase) == "complete" for phase in PHASES),
    needs=_REFERENTS + tuple(f"{path}/referent" for path in _EXCLUSIONS),
    after=["unknown-phase-referent"],
)
def phase_not_complete(doc: Document) -> Iterator[Hit]:
    """A phase says `complete` with referents left over, with gaps, or over no referents at all.

    Why: Readers take `complete` to mean that nothing is left to look at.
    Fix: Consider or exclude every expected referent. Otherwise set the status to `incomplete`.
    """
    for phase, coverage in zip(PHASES, _COVERAGE, strict=True):
        if status(doc, phase) == "complete":
            yield from _unfinished(doc, phase, doc.child(coverage[1:]))


def _unfinished(doc: Document, phase: str, coverage: JsonObject) -> Iterator[Hit]:
    says = f"The {phase} phase says complete"
    path = f"/{phase}_coverage/expected_referents/*"
    expected = doc.key_set(path)
    left = expected - doc.key_set(f"/{phase}_coverage/considered_referents/*")
    if not expected:
        yield Hit(coverage.place("expected_referents"), f"{says}, but it expects no referents.")
    elif left and (left := left - excluded(doc)[phase]):
        message = f"{says}, but it neither considers nor excludes {spelled(doc, path, left)}."
        yield Hit(coverage.place("considered_referents"), message)
    if gaps := coverage.items("gaps"):
        yield Hit(coverage.place("gaps"), f"{says}, but it lists {plural(len(gaps), 'gap')}.")


@family.rule("operational-phase-skipped", ERROR, over=["/review_context/continuity_safety_constraints/*"])
def operational_phase_skipped(doc: Document) -> Iterator[Hit]:
    """Operational coverage is absent or not applicable, though there are continuity or safety constraints.

    Why: Such constraints are broken by accidents and outages too, which no other phase looks for.
    Fix: Run the operational phase, and record it in `operational_coverage`.
    """
    stated = "The review context has continuity or safety constraints"
    if "operational_coverage" not in doc.raw:
        yield Hit("/operational_coverage", f"{stated}, but there is no operational_coverage.")
    elif status(doc, "operational") == "not_applicable":
        yield Hit("/operational_coverage/status", f"{stated}, so the operational phase applies.")


@family.rule("abuse-phase-absent", WARNING, over=["/review_context/prohibited_outcomes/*"])
def abuse_phase_absent(doc: Document) -> Iterator[Hit]:
    """There is no abuse coverage, though prohibited outcomes are supplied.

    Why: Abuse cases are where the model asks how a permitted user could bring those outcomes about.
    Fix: Run the abuse-case phase over the transactions, decisions and delegated actions that are drawn.
    """
    if "abuse_coverage" not in doc.raw:
        yield Hit("/abuse_coverage", "Prohibited outcomes are supplied, but there is no abuse_coverage.")


@family.rule("phase-without-rows", WARNING, over=_COVERAGE[1:])
def phase_without_rows(doc: Document) -> Iterator[Hit]:
    """The abuse or operational phase says `complete`, and has no rows.

    Why: Nothing shows that the work was done.
    Fix: Write a row for each referent that was considered, with a scenario or the reason that none applies.
    """
    for phase in PHASES[1:]:
        if status(doc, phase) == "complete" and not doc.items(f"{phase}_considerations"):
            yield Hit(f"/{phase}_considerations", f"The {phase} phase says complete, but it has no rows.")


@family.rule(
    "missing-source-class",
    WARNING,
    over=[_OPERATIONAL_ROW],
    when=lambda doc: status(doc, "operational") == "complete",
    needs=[_OPERATIONAL_ROW],
)
def missing_source_class(doc: Document) -> Iterator[Hit]:
    """A complete operational phase has no row for one of the four NIST source classes.

    Why: Adversarial, accidental, structural and environmental events call for different defences.
    Fix: Write at least one row for each class, and name the class in its `source_class`.
    """
    labels = (doc.strings(f"{_OPERATIONAL_ROW}/{field}") for field in ("source_class", "kind", "id"))
    recorded = " ".join(map(" ".join, labels)).lower().replace("non-adversarial", "")
    if absent := listing(name for name in SOURCE_CLASSES if name not in recorded):
        yield Hit("/operational_considerations", f"No operational row records the source class {absent}.")
