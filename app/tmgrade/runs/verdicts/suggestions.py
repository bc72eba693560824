"""What runs suggest adding to gold: from judges' and people's answers, and from near names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from statistics import fmean

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import listing, plural, snippet
from tmgrade.gold.task import quotes
from tmgrade.grading.matching.known.result import Matcher
from tmgrade.reports.answers import ThreatAnswer
from tmgrade.reports.judges import (
    JudgeKind,
    JudgeVerdicts,
    MissedThreat,
    PinnedThreat,
    PinnedThreats,
    Standing,
)
from tmgrade.reports.prediction import Report
from tmgrade.reports.resources import ThreatAsRead
from tmgrade.reports.suggestions import DraftThreat, Suggestions, SystemDrafts
from tmgrade.runs.verdicts.pooling import Flaw, Pool, Pooler

_REALISTIC = 4
_RECURRING = 2
_MOST_EXAMPLES = 5
_WORDS_IN_AN_ID = 5
# What `threats.json` allows.
_LONGEST_TITLE = 1000
_LONGEST_WORDING = 20_000


@dataclass(frozen=True)
class JudgedPrediction:
    """One current, readable prediction, with the matcher's report and all that was said about it."""

    report: Report
    threats: Sequence[ThreatAsRead]
    verdicts: Sequence[JudgeVerdicts]
    ratings: Sequence[ThreatAnswer]

    def named_by(self, kind: JudgeKind) -> dict[str, set[str | None]]:
        """By known or ruled-out id, the threats that judges of this kind named, if they answered."""
        named: dict[str, set[str | None]] = defaultdict(set)
        for each in self.verdicts:
            for verdict in each.verdicts if each.kind == kind else ():
                named[verdict.known_id].add(verdict.threat_id)
        return named

    def standings(self, threat_id: str) -> dict[str, Standing]:
        """Each judge's standing on one threat, by the judge's name."""
        return {each.judge: it for each in self.verdicts for it in each.threats if it.threat_id == threat_id}

    def new_drafts(
        self, drafts: Mapping[str, DraftThreat], gold: PinnedThreats, pooler: Pooler
    ) -> list[DraftThreat]:
        """Of drafts by threat id, those that state nothing that the gold has. People outrank models."""
        judged = self.named_by("model") | self.named_by("person")
        by_matcher = {it.id: {it.threat_id} for it in self.report.known_threats}
        by_matcher |= {it.id: {it.threat_id} for it in self.report.ruled_out}
        named = set().union(*(by_matcher | judged).values())
        left = [draft for threat_id, draft in drafts.items() if threat_id not in named]
        # A verdict names one threat. Others may state the same flaw, unless the judge said that none does.
        flaws: list[Flaw] = [*gold.items, *gold.ruled_out]
        stated = pooler.stated(left, [each for each in flaws if judged.get(each.id) != {None}])
        return [draft for place, draft in enumerate(left) if place not in stated]


def suggest(
    runs: Sequence[str],
    gold: Mapping[str, PinnedThreats],
    predictions: Sequence[JudgedPrediction],
    missed: Sequence[MissedThreat] = (),
    matcher: Matcher | None = None,
) -> Suggestions:
    """Drafts for the systems of `gold`, pooled over the predictions of these runs."""
    systems = {}
    for system_id, pinned in sorted(gold.items()):
        own = [each for each in predictions if each.report.system_id == system_id]
        added = [each for each in missed if each.system_id == system_id]
        if (drafts := _drafts(pinned, own, added, Pooler(matcher, pinned.task))) != SystemDrafts():
            systems[system_id] = drafts
    return Suggestions(run=",".join(runs), systems=systems)


def _drafts(
    gold: PinnedThreats,
    predictions: Sequence[JudgedPrediction],
    missed: Sequence[MissedThreat],
    pooler: Pooler,
) -> SystemDrafts:
    true, false = [], []
    for each in predictions:
        document = each.report.provenance.document_sha256
        true.append((document, each.new_drafts(dict(_true(each)), gold, pooler)))
        false.append((document, each.new_drafts(dict(_contradicted(each, gold.task or "")), gold, pooler)))
    # What a person added stays a draft of its own, whatever the matcher makes of it.
    added = {normalise(each.description): Pool([_added(each)]) for each in missed}
    known = pooler.pooled(true, [pool for words, pool in added.items() if words not in _wordings(gold.items)])
    ruled_out = [pool for pool in pooler.pooled(false, []) if len(pool.documents) >= _RECURRING]
    ids = {normalise(each.id) for each in gold.items} | {normalise(each.id) for each in gold.ruled_out}
    return SystemDrafts(
        threats=[_entry(pool, ids) for pool in sorted(known, key=_rarity)],
        ruled_out=[_entry(pool, ids) for pool in sorted(ruled_out, key=_rarity)],
        examples=_examples(predictions, gold.items),
        aliases=_aliases(predictions),
    )


