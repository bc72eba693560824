"""Words that say nothing of their own: a category and a name, or a template filled in for each element."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress, pairwise, takewhile

from tmgrade.grading.matching.known.wording import GRAMMAR, NAME, STOCK, Masked, Stems, Wording, runs, stem

_PHRASE = 3
# A phrase is a template's once it is said of this many different elements.
_ELEMENTS = 4
# A sentence is a template's when no more than this share of what it says is outside such phrases.
_OWN_SHARE = 0.2
_EMPTY = STOCK | {NAME} | set(map(stem, GRAMMAR))
_LONGEST_FILLER = 8
_MOST_FRAMES = 50


def own_words(texts: Mapping[Wording, Masked]) -> dict[Wording, Wording]:
    """Each text without the sentences that are a template's. A text with nothing left to say is left out.

    A phrase is counted by the elements that it is said of, so repeats do not make a threat stock.
    """
    said_of = defaultdict(set)
    for masked in texts.values():
        for phrase in runs(masked.skeleton, _PHRASE):
            said_of[phrase].add(masked.names)
    # With the names that are always beside it: a text that has no others has filled in no blank.
    shared = {key: frozenset.intersection(*each) for key, each in said_of.items() if len(each) >= _ELEMENTS}
    return {wording: own for wording, masked in texts.items() if (own := _own(wording, masked, shared))}


def _own(wording: Wording, masked: Masked, shared: Mapping[Stems, frozenset[Stems]]) -> Wording | None:
    phrases = enumerate(runs(masked.skeleton, _PHRASE))
    starts = [n for n, phrase in phrases if masked.names - shared.get(phrase, masked.names)]
    templated = {start + n for start in starts for n in range(_PHRASE)}
    sentence_of = wording.sentence_numbers
    telling, own = Counter[int](), Counter[int]()
    for n, (each, place) in enumerate(zip(masked.skeleton, masked.starts, strict=True)):
        if each not in _EMPTY and not each.isdigit():
            telling[sentence_of[place]] += 1
            own[sentence_of[place]] += n not in templated
    dropped = {sentence for sentence, count in telling.items() if own[sentence] <= _OWN_SHARE * count}
    kept = [sentence not in dropped for sentence in sentence_of]
    said = sum(count for sentence, count in telling.items() if sentence not in dropped)
    # One word is a topic, unless it is said of an element.
    if said < (1 if any(kept[place] for place in masked.places) else 2):
        return None
    return Wording(tuple(compress(wording.words, kept)), tuple(compress(wording.stems, kept)))


def fillers(texts: Iterable[Wording]) -> set[Stems]:
    """What fills the blank in three or more templates: the names, where nothing else gives them."""
    sentences = {sentence for wording in texts for sentence in wording.sentences}
    nominated = Counter(_frames(sentences))
    likeliest = sorted(nominated, key=lambda frame: (-nominated[frame], frame))[:_MOST_FRAMES]
    filled = defaultdict(set)
    for before, after in likeliest:
        for each in sentences:
            start, end = len(before), len(each) - len(after)
            if 0 < end - start <= _LONGEST_FILLER and each[:start] == before and each[end:] == after:
                filled[each[start:end]].add(each)
    return {filler for filler, found_in in filled.items() if len(found_in) >= 3}


def _frames(sentences: set[Stems]) -> Iterator[tuple[Stems, Stems]]:
    """What comes before and after the difference, in sentences that start or end alike."""
    for ordered in (sorted(sentences), sorted(sentences, key=lambda each: each[::-1])):
        for one, other in pairwise(ordered):
            before = _common_start(one, other)
            after = _common_start(one[len(before) :][::-1], other[len(before) :][::-1])[::-1]
            if len(before) + len(after) >= max(2, len(one) - _LONGEST_FILLER):
                yield before, after


def _common_start(one: Stems, other: Stems) -> Stems:
    return tuple(
        each for each, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    )
