"""Which gold elements a name is near to, judged word by word."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

from tmgrade.core.vocabulary import BOUNDARIES
from tmgrade.gold import Element, Gold
from tmgrade.grading.matching import lexicon
from tmgrade.grading.matching.wording import is_misspelling, root, roots, split

# Longer text is a sentence, not a name.
LONGEST_NAME = 300
_MOST_WORDS = 24
_MOST_ADDED, _MOST_DROPPED = 2, 4
# A word in more names than this tells none of them apart. It also bounds the work for each name.
_MOST_NAMES_OF_A_WORD = 64
_MOST_SPELLINGS = 200
_ACRONYM_LENGTHS = (4, 3)

_SUBTITLE = re.compile(r"[(\[\n:,|\uff08\u2013\u2014]|\s-\s|<br ?/?>")
_PREPOSITIONS = frozenset(lexicon.PREPOSITIONS.split())
_FILLERS = _PREPOSITIONS | {*lexicon.ARTICLES.split(), *lexicon.CONJUNCTIONS.split()}
_SORTS = {kind: roots(words) for kind, words in lexicon.SORTS.items()}
_SORTS_OF_PERSON, _VAGUE, _CONTRASTS = map(roots, (lexicon.SORTS_OF_PERSON, lexicon.VAGUE, lexicon.CONTRASTS))
_DATA, _DATABASE = root("data"), root("database")


class Likeness(IntEnum):
    # It names another sort of thing, as `Pump controller` does beside `Pump`, or hardly names one.
    LOOSE = 1
    # Words were added or dropped, and it is the same sort of thing.
    CLOSE = 2
    # The same words, in any form and order.
    SAME = 3


class Fit(NamedTuple):
    element: Element
    likeness: Likeness
    shared: int
    # Whether the name has words that the gold's lacks.
    adds: bool = False

    @property
    def rank(self) -> tuple[int, bool]:
        """The key by which fits are ordered. It ignores how many words each leaves out."""
        return self.shared, self.likeness is Likeness.SAME


class _Phrase(NamedTuple):
    words: frozenset[str]
    # The word for the thing itself: `index` in both `ticket index` and `index of tickets`.
    head: str


class _Name(NamedTuple):
    whole: _Phrase
    # Without its subtitle, if it has one.
    title: _Phrase | None


class NameIndex:
    """The names and aliases of some gold elements."""

    def __init__(self, elements: Iterable[Element]) -> None:
        written = [(each, name[:LONGEST_NAME]) for each in elements for name in (each.name, *each.aliases)]
        spelt = [split(name)[:_MOST_WORDS] for _, name in written]
        self._known = {root(word) for words in spelt for word in words}
        self._by_start: dict[str, list[str]] = defaultdict(list)
        for word in sorted({word for words in spelt for word in words if word.isalpha()}):
            self._by_start[word[0]].append(word)
        self._acronyms = {word.lower() for _, name in written for word in re.findall(r"\b[A-Z]{3,4}\b", name)}
        self._short_for = _contractions(spelt)
        self._by_word: dict[str, list[tuple[Element, _Name]]] = defaultdict(list)
        for element, text in written:
            name = self._name(text, respell=False)
            for word in name.whole.words:
                self._by_word[word].append((element, name))

    def fits(self, text: str) -> list[Fit]:
        """The best fit of a text to each element that has a similar name."""
        if len(text) > LONGEST_NAME:
            return []
        name = self._name(text, respell=True)
        postings = (self._by_word.get(word, ()) for word in name.whole.words)
        best: dict[Element, Fit] = {}
        for element, gold in {
            each for found in postings if len(found) <= _MOST_NAMES_OF_A_WORD for each in found
        }:
            for fit in _fits(element, name, gold):
                best[element] = max(fit, best.get(element, fit), key=lambda each: (each.rank, each[1:]))
        return list(best.values())

    def _name(self, text: str, *, respell: bool) -> _Name:
        subtitle = _SUBTITLE.search(text, 1)
        whole = self._phrase(text, respell)
        if subtitle is None:
            return _Name(whole, None)
        title = self._phrase(text[: subtitle.start()], respell)
        return _Name(_Phrase(whole.words | title.words, title.head), title)

    def _phrase(self, text: str, respell: bool) -> _Phrase:
        words = split(text)[:_MOST_WORDS]
        found: list[str] = []
        head = ""
        for place, word in enumerate(self._respelt(words) if respell else words, 1):
            if word in _PREPOSITIONS and found:
                head = head or found[-1]
            elif word not in _FILLERS and (word != "a" or place == len(words)):  # `Zone A` keeps its letter
                found.append(root(word))
        if len(found) > 1 and found[-1] == _DATA:
            found[-1] = _DATABASE
        return _Phrase(frozenset(found), head or "".join(found[-1:]))

    def _respelt(self, words: list[str]) -> Iterator[str]:
        """The words as the gold writes them: joined, parted, abbreviated or spelt out, and without slips."""
        at = 0
        while at < len(words):
            taken, spelt = self._as_one(words[at : at + _ACRONYM_LENGTHS[0]]) or (1, words[at])
            at += taken
            if root(spelt) in self._known or spelt in _FILLERS:
                yield spelt
            else:
                yield from self._short_for.get(root(spelt)) or [self._corrected(spelt)]

    def _as_one(self, words: list[str]) -> tuple[int, str] | None:
        if self._known.issuperset(map(root, words[:2])):
            return None
        for length in _ACRONYM_LENGTHS:
            if len(words) >= length and (initials := _initials(words[:length])) in self._acronyms:
                return length, initials
        joined = "".join(words[:2])
        return (2, joined) if len(words) > 1 and root(joined) in self._known else None

    def _corrected(self, word: str) -> str:
        alike = self._by_start.get(word[0], ())
        meant = [known for known in alike[:_MOST_SPELLINGS] if is_misspelling(word, known)]
        return meant[0] if len(set(map(root, meant))) == 1 else word


class GoldNames:
    """A gold system's names, each group indexed when it is first asked for."""

    def __init__(self, gold: Gold) -> None:
        self._gold = gold

    @cached_property
    def nodes(self) -> NameIndex:
        return NameIndex(self._gold.nodes.values())

    @cached_property
    def flows(self) -> NameIndex:
        return NameIndex(self._gold.flows)

    @cached_property
    def boundaries(self) -> NameIndex:
        return NameIndex(self._gold.elements[BOUNDARIES])


