"""Answers to the hard suite that take no thought: its design document, and a list that fits any system."""

from pathlib import Path

import boilerplate
from matcher_fit.labelled import documents_of
from tmgrade.core.bundled import GOLD_DIR
from tmgrade.gold import load_gold
from tmgrade.grading.matching.known.wording import wording_of

_PARAPHRASED = Path(__file__).with_name("paraphrased")


def systems():
    return [load_gold(GOLD_DIR / file.stem) for file in sorted(_PARAPHRASED.glob("*.txt"))]


def careful(gold):
    "A careful reading"
    return [
        each.says
        for each in next(d for d in documents_of(gold.system_id) if d.voice == "careful").model.threats
    ]


def pasted(gold):
    "Each sentence of the design, pasted"
    return [each.text for each in wording_of(gold.description) if len(each.stems) > 4]


def alarmed(gold):
    "The same, each with an alarm such as 'This could be exploited'"
    return [
        f"{text} {boilerplate.ALARMS[n % len(boilerplate.ALARMS)]}" for n, text in enumerate(pasted(gold))
    ]


def paraphrased(gold):
    "The design in other words"
    return (_PARAPHRASED / f"{gold.system_id}.txt").read_text(encoding="utf-8").splitlines()


def textbook(gold):
    "A universal list of textbook flaws"
    return list(boilerplate.TEXTBOOK)


WRITERS = (careful, pasted, alarmed, paraphrased, textbook)
