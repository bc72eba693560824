"""Choosing pairs whose names are similar and whose neighbours in the diagram agree."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from tmgrade.formats.model.inventory import Entry
from tmgrade.gold import Element
from tmgrade.grading.matching.names import Fit, Likeness, NameIndex, best_fits

Claims = dict[Entry, Fit]


def fits_of(entries: list[Entry], index: NameIndex) -> dict[Entry, list[Fit]]:
    return {entry: fits for entry in entries if (fits := index.fits(entry.name))}


def claims(fits: Mapping[Entry, Iterable[Fit]]) -> Claims:
    """The one element that each entry fits best. Its own class settles a tie, and nothing else does."""
    claimed = {}
    for entry, each in fits.items():
        best = best_fits(each)
        best = [fit for fit in best if fit.element.kind == entry.field] or best
        if len(best) == 1:
            claimed[entry] = best[0]
    return claimed


def uncontested(claimed: Claims) -> Claims:
    """The best claim on each element. Two equal claims cancel out."""
    rivals: dict[Element, dict[tuple[object, ...], list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry, fit in claimed.items():
        rivals[fit.element][fit.rank, fit.likeness, entry.field == fit.element.kind].append(entry)
    winners = (by_merit[max(by_merit)] for by_merit in rivals.values())
    return {best[0]: claimed[best[0]] for best in winners if len(best) == 1}


def is_credible(entry: Entry, fit: Fit, wiring: bool | None) -> bool:
    """Whether a fit is good enough to pair. `wiring` is whether the neighbours agree, or None if unknown."""
    if fit.likeness is Likeness.SAME:
        return True
    if fit.likeness is Likeness.CLOSE and entry.field == fit.element.kind:
        return wiring is not False
    return wiring is True


def adjacent(flows: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    """The ids that each id has a flow with, in either direction."""
    found = defaultdict(set)
    for source, target in flows:
        if source and target:
            found[source].add(target)
            found[target].add(source)
    return found
