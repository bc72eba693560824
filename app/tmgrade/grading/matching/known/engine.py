"""From a threat model and its gold to a verdict on each known and ruled-out threat."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from threadpoolctl import ThreadpoolController

from tmgrade.core.text.phrasing import listing, plural
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold import Gold
from tmgrade.gold.known import KnownThreat
from tmgrade.grading.matching.known.candidates import Shortlist
from tmgrade.grading.matching.known.cross_encoder import cross_encoder_in
from tmgrade.grading.matching.known.embedder import Embedder, embedder_in
from tmgrade.grading.matching.known.features import texts_of
from tmgrade.grading.matching.known.reading import MOST_CHARACTERS, MOST_THREATS, Reading
from tmgrade.grading.matching.known.result import Matching, Pairing
from tmgrade.grading.matching.known.weights import Logistic, Weights, shipped_weights

FOUND = 0.5
# A verdict is sure when its score is outside these.
SURELY_MISSED, SURELY_FOUND = 0.05, 0.9
# From under this, not even the surest second reading can lift a score to FOUND.
_HOPELESS = 0.025
_EARLY = 10

# One match at a time in a process, on one thread: more cores are used by more processes.
_TURN = Lock()
_POOLS = ThreadpoolController()


class _Scored(NamedTuple):
    score: float
    known: int
    place: int


def shortlists(
    embedder: Embedder, reading: Reading, gold: Gold, weights: Weights
) -> tuple[Shortlist, Shortlist]:
    """The candidates for the known threats, and for the ruled-out ones."""
    known, ruled_out = (
        Shortlist(embedder, each, weights.resembles) for each in (gold.known_threats, gold.ruled_out)
    )
    for passage in reading.passages(weights.restates):
        ruled_out.offer(passage)
        if not passage.is_template:
            known.offer(passage)
    return known, ruled_out


def match(folder: Path | None, model: ThreatModel, gold: Gold) -> Matching:
    with _TURN, _POOLS.limit(limits=1, user_api="blas"):
        embedder, weights = embedder_in(folder), shipped_weights()
        reading = Reading(embedder, model, gold)
        unread = sorted(reading.foreign + reading.past_limits)
        foreign = [
            each for each in (*gold.known_threats, *gold.ruled_out) if reading.is_foreign(texts_of(each)[0])
        ]

        def pairings(shortlist: Shortlist) -> list[Pairing]:
            scored = [
                _Scored(score, each.known, place)
                for each in shortlist
                for score in [_score(each.features(cross_encoder_in(folder)), weights.states)]
                for place in each.places
            ]
            return [
                each._replace(found=None, sure=False)
                if model.threats and not each.found and (unread or each.known in foreign)
                else each
                for each in _verdicts(shortlist, scored, model.review_order[:_EARLY])
            ]

        known, ruled_out = map(pairings, shortlists(embedder, reading, gold, weights))
        return Matching(
            known,
            ruled_out,
            unspecific=reading.unspecific({each.threat for each in known if each.found}),
            unread=unread,
            copies=reading.copies(),
            other_language=_other_language([model.threats[n].id for n in reading.foreign], foreign),
            over_limit=_over_limit(len(reading.past_limits), len(model.threats)),
        )


def _score(estimates: Iterable[Mapping[str, float]], states: Logistic) -> float:
    """Each estimate costs a reading, so the next is made only while it could turn the verdict."""
    for features in estimates:
        score = float(states.chance(features))
        if not _HOPELESS < score < SURELY_FOUND:
            break
    return score


def _verdicts(shortlist: Shortlist, scored: Sequence[_Scored], early: Collection[int]) -> Iterator[Pairing]:
    """A threat earns only the known threat that it fits best, so no threat can take another's credit."""
    ranked = sorted(scored, key=lambda each: (-each.score, each.known, each.place))
    best_of_threat = {each.place: each for each in reversed(ranked)}
    for n, one in enumerate(shortlist.known):
        own = [each for each in ranked if each.known == n]
        earners = [each for each in own if each.score >= FOUND and each is best_of_threat[each.place]]
        if earners:
            shown = next((each for each in earners if each.place in early), earners[0])
            yield Pairing(one, True, shown.place, round(shown.score, 3), earners[0].score >= SURELY_FOUND)
        else:
            score, place = (own[0].score, own[0].place) if own else shortlist.nearest[n]
            yield Pairing(
                one, False, place, None if place is None else round(score, 3), score <= SURELY_MISSED
            )


def _other_language(threats: Sequence[str], known: Sequence[KnownThreat]) -> str:
    lists = {"threat": threats, "known threat": [each.id for each in known]}
    parts = [f"{plural(len(ids), noun)} ({listing(ids, 3)})" for noun, ids in lists.items() if ids]
    return f"The matcher reads only English, and so could not read {' and '.join(parts)}." if parts else ""


def _over_limit(unread: int, threats: int) -> str:
    limits = f"The matcher reads at most {MOST_THREATS:,} threats and {MOST_CHARACTERS:,} characters"
    return f"{limits}, and so left {unread:,} of {threats:,} unread." if unread else ""
