"""Fitting the matcher's regressions."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from tmgrade.grading.matching.known.cross_encoder import CrossEncoder
from tmgrade.grading.matching.known.embedder import embedder_in
from tmgrade.grading.matching.known.engine import shortlists
from tmgrade.grading.matching.known.features import Targets
from tmgrade.grading.matching.known.naming import Names
from tmgrade.grading.matching.known.reading import Reading
from tmgrade.grading.matching.known.task import task_of
from tmgrade.grading.matching.known.weights import Logistic, Weights
from tmgrade.grading.matching.known.wording import passages_of, wording_of

NEVER = Logistic(-99, {})
# The near misses of eval/pairs are far more common there than in any real answer.
_PAIRS_WEIGHT = 0.15
# To take a real threat for a paraphrase is worse than the reverse.
_PARAPHRASE_WEIGHT = 0.25
# Near misses were written in the known threat's words, so a free fit would count likeness against a threat.
_SIGNS = {"other": 0, "fact": -1, "denies": -1, "known_length": None, "threat_length": None}
_BOUNDS = {1: (0, None), -1: (None, 0), 0: (0, 0), None: (None, None)}


class Row(NamedTuple):
    features: dict[str, float]
    truth: bool
    weight: float


def regression(rows, penalty=1.0, signed=True):
    """A logistic regression. It is not scikit-learn's, which cannot hold a weight to a sign."""
    names = list(rows[0].features)
    values = np.array([list(row.features.values()) for row in rows])
    truths, weights = np.array([row[1:] for row in rows]).T
    mean, spread = values.mean(axis=0), values.std(axis=0) + 1e-9
    x = np.c_[np.ones(len(rows)), (values - mean) / spread]

    def loss(fitted):
        odds, slopes = x @ fitted, np.r_[0, fitted[1:]]
        value = weights @ (np.logaddexp(0, odds) - truths * odds) + penalty * slopes @ slopes / 2
        return value, (weights * (expit(odds) - truths)) @ x + penalty * slopes

    bounds = [_BOUNDS[None], *(_BOUNDS[_SIGNS.get(name, 1) if signed else None] for name in names)]
    bias, *slopes = minimize(loss, np.zeros(x.shape[1]), jac=True, bounds=bounds).x
    slopes /= spread
    kept = {name: slope for name, slope in zip(names, slopes.round(4).tolist(), strict=True) if slope}
    return Logistic(round(float(bias - slopes @ mean), 4), kept)


def _row(features, document, place, known):
    if (place, known.id) not in document.unsure:
        yield Row(
            features, (place, known.id) in document.stated, _PAIRS_WEIGHT if document.voice == "pairs" else 1
        )


def restating_rows(embedder, system):
    if not system.gold.description:
        return
    task = task_of(embedder, system.gold.description, True)
    texts = {threat.says: False for document in system.documents for threat in document.model.threats}
    for text, is_fact in (texts | {line.text: line.relation == "fact" for line in system.lines}).items():
        wording = wording_of(text)
        features = task.features(Names([]).mask(wording), embedder.embed(passages_of(wording)[0]).whole)
        yield Row(features, is_fact, _PARAPHRASE_WEIGHT if is_fact else 1)


def resembling_rows(embedder, system):
    targets = Targets(embedder, system.gold.known_threats)
    for document in system.documents:
        for passage in Reading(embedder, document.model, system.gold).passages(NEVER):
            columns = targets.measure(passage.text, passage.embedding)
            for n, known in enumerate(system.gold.known_threats):
                features = {name: column[n] for name, column in columns.items()}
                yield from _row(features, document, passage.places[0], known)


def stating_rows(embedder, cross_encoder, system, weights):
    lists = system.gold.known_threats, system.gold.ruled_out
    for document in system.documents:
        candidates = shortlists(
            embedder, Reading(embedder, document.model, system.gold), system.gold, weights
        )
        # eval/labelled has no labels for ruled-out threats.
        for known, shortlist in list(zip(lists, candidates, strict=True))[
            : 1 + (document.model.dialect == "written")
        ]:
            for each in shortlist:
                *_, features = each.features(cross_encoder)
                yield from _row(features, document, each.places[0], known[each.known])


def fit(folder, trained_on, others):
    """The cross-encoder is too sure of the systems that it was trained on, so the others set its weight."""
    embedder, cross_encoder = embedder_in(folder), CrossEncoder(folder)
    restates = regression([row for each in trained_on for row in restating_rows(embedder, each)], 30, False)
    resembles = regression([row for each in others for row in resembling_rows(embedder, each)])
    weights = Weights(restates, resembles, NEVER)
    rows = [row for each in others for row in stating_rows(embedder, cross_encoder, each, weights)]
    return Weights(restates, resembles, regression(rows))
