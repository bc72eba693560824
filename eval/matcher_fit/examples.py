"""What the cross-encoder is trained on: a known threat's text, a threat's text, and how they relate."""

from functools import cache

import numpy as np

import boilerplate
from matcher_fit.written import Line
from tmgrade.gold.known import KnownThreat
from tmgrade.grading.matching.known.features import texts_of
from tmgrade.grading.matching.known.wording import passages_of, wording_of

_PADDED_SHARE = 0.08
_SWAPPED_SHARE = 0.45
_DESIGN_SENTENCES = 5


def _passage(*texts):
    return passages_of(wording_of(*texts))[0]


class Examples:
    """Each call of `of` draws other forms of the same texts, so that no epoch repeats another."""

    def __init__(self, embedder, chance):
        self._vector = cache(lambda text: embedder.embed(text).whole)
        self._chance = chance

    def of(self, system):
        # The answers are the nearest to real use, and the fewest.
        rounds = 2 if system.style and not system.lines else 1
        source = self._lines if system.lines else self._answers
        written = [each for _ in range(rounds) for each in source(system)]
        for known, text, relation in [*written, *self._design(system.gold)]:
            padding = [self._chance.choice(boilerplate.PADDING)] * (self._chance.random() < _PADDED_SHARE)
            yield self._form(known), _passage(text, *padding), relation

    def _form(self, known):
        """Mostly as it is written, and at times as thinner gold would have it."""
        whole, *others = texts_of(known)
        thinner = [_passage(each) for each in (known.title, known.description) if each] + others
        return whole if self._chance.random() < 0.7 else self._chance.choice(thinner)

    def _nearest(self, text, known):
        likeness = [self._vector(texts_of(each)[0]) @ self._vector(text) for each in known]
        return [known[n] for n in np.argsort(likeness)[::-1]]

    def _lines(self, system):
        """Each line beside its known threat, and some that state it beside the next nearest."""
        for known in system.gold.known_threats:
            lines = [line for line in system.lines if line.known_id == known.id]
            others = [each for each in system.gold.known_threats if each != known]
            # Two wordings of one flaw state each other, but two instances of a textbook one do not.
            wordings = [KnownThreat("", line.text) for line in lines if line.relation == "states"]
            wordings *= system.style != "textbook"
            for line in [*lines, Line(known.id, "states", known.description)]:
                stand_ins = [each for each in wordings if each.description != line.text]
                swapped = stand_ins and self._chance.random() < _SWAPPED_SHARE
                yield self._chance.choice(stand_ins) if swapped else known, line.text, line.relation
                if line.relation == "states" and self._chance.random() < 0.25:
                    yield self._nearest(line.text, others)[0], line.text, "other"

    def _answers(self, system):
        """Each threat beside what it states, and beside the nearest that it does not."""
        known = [*system.gold.known_threats, *system.gold.ruled_out]
        for document in system.documents:
            # eval/labelled has no labels for ruled-out threats.
            labelled = known if document.model.dialect == "written" else system.gold.known_threats
            for n, threat in enumerate(document.model.threats):
                if document.voice == "script" and self._chance.random() > 0.3:
                    continue
                stated = [each for each in labelled if (n, each.id) in document.stated]
                others = [each for each in labelled if (n, each.id) not in document.stated | document.unsure]
                yield from ((each, threat.says, "states") for each in stated)
                for rank, each in enumerate(self._nearest(threat.says, others)[:2]):
                    if not rank or self._chance.random() < 0.3:
                        yield each, threat.says, "denies" if n in document.denials and not rank else "other"

    def _design(self, gold):
        sentences = [each.text for each in wording_of(gold.description or "") if len(each.stems) > 5]
        for text in self._chance.sample(sentences, min(len(sentences), _DESIGN_SENTENCES)):
            alarm = self._chance.choice(["", self._chance.choice(boilerplate.ALARMS)])
            yield self._nearest(text, gold.known_threats)[0], f"{text} {alarm}", "fact"
