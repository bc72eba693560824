"""Verdicts set against the labels."""

from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, utils

from matcher_fit.fitting import fit, folds
from matcher_fit.labelled import Document


class Cell(NamedTuple):
    """One known threat in one document. `truth` is None where the labellings differ or doubt."""

    form: str
    document: Document
    truth: bool | None
    found: bool


def _cells(case, found):
    for known, each in zip(case.gold.known_threats, found, strict=True):
        yield Cell(case.form, case.document, case.document.truth(known.id), bool(each))


def cross_validated(cases):
    """The matcher's verdicts, each from weights that were fitted without its system."""
    cells = []
    for others, held in folds(cases):
        weights = fit(others)
        cells += [cell for case in held for cell in _cells(case, [p.found for p in case.verdicts(weights)])]
    return cells


def cosine(case):
    return np.max([[row["cosine"] for row in each.features] for each in case.measured], axis=0)


def fuzzy_ratio(case):
    return [
        max(
            fuzz.token_set_ratio(
                threat.says, f"{known.title} {known.description}", processor=utils.default_process
            )
            for threat in case.document.model.threats
        )
        for known in case.gold.known_threats
    ]


def by_threshold(cases, likeness):
    """Verdicts from one number, with the threshold that is best on the other systems."""
    scores = {id(case): np.array(likeness(case)) for case in cases}
    cells = []
    for others, held in folds(cases):
        values = np.concatenate([scores[id(case)] for case in others])
        truths = np.array([case.document.truth(k.id) for case in others for k in case.gold.known_threats])
        best = max(
            np.quantile(values, np.linspace(0, 1, 101)), key=lambda at: ((values >= at) == truths).sum()
        )
        cells += [cell for case in held for cell in _cells(case, scores[id(case)] >= best)]
    return cells


def rates(cells):
    """How many cells are scored, the share right, and the true- and false-positive rates."""
    scored = [cell for cell in cells if cell.truth is not None]
    shares = (
        [cell.found == cell.truth for cell in scored],
        [cell.found for cell in scored if cell.truth],
        [cell.found for cell in scored if not cell.truth],
    )
    return [f"{len(scored):,}", *(f"{np.mean(each):.1%}" if each else "" for each in shares)]
