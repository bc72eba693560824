"""Composition."""

from collections.abc import Iterator

from tmgrade.document import Document
from tmgrade.rules.families.phases import status
from tmgrade.rules.model import ERROR, WARNING, Hit, rule
from tmgrade.rules.references import ELEMENTS, PATHS, partition_faults, spelled, unknown
from tmgrade.text.phrasing import listing

_COVERAGE = "/composition_coverage"
_PATH = f"{_COVERAGE}/expected_paths/*"
_CONSIDERED = f"{_COVERAGE}/considered_paths/*"
_REMAINING = f"{_COVERAGE}/remaining_paths/*"
ROW_PATHS = "/composition_considerations/*/path_id"


@rule("unknown-path-referent", ERROR, over=[_PATH], needs=ELEMENTS.paths)
def unknown_path_referent(doc: Document) -> Iterator[Hit]:
    """A composition path runs through something that the inventory does not list.

    Why: A path is a claim about how drawn elements affect each other.
    Fix: Use inventory ids in the path's `referents`.
    """
    return unknown(doc, ELEMENTS, f"{_PATH}/referents/*")


@rule(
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


@rule("unknown-path", ERROR, over=[ROW_PATHS], needs=PATHS.paths)
def unknown_path(doc: Document) -> Iterator[Hit]:
    """A composition row is about a path that is not declared.

    Why: The row then counts for no path.
    Fix: Use an id from `composition_coverage.expected_paths`, or declare the path there.
    """
    return unknown(doc, PATHS, ROW_PATHS)


@rule(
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


@rule(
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
