"""Checking verdicts before they are kept, and telling which of those that are kept still count."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from tmgrade.core.errors import ConflictError, TmgradeError
from tmgrade.core.text.phrasing import did_you_mean, listing, quote
from tmgrade.gold import Gold
from tmgrade.gold.known import KnownThreat
from tmgrade.gold.task import quotes
from tmgrade.grading.rejudging import metrics_by
from tmgrade.grading.score import Score
from tmgrade.reports.base import Figure
from tmgrade.reports.judges import (
    MATCHER,
    JudgeKind,
    JudgeVerdicts,
    PinnedRuledOut,
    PinnedThreat,
    PinnedThreats,
    PredictionJudge,
    Ruling,
    Standing,
    Verdict,
)
from tmgrade.review.model import LONGEST_REVIEWER_ID, reviewer_key

MOST_JUDGES = 100
STANDING_KEY = "standing:"

R = TypeVar("R", bound=Ruling)


@lru_cache(maxsize=4096)
def wording_of(known: KnownThreat) -> str:
    """A hash of a known threat's words, to which verdicts on it belong.

    A new example or severity leaves it as it was, and so keeps the verdicts.
    """
    return _digest([known.id, known.title, known.description])


def task_wording(gold: Gold) -> str | None:
    """A hash of the design document or diagram, to which standings belong."""
    return _digest(gold.task) if gold.task else None


def reading_of(score: Score) -> str:
    return reading_of_ids([each.id for each in score.threats])


def reading_of_ids(threat_ids: list[str]) -> str:
    """A hash of a prediction's threat ids. It changes when the document is read as other threats."""
    return _digest(threat_ids)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def key_of(ruling: Verdict | Standing) -> str:
    """The key of the question that a verdict or standing answers. A later answer replaces an earlier."""
    if isinstance(ruling, Standing):
        return f"{STANDING_KEY}{_digest([ruling.threat_id, ruling.wording])}"
    return ruling.wording or ""


def pinned_threats(gold: Gold) -> PinnedThreats:
    items = [
        PinnedThreat(**_shown(it), severity=it.severity, on=list(it.on), stride=list(it.stride))
        for it in gold.known_threats
    ]
    return PinnedThreats(
        system_id=gold.system_id,
        system_name=gold.system_name,
        items=items,
        ruled_out=[PinnedRuledOut(**_shown(it), because=it.because) for it in gold.ruled_out],
        task=gold.task,
        task_wording=task_wording(gold),
    )


def _shown(known: KnownThreat) -> dict[str, Any]:
    said = {name: getattr(known, name) for name in ("id", "title", "description")}
    return said | {"examples": list(known.examples), "wording": wording_of(known)}


def deciding_judge(judge: str, enrolled: Mapping[str, JudgeKind]) -> str:
    """The name under which a run knows a judge that may give its figures: the matcher, or another model."""
    if reviewer_key(judge) == MATCHER:
        return MATCHER
    name = next((each for each in enrolled if reviewer_key(each) == reviewer_key(judge)), None)
    if name and enrolled[name] == "person":
        raise ConflictError(
            f"{quote(name)} is a person, and people's figures stay apart from a run's metrics. "
            "Read them under `judges`.",
            code="judge-kind-differs",
        )
    return enrolled_name(judge, "model", enrolled)


def enrolled_name(judge: str, kind: JudgeKind, enrolled: Mapping[str, JudgeKind]) -> str:
    """A judge's name as the run spells it, checked against the judges that it has, `enrolled`.

    Names compare as reviewer ids do, so case and spacing do not count.
    """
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


def checked(given: JudgeVerdicts, gold: Gold, score: Score) -> JudgeVerdicts:
    """Refuse verdicts that name what the gold or the prediction lacks; else stamp them for storing.

    The stamps are hashes of the texts that they are about: `wording` and `reading`.
    """
    if score.status != "graded":
        raise TmgradeError(
            "The prediction is unreadable, so it counts 0 for every judge.", code="nothing-to-judge"
        )
    if given.threats and not gold.task:
        raise TmgradeError(
            f"{gold.system_id} has no design document or diagram to hold threats against.", code="no-task"
        )
    wordings = {known.id: wording_of(known) for known in (*gold.known_threats, *gold.ruled_out)}
    threat_ids, reading = dict.fromkeys(threat.id for threat in score.threats), reading_of(score)
    for verdict in given.verdicts:
        _require(verdict.known_id, wordings, f"{gold.system_id} has no known threat", "unknown-known-threat")
    for each in given.verdicts + given.threats:
        if each.threat_id is not None:
            _require(each.threat_id, threat_ids, "The prediction has no threat", "unknown-threat")
    _refuse_repeats([each.known_id for each in given.verdicts], "verdicts")
    _refuse_repeats([each.threat_id for each in given.threats], "standings")
    task = task_wording(gold)
    verdicts = [
        _stamped(it, wordings[it.known_id], reading, f"The known threat {quote(it.known_id)}")
        for it in given.verdicts
    ]
    threats = [_stamped(it, task, reading, "The task") for it in given.threats]
    return given.model_copy(update={"verdicts": verdicts, "threats": threats})


