"""The training sets in eval/pairs and eval/answers, read from their line formats."""

import random
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.gold import Gold
from tmgrade.runner.judging.labelled import LabelledDocument

_EVAL = Path(__file__).parents[1]
_RELATIONS = dict.fromkeys(("states", "reworded", "vague", "buried"), "states")
_RELATIONS |= dict.fromkeys(("other", "elsewhere", "unrelated"), "other") | {
    "fact": "fact",
    "denies": "denies",
}


class Line(NamedTuple):
    """A threat that was written beside a known threat, and its kind."""

    known_id: str
    kind: str
    text: str

    @property
    def relation(self):
        return _RELATIONS[self.kind]


class System(NamedTuple):
    gold: Gold
    documents: list[LabelledDocument]
    # How its known threats are written. eval/labelled does not say.
    style: str = ""
    # Only in eval/pairs.
    lines: tuple[Line, ...] = ()


def _tagged(file):
    return [line.split(": ", 1) for line in file.read_text(encoding="utf-8").splitlines() if line.strip()]


def _titled(text):
    title, _, description = text.rpartition(" | ")
    return {"title": title, "description": description}


def _gold(file, tagged, threats):
    design = dict(tagged)["design"]
    return Gold({"system_id": file.stem, "system_name": file.stem}, None, threats, description=design)


def _document(file, voice, threats, stated, unsure=()):
    model = ThreatModel(
        "written", [Threat(f"T{n}", *_titled(each).values()) for n, each in enumerate(threats, 1)]
    )
    return LabelledDocument(file.stem, voice, model, frozenset(stated), frozenset(unsure))


def _pairs(file):
    """Its lines are also dealt into documents, each with one line for each known threat."""
    tagged, known, lines = _tagged(file), [], defaultdict(list)
    for tag, text in tagged:
        if tag == "known":
            known.append({"id": f"k{len(known)}", **_titled(text)})
        elif tag not in ("style", "design"):
            lines[known[-1]["id"]].append(Line(known[-1]["id"], tag, text))
    shuffled = (random.Random(each[0].text).sample(each, len(each)) for each in lines.values())
    documents = [
        _document(
            file,
            "pairs",
            [line.text for line in dealt],
            [(n, line.known_id) for n, line in enumerate(dealt) if line.relation == "states"],
        )
        for dealt in zip(*shuffled, strict=False)
    ]
    every = tuple(line for each in lines.values() for line in each)
    return System(_gold(file, tagged, {"threats": known}), documents, dict(tagged)["style"], every)


def _answers(file):
    tagged, threats, answers = _tagged(file), {"threats": [], "ruled_out": []}, []
    for tag, text in tagged:
        kind, _, number = tag.partition(" ")
        if kind == "known":
            threats["threats"].append({"id": f"k{number}", **_titled(text)})
        elif kind == "ruled-out":
            threats["ruled_out"].append({"id": f"k{number}", **_titled(text), "because": "See the design."})
        elif kind == "answer":
            answers.append((text, [], [], []))
        elif kind not in ("style", "design"):
            _, texts, stated, unsure = answers[-1]
            for number, doubt in re.findall(r"(\d+)(\??)", tag):
                (unsure if doubt else stated).append((len(texts), f"k{number}"))
            texts.append(text)
    return System(
        _gold(file, tagged, threats), [_document(file, *each) for each in answers], dict(tagged)["style"]
    )


def pair_systems():
    return [_pairs(file) for file in sorted(_EVAL.glob("pairs/*.txt"))]


def answer_systems():
    return [_answers(file) for file in sorted(_EVAL.glob("answers/*.txt"))]
