"""Threats that copy a known threat's words."""

from collections.abc import Sequence

from tmgrade.gold.known import KnownThreat
from tmgrade.grading.matching.known.features import MOST_EXAMPLES
from tmgrade.grading.matching.known.wording import Names, Stems, Wording, runs

_PHRASE = 3
# Two writers can arrive at the same short sentence, so a part must be long to count. A name is one word.
_FEWEST_IN_PART = 9
_FEWEST_IN_WHOLE = 6
_COPIED_SHARE = 0.75


class Originals:
    def __init__(self, known: Sequence[KnownThreat], names: Names) -> None:
        def skeleton_of(text: str) -> Stems:
            return names.mask(Wording.of(text)).skeleton

        parts = (
            text for one in known for text in (one.title, one.description, *one.examples[:MOST_EXAMPLES])
        )
        wholes = (skeleton_of(f"{one.title}\n{one.description}") for one in known)
        self._parts = [
            set(runs(each, _PHRASE)) for each in map(skeleton_of, parts) if len(each) >= _FEWEST_IN_PART
        ]
        self._wholes = {each for each in wholes if len(each) >= _FEWEST_IN_WHOLE}

    def copied_in(self, skeleton: Stems) -> bool:
        phrases = set(runs(skeleton, _PHRASE))
        in_part = (len(each & phrases) >= _COPIED_SHARE * len(each) for each in self._parts)
        return skeleton in self._wholes or any(in_part)
