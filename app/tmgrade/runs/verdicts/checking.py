"""Checking verdicts, wherever they are then kept."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from tmgrade.core.errors import ConflictError, TmgradeError
from tmgrade.core.text.phrasing import did_you_mean, plural, quote
from tmgrade.gold import Gold
from tmgrade.gold.known import KnownThreat
from tmgrade.grading.score import Score
from tmgrade.reports.base import Figure
from tmgrade.reports.judges import (
    MATCHER,
    JudgeKind,
    JudgeVerdicts,
    PinnedThreat,
    PinnedThreats,
    PredictionJudge,
    Verdict,
)
from tmgrade.review.model import LONGEST_REVIEWER_ID, reviewer_key

MOST_JUDGES = 100


@lru_cache(maxsize=4096)
def wording_of(known: KnownThreat) -> str:
    """What a verdict is about. A new example or severity leaves it as it was, and so keeps the verdicts."""
    return hashlib.sha256(json.dumps([known.id, known.title, known.description]).encode()).hexdigest()[:16]


def pinned_threats(gold: Gold) -> PinnedThreats:
    items = [
        PinnedThreat(
            id=known.id,
            title=known.title,
            description=known.description,
            severity=known.severity,
            on=list(known.on),
            stride=list(known.stride),
            examples=list(known.examples),
            wording=wording_of(known),
        )
        for known in gold.known_threats
    ]
    return PinnedThreats(system_id=gold.system_id, system_name=gold.system_name, items=items)


def enrolled_name(judge: str, kind: JudgeKind, enrolled: Mapping[str, JudgeKind]) -> str:
    """The name under which a run's judges, `enrolled`, know this one. Names compare as reviewer ids do."""
    name, key = judge.strip(), reviewer_key(judge)
    if len(name) > LONGEST_REVIEWER_ID or not (name.isprintable() and any(map(str.isalnum, key))):
        raise TmgradeError(
            f"{quote(judge)} cannot name a judge. Use up to {LONGEST_REVIEWER_ID} printable characters, "
            "with a letter or digit.",
            code="invalid-judge",
        )
    if key == MATCHER:
        raise TmgradeError(f"The name {MATCHER} is the built-in judge's.", code="invalid-judge")
    for other, its_kind in enrolled.items():
        if reviewer_key(other) == key:
            if its_kind != kind:
                raise ConflictError(
                    f"In this run {quote(other)} is a {its_kind}, not a {kind}. Use another name.",
                    code="judge-kind-differs",
                )
            return other
    if len(enrolled) >= MOST_JUDGES:
        raise ConflictError(f"A run has at most {MOST_JUDGES} judges.", code="too-many-judges")
    return name


def checked(verdicts: Sequence[Verdict], gold: Gold, score: Score) -> list[Verdict]:
    """The verdicts, each with its wording, if all are about what the gold and the prediction have."""
    if score.status != "graded":
        raise TmgradeError(
            "The prediction is unreadable, so it counts 0 for every judge.", code="nothing-to-judge"
        )
    wordings = {known.id: wording_of(known) for known in gold.known_threats}
    threat_ids = dict.fromkeys(threat.id for threat in score.threats)
    accepted: dict[str, Verdict] = {}
    for verdict in verdicts:
        known_id = verdict.known_id
        _require(known_id, wordings, f"{gold.system_id} has no known threat", "unknown-known-threat")
        if verdict.threat_id is not None:
            _require(verdict.threat_id, threat_ids, "The prediction has no threat", "unknown-threat")
        if known_id in accepted:
            raise TmgradeError(f"There are two verdicts on {quote(known_id)}.", code="repeated-verdict")
        if verdict.wording not in (None, wordings[known_id]):
            raise ConflictError(
                f"The known threat {quote(known_id)} is now worded differently. Read it again.",
                code="wording-differs",
            )
        accepted[known_id] = verdict.model_copy(update={"wording": wordings[known_id]})
    return list(accepted.values())


def _require(name: str, names: Collection[str], lacking: str, code: str) -> None:
    if name not in names:
        raise TmgradeError(f"{lacking} {quote(name)}.{did_you_mean(name, list(names))}", code=code)


def standing(verdicts: Iterable[Verdict], gold: Gold) -> list[Verdict]:
    """The latest verdict on each known threat as the gold words it, in the gold's order."""
    latest = {verdict.wording: verdict for verdict in verdicts}
    return [latest[wording] for wording in map(wording_of, gold.known_threats) if wording in latest]


def overworked_threats(verdicts: Iterable[Verdict]) -> list[str]:
    """A warning for each threat that one judge credits with several known threats."""
    uses = Counter(verdict.threat_id for verdict in verdicts)
    return [
        f"{quote(threat_id)} is named for {count} known threats, though a threat should earn at most one."
        for threat_id, count in uses.items()
        if threat_id is not None and count > 1
    ]


def lacking(count: int) -> str:
    return f"{plural(count, 'verdict')} {'is' if count == 1 else 'are'} missing."


def prediction_judges(judges: Iterable[JudgeVerdicts], gold: Gold) -> dict[str, PredictionJudge]:
    """Each judge's figures for one prediction, from its standing verdicts."""
    expected, figures = len(gold.known_threats), {}
    for each in judges:
        found = sum(verdict.threat_id is not None for verdict in each.verdicts)
        missing = expected - len(each.verdicts)
        recall = Figure(value=None, reason=lacking(missing)) if missing else Figure(value=found / expected)
        figures[each.judge] = PredictionJudge(
            kind=each.kind, judged=len(each.verdicts), expected=expected, threat_recall=recall
        )
    return figures
