"""Splitting a name into words, and reducing each to a form that its spellings share."""

import re
import unicodedata
from functools import lru_cache

from tmgrade.core.text.keys import normalise
from tmgrade.grading.matching import lexicon

_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_VERSION_DOT = re.compile(r"(?<=\d)\.(?=\d)")
_ACCENT = re.compile(r"[\u0300-\u036f]")
# Japanese and Chinese put no spaces: a word is a run of one script, or two ideographs of a longer run.
_UNSPACED = re.compile(
    r"[\u3041-\u309f]+|[\u30a1-\u30ff]+|[\u4e00-\u9fff]{2}(?=[\u4e00-\u9fff]{2})|[\u4e00-\u9fff]+"
)
_PHRASE = re.compile(rf"\b(?:{'|'.join(lexicon.PHRASES)})(?=s?\b)")
_SPELLINGS = [
    (re.compile(british), american)
    for british, american in {
        r"(?<=..[iy])s(?=(?:e|es|ed|er|ers|ing|ations?)$)": "z",
        r"(?<=...)our": "or",
        r"(?<=..[tb])re(?=s?$)": "er",
        r"(?<=..)ogue": "og",
        r"(?<=...)ence(?=s?$)": "ense",
    }.items()
]
_PLURAL = re.compile(r"(?<=..)ies$|(?<=..[^su])s$")
_ENDING = re.compile(r"(?:(?<=if)ication|ation|(?<=[st])ion|ment|ing|(?<!e)ed|er|(?<=[st])or)$")
_TAIL = re.compile(r"(?<=...)(?:(?<=..)at)?[eiy]?$")
_DOUBLED = re.compile(r"(.)\1+")
_SHORTEST_STEM = 3
_VOWELS = frozenset("aeiouy")
# A word this long is seldom one letter away from another real word.
_LONG = 9
_SHORTEST_MISSPELT = 6


def split(text: str) -> list[str]:
    """The words of a name in lower case, with no accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
        text = _UNSPACED.sub(lambda run: f" {run[0].rstrip('ー')} ", text)
    spaced = normalise(_HUMP.sub(" ", _VERSION_DOT.sub("", text))).replace("-", " ")
    return _PHRASE.sub(lambda phrase: lexicon.PHRASES[phrase[0]], spaced).split()


def _singular(word: str) -> str:
    for british, american in _SPELLINGS:
        word = british.sub(american, word)
    return _PLURAL.sub(lambda ending: "y" if ending[0] == "ies" else "", word)


def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    for _ in range(2):  # `rendering` and `renderer` both lose two endings
        shorter = _ENDING.sub("", word)
        word = shorter if len(shorter) >= _SHORTEST_STEM else word
    # `employee` keeps an `e`, and so stays apart from `employer`.
    word = _TAIL.sub("", word, count=1)
    return word[:-1] if len(word) > _SHORTEST_STEM and word[-1] == word[-2] else word


_SAME = {_singular(word): line.split()[0] for line in lexicon.SAME.splitlines() for word in line.split()}


@lru_cache(maxsize=1 << 14)
def root(word: str) -> str:
    """What a word shares with its other forms: `notifiers` and `notification` have one root."""
    single = _singular(word)
    return _stem(_singular(_SAME.get(single, word)))


def roots(words: str) -> frozenset[str]:
    return frozenset(map(root, words.split()))


def is_misspelling(word: str, of: str) -> bool:
    """Whether two words differ by one typo that seldom makes another word.

    `gatway` is one, and `contact` for `contract` is not.
    """
    from rapidfuzz.distance import OSA, Levenshtein

    longest = max(len(word), len(of))
    if longest < _SHORTEST_MISSPELT or OSA.distance(word, of, score_cutoff=1) > 1:
        return False
    edits = Levenshtein.editops(word, of)
    if len(edits) != 1 or _DOUBLED.sub(r"\1", word) == _DOUBLED.sub(r"\1", of):
        return True  # two letters changed places, or one is doubled
    edit = next(iter(edits))
    kind, here, there = edit.tag, edit.src_pos, edit.dest_pos
    if kind == "replace":
        return here < longest - 1 and {word[here], of[there]} <= _VOWELS and longest > _SHORTEST_MISSPELT
    return longest >= _LONG or (word[here] if kind == "delete" else of[there]) in _VOWELS