def _rarity(pool: Pool) -> tuple[bool, int]:
    """A sort key for pools: first what only a person saw, then what most answers have."""
    return bool(pool.documents), -len(pool.documents)


def _added(threat: MissedThreat) -> DraftThreat:
    written = threat.model_dump(include={"title", "description", "severity"})
    return DraftThreat(id="", notes=f"Added by {threat.reviewer_id}, as one that was missed.", **written)


def _true(judged: JudgedPrediction) -> Iterator[tuple[str, DraftThreat]]:
    """The specific threats that reviewers find realistic, or, where none rated it, every judge says holds."""
    unspecific = {each.id for each in judged.report.threats if each.unspecific}
    for threat in (each for each in judged.threats if each.id not in unspecific):
        ratings = [each for each in judged.ratings if each.threat_id == threat.id]
        standings = judged.standings(threat.id)
        if ratings:
            realism = fmean(each.realistic for each in ratings)
            is_true = realism >= _REALISTIC and not any(each.false_positive for each in ratings)
            why = f"Rated {realism:.1f} of 5 for realism by {plural(len(ratings), 'reviewer')}."
        else:
            is_true = {each.standing for each in standings.values()} == {"holds"}
            why = f"True to the task, by {listing(standings)}."
        if is_true:
            yield (
                threat.id,
                _written(threat, why).model_copy(
                    update={"severity": threat.severity, "stride": threat.stride}
                ),
            )


def _contradicted(judged: JudgedPrediction, task: str) -> Iterator[tuple[str, DraftThreat]]:
    """The threats that every judge says the task rules out, with words that it has."""
    for threat in judged.threats:
        standings = judged.standings(threat.id)
        quote = next((each.quote for each in standings.values() if quotes(task, each.quote)), None)
        if quote and all(each.standing == "contradicted" for each in standings.values()):
            why = f"Contradicted by the task, by {listing(standings)}."
            yield threat.id, _written(threat, why).model_copy(update={"because": quote})


def _written(threat: ThreatAsRead, why: str) -> DraftThreat:
    return DraftThreat(
        id="",
        title=snippet(threat.title, _LONGEST_TITLE) if threat.text else "",
        description=snippet(threat.text or threat.title, _LONGEST_WORDING),
        on=[threat.on] if threat.on else [],
        notes=f"Written by a model. {why}",
    )


def _entry(pool: Pool, ids: set[str]) -> DraftThreat:
    """The pool's first draft with the others as its examples, under a new id, which joins `ids`."""
    first = pool.drafts[0]
    words = (normalise(first.title) or normalise(first.description)).split("-")
    stem = "-".join(words[:_WORDS_IN_AN_ID])[:60].strip("-") or "threat"
    id = next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in ids)
    ids.add(id)
    others = {normalise(each.description): each.description for each in pool.drafts}
    seen = f" In {plural(len(pool.documents), 'answer')}." if pool.documents else ""
    examples = list(others.values())[1 : 1 + _MOST_EXAMPLES]
    return first.model_copy(update={"id": id, "examples": examples, "notes": first.notes + seen})


def _examples(predictions: Iterable[JudgedPrediction], known: Sequence[PinnedThreat]) -> dict[str, list[str]]:
    """Threats on which every person who answered agrees, first those that the matcher overlooked."""
    confirmed = []
    for judged in predictions:
        found = {each.id: each.threat_id for each in judged.report.known_threats}
        texts = {each.id: ": ".join(filter(None, (each.title, each.text))) for each in judged.threats}
        for known_id, (threat_id, *others) in judged.named_by("person").items():
            if threat_id in texts and not others:
                confirmed.append((found.get(known_id) == threat_id, known_id, texts[threat_id]))
    said, examples = _wordings(known), defaultdict[str, list[str]](list)
    for _, known_id, text in sorted(confirmed):
        if (key := normalise(text)) not in said and len(examples[known_id]) < _MOST_EXAMPLES:
            said.add(key)
            examples[known_id].append(snippet(text, _LONGEST_WORDING))
    return dict(sorted(examples.items()))


def _aliases(predictions: Iterable[JudgedPrediction]) -> dict[str, list[str]]:
    """Near names that different documents use, always for the same element."""
    documents, elements, spellings = defaultdict(set), defaultdict(set), dict[str, str]()
    for judged in predictions:
        for near in (near for each in judged.report.inventory.values() for near in each.near_names):
            key = normalise(near.name)
            documents[key].add(judged.report.provenance.document_sha256)
            elements[key].add(near.gold_id)
            spellings[key] = min(near.name, spellings.get(key, near.name))
    aliases = defaultdict(list)
    for key, (gold_id, *others) in sorted(elements.items()):
        if key and len(documents[key]) >= _RECURRING and not others:
            aliases[gold_id].append(spellings[key])
    return dict(sorted(aliases.items()))


def _wordings(known: Iterable[PinnedThreat]) -> set[str]:
    return {"", *(normalise(text) for each in known for text in (each.description, *each.examples))}
