"""Controls and evidence."""

from collections.abc import Iterator

from tmgrade.core.text.phrasing import quote
from tmgrade.formats.dialects.pack import Document
from tmgrade.grading.rules.model import ERROR, WARNING, Hit, PackFamily
from tmgrade.grading.rules.prose import claims_deployed_absence
from tmgrade.grading.rules.references import ABSENCES, CLAIMS, ELEMENTS, EVIDENCE, ROWS, THREAT, unknown

family = PackFamily("controls", __doc__)

# Reading prose is slow, so only so many observations are read.
MOST_OBSERVATIONS = 2_000
_CONTROL = "/existing_controls/*"
_SHOWS_NO_COVER = ("badge_only", "unknown")
_ABSENCE = "/control_absences/*"
_THREAT_EVIDENCE = f"{THREAT}/evidence_refs/*"
_EVIDENCE = (_THREAT_EVIDENCE, *(f"{rows}/evidence_refs/*" for rows in ROWS))
_SOURCE_EVIDENCE = (
    f"{THREAT}/external_refs/*/evidence_refs/*",
    f"{THREAT}/external_refs/*/applicability_evidence/evidence_refs/*",
)


@family.rule("missing-existing-controls", ERROR, needs=["/none_drawn"])
def missing_existing_controls(doc: Document) -> Iterator[Hit]:
    """`existing_controls` is absent, or is empty without `none_drawn`.

    Why: An empty list could mean that none are drawn, or that nobody looked.
    Fix: List the controls that the diagram draws, or write an empty list and set `none_drawn` to true.
    """
    if "existing_controls" not in doc.raw:
        yield Hit("/existing_controls", "There is no existing_controls list.")
    elif not doc.items("existing_controls") and doc.value("/none_drawn") is not True:
        yield Hit("/existing_controls", "No controls are listed, yet none_drawn is not true.")


@family.rule("control-covers-nothing", ERROR, over=[_CONTROL])
def control_covers_nothing(doc: Document) -> Iterator[Hit]:
    """An existing control gives a basis for its coverage, but no `coverage_referents`.

    Why: A control counts only for the elements that the diagram shows it protecting.
    Fix: List those elements, or set `coverage_basis` to `badge_only` or `unknown`.
    """
    for control in doc.nodes(_CONTROL):
        if not control.items("coverage_referents") and control.text("coverage_basis") not in _SHOWS_NO_COVER:
            yield Hit(control.place("coverage_referents"), f"{quote(control.text('id'))} covers nothing.")


@family.rule("unknown-control-referent", ERROR, over=[_CONTROL, _ABSENCE], needs=ELEMENTS.paths)
def unknown_control_referent(doc: Document) -> Iterator[Hit]:
    """An existing control or a control absence names something that the inventory does not list.

    Why: Both are statements about the diagram, and can be checked only at a place in it.
    Fix: Use an inventory id. A node, flow or boundary will do.
    """
    paths = (f"{_CONTROL}/diagram_referent", f"{_CONTROL}/coverage_referents/*")
    return unknown(doc, ELEMENTS, *paths, f"{_ABSENCE}/expected_referent")


@family.rule("absence-overclaims", WARNING, over=[_ABSENCE])
def absence_overclaims(doc: Document) -> Iterator[Hit]:
    """An observation says that the deployed system lacks a control.

    Why: A diagram shows only what was drawn. The control may well exist.
    Fix: Say that the diagram does not show the control, and no more.
    """
    for absence in doc.nodes(_ABSENCE)[:MOST_OBSERVATIONS]:
        if clause := claims_deployed_absence(absence.text("observation")):
            yield Hit(absence.place("observation"), f"{quote(clause)} speaks of the system, not the diagram.")


@family.rule("unknown-evidence", ERROR, over=_EVIDENCE + _SOURCE_EVIDENCE, needs=EVIDENCE.paths)
def unknown_evidence(doc: Document) -> Iterator[Hit]:
    """A threat or row cites evidence that is neither a control absence nor a claim.

    Why: A citation that leads nowhere makes a scenario look grounded when it is not.
    Fix: Cite an id from `control_absences`, and add the absence there if it is missing.
    """
    yield from unknown(doc, EVIDENCE, *_EVIDENCE)
    # An external reference may cite things outside the document, so only what looks like our ids counts.
    ids = EVIDENCE.of(doc)
    for path in _SOURCE_EVIDENCE:
        if not ids.has_all(doc.columns[path]):
            for pointer, text in doc.cells(path):
                if text.startswith(("gap-ctl-", "claim-")) and " " not in text and text not in ids:
                    yield ids.miss(pointer, text)


@family.rule("claim-as-threat-evidence", WARNING, over=[_THREAT_EVIDENCE], needs=EVIDENCE.paths)
def claim_as_threat_evidence(doc: Document) -> Iterator[Hit]:
    """A threat's evidence is a claim and not a control absence.

    Why: A claim says where the context came from. It does not show a weakness in the diagram.
    Fix: Cite the control absence that lets the scenario happen.
    """
    absences = ABSENCES.of(doc)
    if not absences.has_all(doc.columns[_THREAT_EVIDENCE]):
        for pointer, text in doc.cells(_THREAT_EVIDENCE):
            if text in CLAIMS.of(doc) and text not in absences:
                yield Hit(pointer, f"{quote(text)} is a claim, not a control absence.")
