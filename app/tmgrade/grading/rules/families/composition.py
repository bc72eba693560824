"""Composition."""

from collections.abc import Iterator

from tmgrade.core.text.phrasing import listing, quote
from tmgrade.formats.dialects.pack import Document
from tmgrade.grading.rules.families.phases import status
from tmgrade.grading.rules.model import ERROR, WARNING, Hit, PackFamily
from tmgrade.grading.rules.references import ELEMENTS, PATHS, partition_faults, spelled, unknown

family = PackFamily("composition", __doc__)

_COVERAGE = "/composition_coverage"
_PATH = f"{_COVERAGE}/expected_paths/*"
_CONSIDERED = f"{_COVERAGE}/considered_paths/*"
_REMAINING = f"{_COVERAGE}/remaining_paths/*"
_ROW = "/composition_considerations/*"
ROW_PATHS = f"{_ROW}/path_id"


@family.rule("unknown-path-referent", ERROR, over=[_PATH], needs=ELEMENTS.paths)
def unknown_path_referent(doc: Document) -> Iterator[Hit]:
    """A composition path runs through something that the inventory does not list.

    Why: A path is a claim about how drawn elements affect each other.
    Fix: Use inventory ids in the path's `referents`.
    """
    return unknown(doc, ELEMENTS, f"{_PATH}/referents/*")


@family.rule(
    "composition-partition",
    ERROR,
    over=[_PATH, _CONSIDERED, _REMAINING],
    needs=[*PATHS.paths, _CONSIDERED, _REMAINING],
)
def composition_partition(doc: Document) -> Iterator[Hit]:
    """The considered and remaining paths do not share out the expected ones.

    Why: A path that is in neither list has dropped out unnoticed.
    Fix: Put each expected path's id in exactly one of `considered_paths` and `remaining_paths`.
    """
    return partition_faults(doc, _COVERAGE, PATHS.paths[0], "paths")


@family.rule("unknown-path", ERROR, over=[ROW_PATHS], needs=PATHS.paths)
def unknown_path(doc: Document) -> Iterator[Hit]:
    """A composition row is about a path that is not declared.

    Why: The row then counts for no path.
    Fix: Use an id from `composition_coverage.expected_paths`, or declare the path there.
    """
    return unknown(doc, PATHS, ROW_PATHS)


@family.rule(
    "composition-not-complete",
    ERROR,
    when=lambda doc: status(doc, "composition") == "complete",
    needs=[_PATH],
    after=["composition-partition"],
)
def composition_not_complete(doc: Document) -> Iterator[Hit]:
    """Composition says `complete` with paths remaining, or with no paths at all.

    Why: Nothing to check is not a pass.
    Fix: Declare and consider the paths. Otherwise the status is `not_applicable` or `incomplete`.
    """
    if not doc.columns[_PATH]:
        yield Hit(f"{_COVERAGE}/expected_paths", "Composition says complete, but it declares no paths.")
    elif remaining := listing(doc.strings(_REMAINING)):
        yield Hit(f"{_COVERAGE}/remaining_paths", f"Composition says complete, but {remaining} remains.")


@family.rule(
    "path-without-row",
    WARNING,
    over=[_CONSIDERED],
    needs=[ROW_PATHS],
    after=["composition-partition", "unknown-path"],
)
def path_without_row(doc: Document) -> Iterator[Hit]:
    """A path is listed as considered, and no composition row is about it.

    Why: Nothing shows that the work was done.
    Fix: Write a row for the path, or move it to `remaining_paths`.
    """
    if bare := doc.key_set(_CONSIDERED) - doc.key_set(ROW_PATHS):
        yield Hit(f"{_COVERAGE}/considered_paths", f"No row is about {spelled(doc, _CONSIDERED, bare)}.")


@family.rule(
    "row-off-path",
    WARNING,
    over=[ROW_PATHS],
    needs=[*PATHS.paths, f"{_PATH}/referents/*"],
    after=["unknown-row-referent", "unknown-path-referent", "unknown-path", "repeated-id"],
)
def row_off_path(doc: Document) -> Iterator[Hit]:
    """A composition row names an element that is not on the path that the row is about.

    Why: The path then counts as considered on the strength of a row about something else.
    Fix: Use the path's own referents, or add the element to the path.
    """
    if _rows_copy_their_paths(doc):
        return
    paths = {path.key("id"): path.texts("referents") for path in doc.nodes(_PATH)}
    reaches: dict[str, set[str]] = {}
    for row in doc.nodes(_ROW):
        path, named = row.key("path_id"), row.texts("referents")
        if path not in paths:
            continue
        if path not in reaches:
            reaches[path] = _reach(doc, paths[path])
        for field, texts in (("referents", named), ("diagram_referent", [row.text("diagram_referent")])):
            if off := listing(text for text in texts if text and not _is_on(doc, text, reaches[path])):
                yield Hit(row.place(field), f"The path {quote(row.text('path_id'))} does not hold {off}.")
                break


def _rows_copy_their_paths(doc: Document) -> bool:
    """A quick yes for the usual document, which has one row for each path, in order."""
    columns = doc.columns
    named, on = columns[f"{_ROW}/referents"], columns[f"{_ROW}/diagram_referent"]
    return (
        columns[ROW_PATHS] == columns[PATHS.paths[0]]
        and named == columns[f"{_PATH}/referents"]
        and all(type(each) is list and referent in each for referent, each in zip(on, named, strict=False))
    )


def _reach(doc: Document, referents: list[str]) -> set[str]:
    """A path's referents, and the ends of those that are flows."""
    keys = {doc.keys[text] for text in referents}
    return keys.union(*(doc.flow_ends.get(key, ()) for key in keys))


def _is_on(doc: Document, text: str, reach: set[str]) -> bool:
    key = doc.keys[text]
    return key in reach or doc.flow_ends.get(key, {key}) <= reach
