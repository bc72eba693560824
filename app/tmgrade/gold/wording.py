"""Warnings about known threats that are too vague, repeated or given away by the task."""

import re
from collections.abc import Iterator

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import quote
from tmgrade.gold.known import KnownThreat
from tmgrade.gold.model import Gold

_FEWEST_WORDS = 4
# The share of two threats' telling words that both have.
_TOO_ALIKE = 0.7
# Words agree by their start, so that `leaks` is `leaked`.
_STEM = 4
_COPIED_WORDS = 10
_STOCK = """a an the this that these those it its they their them is are be been being was were has have had
    do does can could may might will would should of to in on at by for from with into over via as and or but
    if so then than such any some other not no due which who when where attacker adversary malicious actor
    user threat attack risk system data information service application component unauthorised unauthorized
    access gain spoofing spoof tampering tamper repudiation disclosure denial elevation privilege escalation
    lead leads leading result cause potential possible compromise exploit vulnerability security issue"""
# Chinese and Japanese put no space between words, so there two characters count as one.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\u3040-\u30ff\u3400-\u9fff-]+")


def weak_wordings(gold: Gold) -> Iterator[tuple[int, str]]:
    """The place of each known threat that is too vague, or too like an earlier one, and what to do."""
    stock = set(_STOCK.split())
    names = {word for each in gold.nodes.values() for word in _words(each.name)}
    earlier: list[tuple[KnownThreat, set[str]]] = []
    for n, threat in enumerate(gold.known_threats):
        words = [
            word for word in _words(f"{threat.title} {threat.description}") if not {word, word[:-1]} & stock
        ]
        stems = {word[:_STEM] for word in words}
        if len({word[:_STEM] for word in words if word not in names}) < _FEWEST_WORDS:
            yield n, f"{quote(threat.id)} is too vague to match. Say what the flaw is, and how it is abused."
            continue
        if twin := next(
            (each for each, its in earlier if len(stems & its) >= _TOO_ALIKE * len(stems | its)), None
        ):
            yield n, f"{quote(threat.id)} is too like {quote(twin.id)}. Merge them, or say how they differ."
        earlier.append((threat, stems))


def given_away(gold: Gold, task: str) -> Iterator[KnownThreat]:
    """The known threats of which a task repeats a long run of words."""
    runs = set(_runs(task))
    return (threat for threat in gold.known_threats if not runs.isdisjoint(_runs(threat.description)))


def _words(text: str) -> list[str]:
    return _WORD.findall(normalise(text))


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    words = _words(text)
    return zip(*(words[n:] for n in range(_COPIED_WORDS)), strict=False)
