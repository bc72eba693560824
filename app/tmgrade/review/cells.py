"""Reading one cell as people and spreadsheets write it. A reader raises ValueError with what to write."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import Any

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import quote
from tmgrade.core.vocabulary import CIA, STRIDE
from tmgrade.reports.answers import Again
from tmgrade.review.rows import Sheet

# `4`, `4.0`, `4,0` or `4 - Agree`. The words hold no digit, so `4 or 5` is no rating.
_RATING = re.compile(r"([1-5])(?:[.,]0+)?(?:e\+00)?(?:[\s.:=()\u2010-\u2015-]+[^\W\d]\D*)?")
_YES = re.compile(r"y|yes|true|1([.,]0+)?")
_NO = re.compile(r"n|no|false|0([.,]0+)?")
_NO_LETTERS = ("-", "\u2013", "\u2014", "none", "n/a", "[]")
_LETTER_NAMES = {
    STRIDE: {
        "spoofing": "S",
        "tampering": "T",
        "repudiation": "R",
        "information-disclosure": "I",
        "denial-of-service": "D",
        "dos": "D",
        "elevation-of-privilege": "E",
    },
    CIA: {"confidentiality": "C", "integrity": "I", "availability": "A"},
}


def rating(text: str) -> int:
    if found := _RATING.fullmatch(_folded(text)):
        return int(found[1])
    raise _not("a whole number from 1 to 5", text)


def yes_or_no(text: str) -> bool:
    word = _folded(text).removesuffix(".")
    if _YES.fullmatch(word) or _NO.fullmatch(word):
        return bool(_YES.fullmatch(word))
    raise _not("yes or no", text)


def again(text: str) -> Again:
    if normalise(text) == "yes-but-not-recommend":
        return "yes_but_not_recommend"
    try:
        return "yes" if yes_or_no(text) else "no"
    except ValueError:
        raise _not("yes, no or yes_but_not_recommend", text) from None


def letters(alphabet: str, text: str) -> str:
    """Read a list of letters, such as `S;T`, `s, t` or `Spoofing and Tampering`, as `ST`."""
    if not text or text.casefold() in _NO_LETTERS:
        return ""
    words = normalise(re.sub("[+#]", " ", text))
    for name, letter in _LETTER_NAMES[alphabet].items():
        words = re.sub(rf"\b{name}\b", letter, words)
    runs = [run.upper() for run in words.split("-") if run != "and"]
    # A run that repeats a letter is a word, such as `tested`.
    if any(runs) and all(len(set(run) & set(alphabet)) == len(run) for run in runs) and "?" not in text:
        return "".join(letter for letter in alphabet if any(letter in run for run in runs))
    raise _not(f"letters of {alphabet}, such as {alphabet[0]};{alphabet[1]}", text)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _not(wanted: str, text: str) -> ValueError:
    return ValueError(
        f"Write {wanted}, not {quote(text)}." if text else f"The cell is empty. Write {wanted}."
    )


# Each sheet's answer columns, with their readers.
QUESTIONS: dict[Sheet, dict[str, Callable[[str], Any]]] = {
    "overall": {"clear_scenarios": rating, "enhances_experience": rating, "would_threat_model_again": again},
    "threats": {"realistic": rating, "false_positive": yes_or_no},
    "labels": {
        "stride_add": partial(letters, STRIDE),
        "stride_remove": partial(letters, STRIDE),
        "cia_add": partial(letters, CIA),
        "cia_remove": partial(letters, CIA),
    },
}