def _require(name: str, names: Collection[str], lacking: str, code: str) -> None:
    if name not in names:
        raise TmgradeError(f"{lacking} {quote(name)}.{did_you_mean(name, list(names))}", code=code)


def _refuse_repeats(ids: Sequence[str], what: str) -> None:
    for id, count in Counter(ids).items():
        if count > 1:
            raise TmgradeError(f"There are two {what} on {quote(id)}.", code="repeated-verdict")


def _stamped(ruling: R, wording: str | None, reading: str, subject: str) -> R:
    if ruling.wording not in (None, wording):
        raise ConflictError(f"{subject} is now worded differently. Read it again.", code="wording-differs")
    if ruling.reading not in (None, reading):
        raise ConflictError(
            "The prediction is now read as other threats. Read them again.", code="reading-differs"
        )
    return ruling.model_copy(update={"wording": wording, "reading": reading})


def still_counting(kept: Iterable[JudgeVerdicts], gold: Gold, score: Score) -> list[JudgeVerdicts]:
    """The stored verdicts that fit the gold's present words and the threats as they are now read."""
    if score.status != "graded":  # a regrade may have found it unreadable
        return []
    readings, ids = (None, reading_of(score)), [each.id for each in score.threats]
    wordings, nameable = [wording_of(it) for it in (*gold.known_threats, *gold.ruled_out)], {None, *ids}
    judges = []
    for each in kept:
        verdicts = {
            it.wording: it for it in each.verdicts if it.reading in readings and it.threat_id in nameable
        }
        task = task_wording(gold) if each.threats else None
        threats = {it.threat_id: it for it in each.threats if it.reading in readings and it.wording == task}
        counting = {
            "verdicts": [verdicts[wording] for wording in wordings if wording in verdicts],
            "threats": [threats[id] for id in ids if id in threats],
        }
        if any(counting.values()):
            judges.append(each.model_copy(update=counting))
    return judges


def said_by(judge: str, judges: Iterable[JudgeVerdicts]) -> JudgeVerdicts:
    """What one model judge has said, which may be nothing."""
    return next((each for each in judges if each.judge == judge), JudgeVerdicts(judge=judge, kind="model"))


def doubts(given: JudgeVerdicts, gold: Gold) -> list[str]:
    """Warnings about verdicts that are accepted, but look like a judge's mistake."""
    known = {each.id for each in gold.known_threats}
    uses = Counter(verdict.threat_id for verdict in given.verdicts if verdict.known_id in known)
    warnings = [
        f"{quote(threat_id)} is named for {count} known threats, though a threat should earn at most one."
        for threat_id, count in uses.items()
        if threat_id is not None and count > 1
    ]
    contradicted = (each for each in given.threats if each.standing == "contradicted")
    if unproven := [each.threat_id for each in contradicted if not quotes(gold.task or "", each.quote)]:
        warnings.append(
            f"These are called contradicted with no quote that the task has: {listing(unproven)}."
        )
    return warnings


def prediction_judges(
    judges: Iterable[JudgeVerdicts], gold: Gold, score: Score
) -> dict[str, PredictionJudge]:
    """Each judge's recall on one prediction, and how far it has come."""
    known = {each.id for each in gold.known_threats}
    figures = {}
    for each in judges:
        recall = metrics_by(each, score, gold)["threat_recall"]
        figures[each.judge] = PredictionJudge(
            kind=each.kind,
            judged=sum(verdict.known_id in known for verdict in each.verdicts),
            expected=len(known),
            threat_recall=Figure(value=recall.value, reason=recall.reason),
        )
    return figures
