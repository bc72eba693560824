"""Text as sentences and word stems, and which stems say something: those that are not grammar or stock."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

Stems = tuple[str, ...]

# About 110 tokens, and never more than the models take.
PASSAGE_CHARACTERS = 500
_LONGEST_HEADING = 150
_WORD = re.compile(r"[^\W_]{1,40}")
_ENDING = re.compile(r"(?<=...)(?:i?[sz]ations?|ations?|ions?|ments?|ing|ies|ied|ed|es|(?<!s)s|ly|e|y)$")
# A line that starts in lower case goes on with the sentence before it.
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) |\n(?![a-z])")


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    return _ENDING.sub("", word).replace("z", "s")[:8]


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def stems_of(text: str) -> Stems:
    return tuple(map(_stem, words_of(text)))


GRAMMAR = frozenset(
    stems_of(
        """a an the this that these those it its they them their he she his her we our us you your i s t who
        whom whose which what when where while whether how why is are was were be been being am has have had
        having do does did can could may might will would shall should must and or but so if then than as
        because since of to in on at by for from with into onto over under about through via between against
        across within upon up out there here such also both each either some other another e g etc thereby
        thus"""
    )
)
# The words of the methods' categories, and those that any threat can be dressed in.
STOCK = frozenset(
    stems_of(
        """spoof spoofed impersonate impersonation pretend pose masquerade identity tamper modify
        modification modified alter change manipulate corrupt repudiate repudiation deny denial action
        information disclose disclosure leak leakage expose exposure read service dos flood overwhelm
        disrupt unavailable availability elevate elevation escalate escalation privilege gain obtain access
        unauthorised sensitive confidential confidentiality integrity data flow process component element
        system store attack attacker adversary malicious actor threat risk vulnerable vulnerability weakness
        exploit compromise abuse security issue potential possible possibly cause lead result allow enable
        affect impact make perform target subject occur stride linddun phantom"""
    )
)


def is_telling(stem: str) -> bool:
    """Whether a word says anything that is not true of every threat."""
    return stem not in GRAMMAR and stem not in STOCK and any(map(str.isalpha, stem))


class Sentence(NamedTuple):
    text: str
    stems: Stems


Wording = tuple[Sentence, ...]


def wording_of(*texts: str) -> Wording:
    """The sentences of these texts, each once. One that is longer than a passage is cut into several."""
    sentences = (" ".join(each.split()) for text in texts for each in _SENTENCE_END.split(text))
    pieces = (piece for each in sentences for piece in _pieces(each))
    first: dict[Stems, str] = {}
    for piece in pieces:
        first.setdefault(stems_of(piece), piece)
    return tuple(Sentence(text, stems) for stems, text in first.items() if stems)


def _pieces(sentence: str) -> list[str]:
    room = PASSAGE_CHARACTERS - _LONGEST_HEADING
    if len(sentence) <= room:
        return [sentence]
    # Wrapping takes quadratic time on an endless word.
    return textwrap.wrap(re.sub(rf"(\S{{{room}}})", r"\1 ", sentence), room, break_on_hyphens=False)


def passages_of(wording: Wording) -> list[str]:
    """The text in pieces that the models read whole. A short first sentence heads each of them."""
    sentences = [each.text if each.text[-1] in ".!?:;," else f"{each.text}." for each in wording]
    heading = [each for each in sentences[:1] if len(each) <= _LONGEST_HEADING]
    passages = [sentences[:1]] if sentences else []
    for sentence in sentences[1:]:
        if sum(map(len, passages[-1])) + len(sentence) > PASSAGE_CHARACTERS:
            passages.append([*heading])
        passages[-1].append(sentence)
    return [" ".join(each) for each in passages]


def all_stems(wording: Wording) -> Stems:
    return tuple(stem for sentence in wording for stem in sentence.stems)


def runs(stems: Sequence[str], length: int) -> list[Stems]:
    """Every `length` stems in a row."""
    return list(zip(*(stems[n:] for n in range(length)), strict=False))