names_of = lru_cache(maxsize=128)(GoldNames)


def best_fits(fits: Iterable[Fit]) -> list[Fit]:
    fits = list(fits)
    top = max((fit.rank for fit in fits), default=None)
    return [fit for fit in fits if fit.rank == top]


def _initials(words: list[str]) -> str:
    return "".join(word[0] for word in words)


def _contractions(names: list[list[str]]) -> dict[str, list[str]]:
    """The short forms of names, such as `webapp` and `lb`, with their words. Ambiguous ones are left out."""
    meanings: dict[str, dict[tuple[str, ...], list[str]]] = defaultdict(dict)
    for words in names:
        for at in range(len(words) - 1):
            pair = words[at : at + 2]
            meanings[root("".join(pair))][tuple(map(root, pair))] = pair
        runs = [
            words[at : at + length] for length in _ACRONYM_LENGTHS for at in range(len(words) - length + 1)
        ]
        for run in [words, *runs]:
            if len(run) > 1:
                meanings[_initials(run)][tuple(map(root, run))] = run
    return {short: list(*runs.values()) for short, runs in meanings.items() if len(runs) == 1}


def _fits(element: Element, name: _Name, gold: _Name) -> Iterator[Fit]:
    if (name.whole.words ^ gold.whole.words) & _CONTRASTS:
        return
    if fit := _compare(element, name.whole, gold.whole):
        yield fit
    # Two subtitles that differ are a swapped word, and so is `Pump (sump)` beside `Dosing pump`.
    if bool(name.title) != bool(gold.title):
        fit = _compare(element, name.title or name.whole, gold.title or gold.whole)
        if fit and (fit.likeness is Likeness.SAME or fit.shared > 1):
            yield fit._replace(likeness=min(fit.likeness, Likeness.CLOSE))


def _compare(element: Element, name: _Phrase, gold: _Phrase) -> Fit | None:
    shared = name.words & gold.words
    added, dropped = name.words - shared, gold.words - shared
    if shared and not (added or dropped):
        return Fit(element, Likeness.SAME, len(shared))
    if shared <= _VAGUE or len(added) > _MOST_ADDED or len(dropped) > _MOST_DROPPED:
        return None
    is_person = element.kind == "external_actors" and len(gold.words) == 1
    sorts = _SORTS_OF_PERSON if is_person else _SORTS[element.kind]
    if added and dropped:
        # `Historian server` for `Process historian` swaps nothing: it drops one word and adds its sort.
        swaps = (
            added != {name.head} or name.head not in sorts or gold.head not in shared or gold.head in sorts
        )
        return None if swaps else Fit(element, Likeness.LOOSE, len(shared), adds=True)
    same_sort = {name.head, gold.head} - shared <= sorts and not shared <= sorts
    return Fit(element, Likeness.CLOSE if same_sort else Likeness.LOOSE, len(shared), adds=bool(added))
