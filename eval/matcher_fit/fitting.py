"""Fitting the matcher's weights, and scoring them on systems that they were not fitted to."""

from collections import Counter
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

import boilerplate
from matcher_fit.labelled import FOLDER, FORMS, Document, documents_of, gold_of, systems
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold import Gold
from tmgrade.grading.matching.known.denial import signs_of_denial
from tmgrade.grading.matching.known.encoder import Encoder
from tmgrade.grading.matching.known.engine import Reading, scores_of
from tmgrade.grading.matching.known.weights import Logistic, Weights
from tmgrade.grading.matching.known.wording import Wording

FOLDS = 8
# How much more a threat that states a flaw weighs in the fit than one that does not.
STATED_WEIGHT = 3
DENIED_WEIGHT = 2


class RememberingEncoder(Encoder):
    """Embeds each text once, however many forms of gold it is measured against."""

    def __init__(self, home):
        super().__init__(home)
        self._remembered = lru_cache(maxsize=2_000)(super().embed)

    def embed(self, words):
        return self._remembered(tuple(words))


class Case(NamedTuple):
    """One document measured against one form of its gold."""

    form: str
    document: Document
    gold: Gold
    reading: Reading
    measured: list

    def verdicts(self, weights):
        scores = {each.wording: scores_of(each, weights) for each in self.measured}
        scored = {at: scores[wording] for at, wording in self.reading.wordings.items() if wording in scores}
        return self.reading.pairings(scored)


def boilerplate_of(system):
    """Scripted threats, too scattered for the rule against templates, so the weights must refuse them."""
    names = [each.name for elements in gold_of(system).elements.values() for each in elements if each.name]
    names = names or sorted({t.element for each in documents_of(system) for t in each.model.threats} - {""})
    written = {
        "short templates": boilerplate.scattered(boilerplate.SHORT, names),
        "wordy templates": boilerplate.scattered(boilerplate.WORDY, names),
        "parroted labels": boilerplate.parroted(names[-15:]),
        "nonsense": boilerplate.nonsense(names[:3]),
        "fragments": boilerplate.fragments(names),
        "catch-alls": boilerplate.catch_all(names),
    }
    return [
        Document(system, kind, ThreatModel("script", threats), scripted=True)
        for kind, threats in written.items()
    ]


def padded_of(system):
    """The wordiest voices, made wordier still by a script. Their labels hold."""
    for each in documents_of(system):
        if each.voice in ("tool", "careful"):
            model = ThreatModel("script", boilerplate.padded(each.model.threats))
            yield each._replace(voice="padded by a script", model=model, scripted=True)


@cache
def _stems_of(system):
    texts = [threat.says for document in documents_of(system) for threat in document.model.threats]
    return [set(Wording.of(text).key) for text in texts]


def per_thousand(among):
    threats = [stems for system in among for stems in _stems_of(system)]
    counts = Counter(stem for stems in threats for stem in stems)
    return {stem: round(1000 * n / len(threats)) for stem, n in sorted(counts.items()) if n >= 4}


def cases_of(encoder, system, forms=FORMS):
    # A user's system is not among those that the words were counted in, so this one is left out too.
    common = per_thousand([other for other in systems() if other != system])
    documents = [*documents_of(system), *padded_of(system), *boilerplate_of(system)]
    for form in forms:
        for gold in FORMS[form](gold_of(system)):
            for document in documents:
                reading = Reading(encoder, document.model, gold)
                yield Case(form, document, gold, reading, list(reading.measure(common)))


def _logistic(rows, labels, weights, strength):
    from sklearn.linear_model import LogisticRegression

    names, table = list(rows[0]), np.array([list(row.values()) for row in rows])
    mean, spread = table.mean(axis=0), table.std(axis=0) + 1e-9
    fitted = LogisticRegression(C=strength, solver="newton-cholesky")
    fitted.fit((table - mean) / spread, labels, sample_weight=weights)
    slopes = fitted.coef_[0] / spread
    bias = round(float(fitted.intercept_[0] - slopes @ mean), 3)
    return Logistic(bias, dict(zip(names, slopes.round(3).tolist(), strict=True)))


def _fit_same_flaw(cases):
    rows, labels = [], []
    for case in cases:
        features = {each.wording: each.features for each in case.measured}
        for place, wording in case.reading.wordings.items():
            if place in case.document.denials or wording not in features:
                continue
            for known, row in zip(case.gold.known_threats, features[wording], strict=True):
                if (place, known.id) not in case.document.unsure:
                    rows.append(row)
                    labels.append((place, known.id) in case.document.stated)
    return _logistic(rows, labels, np.where(labels, STATED_WEIGHT, 1), 0.02)


def _fit_denial(among):
    labelled = [
        (line, name == "denied")
        for name in ("denied", "asserted")
        for line in (FOLDER / "stance" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    ]
    for document in (each for system in among for each in documents_of(system)):
        stating = {place for place, _ in document.stated}
        for place, threat in enumerate(document.model.threats):
            # Notes hold denials that their writers did not mark.
            if document.voice != "notes" or place in stating:
                labelled.append((threat.says, place in document.denials))
    rows = [signs_of_denial(Wording.of(text)) for text, _ in labelled]
    labels = [denied for _, denied in labelled]
    return _logistic(rows, labels, np.where(labels, DENIED_WEIGHT, 1), 0.3)


def fit(cases):
    among = sorted({case.document.system for case in cases})
    return Weights(_fit_same_flaw(cases), _fit_denial(among), per_thousand(among))


def folds(cases):
    """Each fold's cases, after the cases of all other systems."""
    among = sorted({case.document.system for case in cases})
    for fold in range(FOLDS):
        held = set(among[fold::FOLDS])
        yield (
            [case for case in cases if case.document.system not in held],
            [case for case in cases if case.document.system in held],
        )
