"""What each phase says of itself, beside what its rows really cover."""

from tmgrade.core.text.phrasing import snippet
from tmgrade.core.vocabulary import ELEMENT_TYPE, PHANTOM_B, TYPED_STRIDE
from tmgrade.formats.dialects.pack import Document
from tmgrade.grading.rules.families.composition import ROW_PATHS
from tmgrade.grading.rules.families.phantom import lacking_letters
from tmgrade.grading.rules.families.phases import excluded, status
from tmgrade.grading.rules.families.stride import excused, waived
from tmgrade.grading.rules.families.tracks import EXPECTED_LAYERS, SRF
from tmgrade.grading.rules.references import PATHS
from tmgrade.reports.prediction import PhaseCoverage

_MOST_NAMED = 100


def coverage(doc: Document) -> dict[str, PhaseCoverage]:
    """Each phase's coverage, by the document's own inventory and lists and not by the gold."""
    with_rows = set(doc.stride_letters)
    with_rows |= {replica for representative, replica in doc.replica_pairs if representative in with_rows}
    paths, layers = doc.key_set(ROW_PATHS), doc.key_set(f"{SRF}/layer", f"{SRF}/affected_layers/*")
    return {
        "traditional": _referents(doc, "traditional", "stride", with_rows),
        "stride": _stride(doc),
        "phantom_b": _phantom(doc),
        "abuse": _referents(doc, "abuse", "abuse", _named_by_rows(doc, "abuse")),
        "operational": _referents(doc, "operational", "operational", _named_by_rows(doc, "operational")),
        "composition": _ids(
            doc, "composition", _rows(doc, "composition"), doc.strings(PATHS.paths[0]), paths
        ),
        "layers": _ids(doc, "layer", sum(map(bool, doc.columns[SRF])), doc.strings(EXPECTED_LAYERS), layers),
    }


def _rows(doc: Document, phase: str) -> int:
    return len(doc.items(f"{phase}_considerations"))


def _named_by_rows(doc: Document, phase: str) -> set[str]:
    rows = f"/{phase}_considerations/*"
    return doc.key_set(f"{rows}/diagram_referent", f"{rows}/element_id", f"{rows}/referents/*")


def _referents(doc: Document, phase: str, rows_of: str, covered: set[str]) -> PhaseCoverage:
    expected = doc.strings(f"/{phase}_coverage/expected_referents/*")
    if left_out := excluded(doc)[phase]:
        expected = [text for text in expected if doc.keys[text] not in left_out]
    return _ids(doc, phase, _rows(doc, rows_of), expected, covered)


def _ids(doc: Document, phase: str, rows: int, expected: list[str], covered: set[str]) -> PhaseCoverage:
    missing = [text for text in expected if doc.keys[text] not in covered]
    return _phase(status(doc, phase), rows, len(expected), len(missing), missing)


def _stride(doc: Document) -> PhaseCoverage:
    due, lacking = 0, []
    for kind, element_type in ELEMENT_TYPE.items():
        letters = TYPED_STRIDE[element_type]
        for entry in doc.inventory.entries[kind]:
            has = doc.stride_letters.get(entry.id_key)
            if has or not (waived(doc) or entry.id_key in excused(doc)):
                due += len(letters)
                if not (has and has.issuperset(letters)):
                    lacking.append((entry.id, "".join(each for each in letters if each not in (has or ()))))
    complete = doc.value("/stride_coverage/complete")
    declared = "" if type(complete) is not bool else "complete" if complete else "incomplete"
    return _letters(declared, _rows(doc, "stride"), due, lacking)


def _phantom(doc: Document) -> PhaseCoverage:
    members = lacking_letters(doc)
    lacking = [(key, letters) for key, letters in members.items() if letters]
    return _letters(status(doc, "phantom"), _rows(doc, "phantom"), len(members) * len(PHANTOM_B), lacking)


def _letters(declared: str, rows: int, due: int, lacking: list[tuple[str, str]]) -> PhaseCoverage:
    names = [f"{snippet(name, 60)}: {letters}" for name, letters in lacking]
    return _phase(declared, rows, due, sum(len(letters) for _, letters in lacking), names)


def _phase(declared: str, rows: int, expected: int, absent: int, missing: list[str]) -> PhaseCoverage:
    named = list(map(snippet, missing[:_MOST_NAMED]))
    if len(missing) > _MOST_NAMED:
        named.append(f"and {len(missing) - _MOST_NAMED:,} more")
    return PhaseCoverage(
        declared=snippet(declared) or None,
        rows=rows,
        expected=expected,
        covered=expected - absent,
        missing=named,
    )
