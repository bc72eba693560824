"""The systems of eval/labelled, and the answers that a script can write for them."""

from pathlib import Path

import boilerplate
from matcher_fit.written import System
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold import load_gold_set
from tmgrade.runner.judging.labelled import LabelledDocument, LabelledSet

_SET = LabelledSet(Path(__file__).parents[1] / "labelled")
documents_of = _SET.documents_of


def bundled_in_all_voices():
    """The default suite's systems. The hard suite's have only a careful reading and a checklist."""
    gold = load_gold_set()
    return [gold[system] for system in _SET.systems() if system in gold]


def _scripted(gold):
    """They state nothing. Each template is used too seldom to show as a loop."""
    names = [element.name for element in gold.by_key.values()]
    answers = [
        boilerplate.scattered(boilerplate.SHORT + boilerplate.PARROT, names),
        boilerplate.fragments(names),
        boilerplate.catch_all(names),
    ]
    return [
        LabelledDocument(gold.system_id, "script", ThreatModel("script", each)) for each in answers if names
    ]


def labelled_systems():
    golds = map(_SET.gold_of, _SET.systems())
    return [System(gold, [*documents_of(gold.system_id), *_scripted(gold)]) for gold in golds]
