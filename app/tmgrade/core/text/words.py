"""Finding ids and names as whole words, in time linear in the text."""

import re
from collections.abc import Collection, Iterator

from tmgrade.core.text.keys import normalise

# A longer phrase is looked for by its start, so that the text is passed over at most this many times.
_LONGEST_PHRASE = 6
# A few plain searches cost less than splitting the text.
_FEW = 64
_APART = " \n|`*(),:"
_HYPHENS = {0x2010: "-", 0x2011: "-"}
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_PIECE = 100_000
# ASCII that is no part of a word. A range over all of Unicode would take 10 ms to compile.
_GAP = re.compile(r"[\x00-,./:-@\[\]^`{-\x7f]")


def _fold(byte: int) -> int:
    char = chr(byte)
    if byte > 0x7F or char.isalnum():
        return byte
    return ord("-" if char in "-_" else " ")


_FOLDED = bytes(map(_fold, range(256))).lower()


def _fold_run(run: re.Match[str]) -> str:
    # Set apart, since Chinese and Japanese put no space around an id.
    return "-" if run[0].translate(_HYPHENS) == "-" else f" {normalise(run[0]).replace('-', ' ')} "


def _words(text: str) -> list[bytes]:
    """Words in lower case. Hyphens and underscores join, so `pos-app` is not in `pos-app-admin`."""
    if not text.isascii():
        text = _BEYOND_ASCII.sub(_fold_run, text)
    folded = b" %b " % text.encode().translate(_FOLDED, b"\\")
    # At a word's end or doubled, they are emphasis or a dash.
    return folded.replace(b"--", b" ").replace(b" -", b" ").replace(b"- ", b" ").split()


def _pieces(text: str) -> Iterator[str]:
    """The text cut between words, so that its words are never all in memory at once."""
    start = 0
    while gap := _GAP.search(text, start + _PIECE):
        yield text[start : gap.start()]
        start = gap.start()
    yield text[start:]


def _plainly_in(text: str, phrase: str) -> bool:
    start = text.find(phrase)
    end = start + len(phrase)
    return start > 0 and text[start - 1] in _APART and text[end : end + 1] in _APART


def lacking(text: str, phrases: Collection[str]) -> set[str]:
    """The phrases that a text does not have as whole words, whatever their case or markup."""
    if len(phrases) <= _FEW:
        phrases = [phrase for phrase in phrases if not _plainly_in(text, phrase)]
    wanted = {phrase: tuple(_words(phrase[:_PIECE])[:_LONGEST_PHRASE]) for phrase in phrases}
    absent = set(filter(None, wanted.values()))
    lengths = set(map(len, absent))
    words: list[bytes] = []
    for piece in _pieces(text):
        if not absent:
            break
        words = words[-_LONGEST_PHRASE:] + _words(piece)
        for length in lengths:
            absent.difference_update(zip(*(words[n:] for n in range(length)), strict=False))
    # A phrase with no word in it, such as a lone symbol, can only be looked for as it stands.
    symbols = set(text) if () in wanted.values() else set()
    return {phrase for phrase, key in wanted.items() if key in absent or not (key or symbols >= set(phrase))}
