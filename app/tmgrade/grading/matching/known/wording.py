"""A text's words, and which of them say something: those that are not names, grammar or stock."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from typing import NamedTuple

from tmgrade.grading.matching.known.glossary import GLOSSARY

MOST_CHARACTERS = 1_500
# Stands for an element's name among a text's stems.
NAME = "@"

Stems = tuple[str, ...]

_WORD = re.compile(r"[^\W_]{1,40}|[.,;:!?'/-]")
_ENDING = re.compile(r"(?<=...)(?:i?[sz]ations?|ations?|ions?|ments?|ing|ies|ied|ed|es|(?<!s)s|ly|e|y)$")
_LONGEST_NAME = 20


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    return _ENDING.sub("", word).replace("z", "s")[:8]


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


_GRAMMAR = """a an the this that these those it its they them their he she his her we our us you your i s t
    who whom whose which what when where while whether how why is are was were be been being am has have had
    having do does did can could may might will would shall should must and or but so if then than as
    because since of to in on at by for from with into onto over under about through via between against
    across within upon up out there here such also both each either some other another e g etc thereby
    thus"""
GRAMMAR = frozenset(_GRAMMAR.split())
# The words of the methods' categories, and those that any threat can be dressed in.
STOCK = _stems(
    """spoof spoofed impersonate impersonation pretend pose masquerade identity tamper modify modification
    modified alter change manipulate corrupt repudiate repudiation deny denial action information disclose
    disclosure leak leakage expose exposure read service dos flood overwhelm disrupt unavailable availability
    elevate elevation escalate escalation privilege gain obtain access unauthorised sensitive confidential
    confidentiality integrity data flow process component element system store attack attacker adversary
    malicious actor threat risk vulnerable vulnerability weakness exploit compromise abuse security issue
    potential possible possibly cause lead result allow enable affect impact make perform target subject
    occur stride linddun phantom"""
)


class Wording(NamedTuple):
    """`words` has punctuation too. `stems` has one entry for each word: empty for punctuation."""

    words: tuple[str, ...]
    stems: Stems

    @classmethod
    def of(cls, text: str) -> "Wording":
        plain = unicodedata.normalize("NFKC", text[:MOST_CHARACTERS]).casefold().replace("\u2019", "'")
        lines = (line.strip().rstrip(".") for line in plain.splitlines())
        written = _WORD.findall(". ".join(filter(None, lines)).replace("w/o", "without") + ".")
        words = tuple(word for each in written for word in GLOSSARY.get(each, (each,)))
        return cls(words, tuple(stem(word) if word[0].isalnum() else "" for word in words))

    @property
    def key(self) -> Stems:
        return tuple(filter(None, self.stems))

    @property
    def sentence_numbers(self) -> list[int]:
        """For each word, which sentence it is in."""
        return list(accumulate((word in ".!?" for word in self.words[:-1]), initial=0))

    @property
    def sentences(self) -> list[Stems]:
        grouped = groupby(zip(self.sentence_numbers, self.stems, strict=True), key=lambda pair: pair[0])
        return [tuple(each for _, each in pairs if each) for _, pairs in grouped]

    @property
    def content(self) -> list[int]:
        """The places of the words that are not grammar."""
        return [n for n, word in enumerate(self.words) if self.stems[n] and word not in GRAMMAR]


class Masked(NamedTuple):
    """A text with its names picked out."""

    # Its stems with `NAME` for each name, and the place of the word at which each starts.
    skeleton: Stems
    starts: list[int]
    names: frozenset[Stems]
    # The places of the names' words.
    places: frozenset[int]


class Names:
    """The names of a system's elements, to be found in text."""

    def __init__(self, keys: Iterable[Stems]) -> None:
        self._keys = {key for key in keys if 0 < len(key) <= _LONGEST_NAME}
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for key in self._keys:
            self._lengths[key[0]].add(len(key))
        self.stems = {each for key in self._keys for each in key}

    def mask(self, wording: Wording) -> Masked:
        places = [n for n, each in enumerate(wording.stems) if each]
        key, at = wording.key, 0
        skeleton, starts, found, named = [], [], set(), set[int]()
        while at < len(key):
            lengths = self._lengths.get(key[at], ())
            length = max((n for n in lengths if key[at : at + n] in self._keys), default=0)
            if length:
                found.add(key[at : at + length])
                named.update(places[at : at + length])
            skeleton.append(NAME if length else key[at])
            starts.append(places[at])
            at += length or 1
        return Masked(tuple(skeleton), starts, frozenset(found), frozenset(named))


def runs(stems: Sequence[str], length: int) -> list[Stems]:
    """Every `length` stems in a row."""
    return list(zip(*(stems[n:] for n in range(length)), strict=False))
