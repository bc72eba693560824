"""Threats that copy a known threat's words."""

from collections.abc import Collection, Sequence

from tmgrade.gold.known import KnownThreat
from tmgrade.grading.matching.known.naming import Names
from tmgrade.grading.matching.known.wording import Stems, Wording, all_stems, is_telling, runs, wording_of

PHRASE = 4
_COPIED_SHARE = 0.75
# Two writers can arrive at the same plain sentence, or at two. A text that says this much is no accident,
_TELLING_WORDS = 9
# and nor are the texts of this many known threats.
_SEVERAL = 3


def copies(
    threats: Collection[Wording], known: Sequence[KnownThreat], names: Names, task_phrases: frozenset[Stems]
) -> set[Wording]:
    """The threats that have most of a known threat's phrases, not counting those that the task has too."""
    phrases = {each: set(runs(all_stems(each), PHRASE)) for each in threats}
    certain, possible = set[Wording](), dict[str, set[Wording]]()
    for one in known:
        for texts in ((one.title, one.description), (one.description,), *zip(one.examples)):
            original = wording_of(*texts)
            own = set(runs(all_stems(original), PHRASE)) - task_phrases
            least = max(PHRASE, _COPIED_SHARE * len(own))
            if echoes := {threat for threat, each in phrases.items() if len(own & each) >= least}:
                possible.setdefault(one.id, set()).update(echoes)
                if sum(map(is_telling, names.mask(original).skeleton)) >= _TELLING_WORDS:
                    certain |= echoes
    return certain.union(*possible.values()) if certain or len(possible) >= _SEVERAL else set()
