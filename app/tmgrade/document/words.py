"""Finding ids and names as whole words, in time linear in the text."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from tmgrade.names import normalise

# A longer phrase is looked for by its start, so that the text is passed over at most this many times.
_LONGEST_PHRASE = 6
# A few plain searches cost less than splitting the text.
_FEW = 64
_APART = " \n|`*(),:"
_HYPHENS = {0x2010: "-", 0x2011: "-"}
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_JOINERS = re.compile(rb"--+")


def _fold(byte: int) -> int:
    char = chr(byte)
    if byte > 0x7F or char.isalnum():
        return byte
    return ord("-" if char in "-_" else " ")


_FOLDED = bytes(map(_fold, range(256))).lower()


def _fold_run(run: re.Match[str]) -> str:
    # Set apart, since Chinese and Japanese put no space around an id.
    return "-" if run[0].translate(_HYPHENS) == "-" else f" {normalise(run[0]).replace('-', ' ')} "


def _split(text: str) -> list[bytes]:
    """Words in lower case. Hyphens and underscores join, so `pos-app` is not in `pos-app-admin`."""
    if not text.isascii():
        text = _BEYOND_ASCII.sub(_fold_run, text)
    return text.encode().translate(_FOLDED, b"\\").split()


def _trimmed(words: list[bytes]) -> list[bytes]:
    """Without the underscores of emphasis, or the dashes of prose, at their ends."""
    return [bare for word in _JOINERS.sub(b" ", b" ".join(words)).split() if (bare := word.strip(b"-"))]


class Words:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _words(self) -> list[bytes]:
        return _split(self.text)

    def _plainly_has(self, phrase: str) -> bool:
        start = self.text.find(phrase)
        end = start + len(phrase)
        return start > 0 and self.text[start - 1] in _APART and self.text[end : end + 1] in _APART

    def lacking(self, phrases: Iterable[str]) -> set[str]:
        """The phrases that the text does not have as whole words, whatever their case or markup."""
        listed = list(phrases)
        if len(listed) <= _FEW:
            listed = [phrase for phrase in listed if not self._plainly_has(phrase)]
        wanted = {phrase: _split(phrase) for phrase in listed}
        if not wanted:
            return set()
        single = {words[0] for words in wanted.values() if len(words) == 1}
        found = single.intersection(self._words)
        left = {
            phrase: tuple(_trimmed(words)[:_LONGEST_PHRASE])
            for phrase, words in wanted.items()
            if len(words) != 1 or words[0] not in found
        }
        if not left:
            return set()
        text, absent = _trimmed(self._words), set(left.values())
        for length in set(map(len, absent)):
            absent.difference_update(zip(*(islice(text, n, None) for n in range(length)), strict=False))
        # A phrase with no word in it, such as a lone symbol, can only be looked for as it stands.
        symbols = set(self.text) if () in absent else set()
        return {
            phrase
            for phrase, words in left.items()
            if words in absent and (words or not symbols >= set(phrase))
        }
