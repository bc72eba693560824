"""How much of a threat only says again what the task says."""

import math
from functools import lru_cache

import numpy as np

from tmgrade.grading.matching.known.copies import PHRASE
from tmgrade.grading.matching.known.embedder import Embedder
from tmgrade.grading.matching.known.naming import NAME, Masked
from tmgrade.grading.matching.known.runtime import Floats
from tmgrade.grading.matching.known.wording import (
    GRAMMAR,
    STOCK,
    Stems,
    Wording,
    all_stems,
    is_telling,
    runs,
    stems_of,
    wording_of,
)

# A quotation this long is a sentence of the task. A shorter one may be a label that names a flaw.
_QUOTATION = 8
_MOST_SENTENCES = 2_000


class Task:
    def __init__(self, embedder: Embedder, text: str, is_prose: bool) -> None:
        stems = stems_of(text)
        self._spaced, self._stems = _spaced(stems), frozenset(stems)
        self.phrases = frozenset(runs(stems, PHRASE))
        sentences = wording_of(text)[:_MOST_SENTENCES] if is_prose else ()
        self._sentences = np.array([embedder.embed(each.text).whole for each in sentences])

    def is_pasted(self, wording: Wording, masked: Masked) -> bool:
        """Whether a threat has only the task's words and names, or a long quotation and an empty alarm."""
        stems = all_stems(wording)
        starts = [n for n, phrase in enumerate(runs(stems, PHRASE)) if phrase in self.phrases]
        quoted = {start + n for start in starts for n in range(PHRASE)}
        named = {stem for name in masked.names for stem in name}
        own = {stem for n, stem in enumerate(stems) if n not in quoted} - named - GRAMMAR
        if len(quoted) >= _QUOTATION:
            return sum(map(is_telling, own)) <= 1
        if not own:
            return bool(quoted) or _spaced(stems) in self._spaced
        return all(_spaced(each.stems) in self._spaced for each in wording)

    def features(self, masked: Masked, vector: Floats) -> dict[str, float] | None:
        """What tells a paraphrase of the design document from a threat. None if there is no document."""
        if not len(self._sentences):
            return None
        words = [stem for stem in masked.skeleton if stem not in GRAMMAR]
        new = {stem for stem in words if stem not in self._stems and stem != NAME}
        return {
            "nearest_sentence": float((self._sentences @ vector).max()),
            "new_share": len(new) / (len(words) + 1),
            "new_words": math.log1p(len(new)),
            "new_stock_words": math.log1p(len(new & STOCK)),
            **{f"meaning_{n}": value for n, value in enumerate(vector.tolist())},
        }


def _spaced(stems: Stems) -> str:
    return f" {' '.join(stems)} "


task_of = lru_cache(maxsize=32)(Task)
