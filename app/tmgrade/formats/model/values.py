"""Categories and severities, as people and tools spell them."""

import re
from functools import lru_cache

from tmgrade.core.vocabulary import CIA, STRIDE, ThreatSeverity

# What says a category or a severity is short, and the rest of a cell explains it.
_LOOKED_AT = 200
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[a-z][A-Z][a-z])(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W_]+")
_STRIDE_WORDS = {
    "S": r"spoof\w*",
    "T": r"tamper\w*",
    "R": r"(?<!non )repudiat\w*",
    "I": r"info\w* (?:disc\w*|leak\w*|exposure)|disclosure(?: of information)?",
    "D": r"denial(?: ?of ?service)?|d?dos",
    "E": r"(?:elevation|elev|escalation) ?(?:of ?)?priv\w*|elevation|priv\w* ?(?:esc\w*|elevation)|eop",
}
_STRIDE_NAME = re.compile("|".join(rf"\b(?P<{letter}>{words})\b" for letter, words in _STRIDE_WORDS.items()))
_CIA_NAME = re.compile(r"\b(?:(?P<C>confidentiality)|(?P<I>integrity)|(?P<A>availability))\b")
_ASIDE = re.compile(r"\([^()]*\)")
_SEVERITIES: dict[str, ThreatSeverity] = {
    "critical": "critical", "crit": "critical", "very high": "critical", "extreme": "critical",
    "high": "high", "severe": "high", "major": "high", "elevated": "high",
    "medium": "medium", "med": "medium", "moderate": "medium",
    "low": "low", "very low": "low", "minor": "low", "negligible": "low", "info": "low",
    "informational": "low",
}  # fmt: skip
_SEVERITY = re.compile(rf"\b(?<!not )(?:{'|'.join(_SEVERITIES)})\b")
_DISMISSAL = re.compile(
    r"n ?a|not ?applicable|false ?positive|dismissed|suppressed|rejected|invalid"
    r"|(?:threat resolved )?not useful"
)
_INITIALS: dict[str, ThreatSeverity] = {"c": "critical", "h": "high", "m": "medium", "l": "low"}


def words_of(text: str) -> str:
    """The start of a text as lower-case words: `threatType`, `**Threat type:**` and `THREAT_TYPE` agree."""
    return _words(text[:_LOOKED_AT])


@lru_cache(maxsize=1024)  # one value is asked several questions in a row
def _words(text: str) -> str:
    return " ".join(_WORD.findall(_HUMP.sub(" ", text))).casefold()


def stride_letters(text: str) -> str:
    """The letters that a category names, in STRIDE's order: `Tampering / DoS`, `D, T` and `TD` give `TD`."""
    return _letters(text, _STRIDE_NAME, STRIDE)


def cia_letters(text: str) -> str:
    return _letters(text, _CIA_NAME, CIA)


def beside_stride(text: str) -> str:
    """The words of a text that name no STRIDE category."""
    return " ".join(_STRIDE_NAME.sub("", words_of(text)).split())


def severity_of(text: str) -> ThreatSeverity | None:
    """The first severity that a text names. A bare number names none, since its scale is unknown."""
    words = words_of(text)
    found = _SEVERITY.search(words)
    return _SEVERITIES[found[0]] if found else _INITIALS.get(words)


def is_dismissal(status: str) -> bool:
    """Whether a status says that something is no threat after all. A mitigated or accepted one still is."""
    return _DISMISSAL.fullmatch(words_of(status)) is not None


def _letters(text: str, names: re.Pattern[str], alphabet: str) -> str:
    found = {match.lastgroup for match in names.finditer(words_of(text))} or _spelled(text, alphabet)
    return "".join(letter for letter in alphabet if letter in found)


def _spelled(text: str, alphabet: str) -> list[str]:
    """The letters of a text that is only letters. In lower case they stand apart, or `dire` would count."""
    start = text[:_LOOKED_AT]
    words = [word for word in _WORD.findall(_ASIDE.sub(" ", start)) or _WORD.findall(start) if word != "and"]
    letters = "".join(word.upper() if len(word) == 1 else word for word in words)
    is_list = set(letters) <= set(alphabet) and len(set(letters)) == len(letters) and words != [STRIDE]
    return list(letters) if is_list else []
