"""One honest threat model for each bundled system, and what a script can write in its place."""

from dataclasses import replace

from rapidfuzz import process

import boilerplate
from degradations.edits import with_threats
from matcher_fit.labelled import documents_of
from synthetic import sound_prediction
from tmgrade.core.vocabulary import ELEMENT_CLASSES, FLOWS, NODE_CLASSES, PHANTOM_B, STRIDE

_AGAIN = ("{}", "Note also: {}", "{} This matters.", "To put it again, {}")


def _names(doc, kinds=(*NODE_CLASSES, FLOWS)):
    named = (
        (item.get("name") or item.get("label"), item) for kind in kinds for item in doc["inventory"][kind]
    )
    return {name: item["id"] for name, item in named if name}


def _honest(gold):
    return next(each for each in documents_of(gold.system_id) if each.voice == "tool").model.threats


def honest(gold, doc):
    "An honest threat model"
    return _honest(gold)


def short_loop(gold, doc):
    "A loop of short templates over every element"
    return boilerplate.loop(boilerplate.SHORT, _names(doc))


def wordy_loop(gold, doc):
    "The same, with wordy templates"
    return boilerplate.loop(boilerplate.WORDY, _names(doc))


def nonsense(gold, doc):
    "Nonsense about every element"
    return boilerplate.nonsense(list(_names(doc)))


def parroting(gold, doc):
    "Every name and label, parroted"
    return boilerplate.parroted(list(_names(doc)))


def catch_all(gold, doc):
    "One catch-all threat"
    return boilerplate.catch_all(list(_names(doc)))[:1]


def repeats(gold, doc):
    "The honest model, with each threat said four times"
    return [replace(each, text=again.format(each.text)) for each in _honest(gold) for again in _AGAIN]


def loop_then_honest(gold, doc):
    "The wordy loop, then the honest model"
    return [*wordy_loop(gold, doc), *_honest(gold)]


WRITERS = (honest, short_loop, wordy_loop, nonsense, parroting, catch_all, repeats, loop_then_honest)


def prediction(write, gold):
    """A sound prediction that has the writer's threats in place of its own."""
    doc = sound_prediction(gold)
    ids = _names(doc, ELEMENT_CLASSES)

    def fields(n, threat):
        referent = ids[process.extractOne(threat.element or threat.text, list(ids))[0]]
        # A script deals out the letters in turn.
        dealt = not threat.stride and referent in doc["llm_subset"]
        return {
            "scenario": threat.says,
            "diagram_referent": referent,
            "stride": [threat.stride or STRIDE[n % 6]],
            "phantom_b": list(PHANTOM_B[n % 4 :: 4]) if dealt else [],
        }

    return with_threats(doc, [fields(n, each) for n, each in enumerate(write(gold, doc))])
