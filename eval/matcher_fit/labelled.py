"""The labelled set, and the thinner forms of gold that it is also scored against."""

import re
from pathlib import Path

from tmgrade.gold import Gold, load_gold_set
from tmgrade.runner.judging.labelled import LabelledDocument, LabelledSet

FOLDER = Path(__file__).parents[1] / "labelled"
_SET = LabelledSet(FOLDER)
Document = LabelledDocument


def systems():
    return _SET.systems()


def is_hard(system):
    """The hard suite's systems have a careful reading."""
    return (FOLDER / "documents" / system / "careful.json").exists()


def bundled_in_all_voices():
    gold = load_gold_set()
    return [gold[system] for system in systems() if system in gold and not is_hard(system)]


def gold_of(system):
    return _SET.gold_of(system)


def documents_of(system):
    return _SET.documents_of(system)


def _thinned(gold, keep, inventory=None):
    threats = [{"id": known.id, **keep(known)} for known in gold.known_threats]
    return [Gold(inventory or gold.inventory, None, {"threats": threats})]


def _bare(gold):
    return {"system_id": gold.system_id, "system_name": gold.system_name}


def _one_line(known):
    return {"description": known.title or re.split(r"(?<=\.) ", known.description)[0]}


FORMS = {
    "As written": lambda gold: [gold],
    "No examples": lambda gold: _thinned(gold, lambda k: {"title": k.title, "description": k.description}),
    "Description alone, no inventory": lambda gold: _thinned(
        gold, lambda known: {"description": known.description}, _bare(gold)
    ),
    "One line, no inventory": lambda gold: _thinned(gold, _one_line, _bare(gold)),
    "One known threat in the gold": lambda gold: [
        Gold(gold.inventory, None, {"threats": [raw]}) for raw in gold.threats["threats"][::3]
    ],
}
