"""The spot check's order: random, fixed for a run, and worked out only as far as it is read."""

import hashlib
import heapq
import json
from collections.abc import Iterable, Iterator
from math import log
from typing import NamedTuple


class Draw(NamedTuple):
    """One known threat in one of its system's slots, which are numbered from 0."""

    system_id: str
    known_id: str
    slot: int


def shuffled(seed: str, known: Iterable[tuple[str, str]], slots: int) -> Iterator[Draw]:
    """A seeded shuffle of every (system id, known id) in each of `slots` slots.

    Each cell waits for a random time of its own. So a known threat that is added later takes its places among
    the others, and moves none of them.
    """
    for _, draw in heapq.merge(*(_arrivals(seed, *each, slots) for each in known)):
        yield draw


def _arrivals(seed: str, system_id: str, known_id: str, slots: int) -> Iterator[tuple[float, Draw]]:
    """A Fisher-Yates shuffle, step by step. Of n exponential waits, the shortest is one such wait over n."""
    time, moved = 0.0, dict[int, int]()
    for left in range(slots, 0, -1):
        # A hash, since `random` does not promise the same draws in a later Python.
        digest = hashlib.sha256(json.dumps([seed, system_id, known_id, left]).encode()).digest()
        time -= log((int.from_bytes(digest[:8]) + 1) / 2**64) / left
        pick = int.from_bytes(digest[8:]) % left
        yield time, Draw(system_id, known_id, moved.get(pick, pick))
        moved[pick] = moved.get(left - 1, left - 1)
