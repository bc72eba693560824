"""Telling English, which the model reads, from other languages."""

from collections.abc import Iterable

from tmgrade.grading.matching.known.encoder import Encoder

_FEWEST_LETTERS = 30
_FAMILIAR_SHARE = 0.5


def is_foreign(encoder: Encoder, words: Iterable[str]) -> bool:
    """The model has most English words whole, and spells out those of other languages in pieces."""
    long = [word for word in words if word.isalpha() and (len(word) > 2 or not word.isascii())]
    letters = sum(map(len, long))
    familiar = sum(len(word) for word in long if word.isascii() and _is_familiar(encoder, word))
    return letters >= _FEWEST_LETTERS and familiar < _FAMILIAR_SHARE * letters


def _is_familiar(encoder: Encoder, word: str) -> bool:
    return len(encoder.tokens(word)) == 1
