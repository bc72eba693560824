"""Text that says nothing of its own: a category and a name, or a template filled in for each element."""

from collections import defaultdict
from collections.abc import Mapping

from tmgrade.grading.matching.known.naming import Masked
from tmgrade.grading.matching.known.wording import Stems, Wording, is_telling, runs

_PHRASE = 3
# A phrase is a template's once it is said of this many different elements.
_ELEMENTS = 4
# A sentence is a template's when no more than this share of what it says is outside such phrases.
_OWN_SHARE = 0.2


def is_bare(masked: Masked) -> bool:
    """Whether a text has only names and stock words. One other word, with no name, is a mere topic."""
    return sum(map(is_telling, masked.skeleton)) < (1 if masked.names else 2)


def without_templates(texts: Mapping[Wording, Masked]) -> dict[Wording, Wording]:
    """Each text without the sentences that the document says of many elements.

    A phrase is counted by the elements that it is said of, so repeats do not make a template.
    """
    said_of = defaultdict(set)
    for masked in texts.values():
        for phrase in (phrase for sentence in masked.sentences for phrase in _phrases(sentence)):
            said_of[phrase].add(masked.names)
    # With the names that are always beside it: a text that has no others has filled in no blank.
    common = {key: frozenset.intersection(*each) for key, each in said_of.items() if len(each) >= _ELEMENTS}

    def is_template(sentence: Stems, names: frozenset[Stems]) -> bool:
        starts = [n for n, phrase in enumerate(_phrases(sentence)) if names - common.get(phrase, names)]
        templated = {start - 1 + n for start in starts for n in range(_PHRASE)}
        telling = {n for n, stem in enumerate(sentence) if is_telling(stem)} or set(range(len(sentence)))
        return len(telling - templated) <= _OWN_SHARE * len(telling)

    return {
        wording: tuple(
            sentence
            for sentence, stems in zip(wording, masked.sentences, strict=True)
            if not is_template(stems, masked.names)
        )
        for wording, masked in texts.items()
    }


def _phrases(sentence: Stems) -> list[Stems]:
    """A sentence's start and end count as words, and all numbers as one word."""
    return runs(["", *("0" if stem.isdigit() else stem for stem in sentence), ""], _PHRASE)
