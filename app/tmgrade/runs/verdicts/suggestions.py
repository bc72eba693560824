"""What people's answers, and a run's near names, suggest adding to gold."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import plural, snippet
from tmgrade.reports.answers import ThreatAnswer
from tmgrade.reports.judges import JudgeVerdicts, MissedThreat, PinnedThreat
from tmgrade.reports.prediction import Report
from tmgrade.reports.resources import ThreatAsRead
from tmgrade.reports.suggestions import DraftThreat, Suggestions, SystemDrafts

_REALISTIC = 4
_RECURRING = 2
_MOST_EXAMPLES = 5
_WORDS_IN_AN_ID = 5
# What `threats.json` allows.
_LONGEST_TITLE = 1000
_LONGEST_WORDING = 20_000


@dataclass(frozen=True)
class JudgedPrediction:
    """One current, readable prediction, with all that was said about it."""

    report: Report
    threats: Sequence[ThreatAsRead]
    verdicts: Sequence[JudgeVerdicts]
    ratings: Sequence[ThreatAnswer]

    @property
    def people(self) -> dict[str, set[str | None]]:
        """For each known threat that people judged, the threats that they named."""
        named: dict[str, set[str | None]] = defaultdict(set)
        for each in self.verdicts:
            for verdict in each.verdicts if each.kind == "person" else ():
                named[verdict.known_id].add(verdict.threat_id)
        return named

    @property
    def matched(self) -> set[str | None]:
        """The threats that state a known threat. Where people have answered, no machine is heard."""
        people = self.people
        machines = [(each.id, each.threat_id) for each in self.report.known_threats]
        machines += [(it.known_id, it.threat_id) for each in self.verdicts for it in each.verdicts]
        return {threat_id for known_id, threat_id in machines if known_id not in people}.union(
            *people.values()
        )


def suggest(
    run: str,
    known: Mapping[str, Sequence[PinnedThreat]],
    predictions: Iterable[JudgedPrediction],
    missed: Iterable[MissedThreat] = (),
) -> Suggestions:
    """Drafts for the systems of `known`, which holds the known threats of each."""
    predictions, missed, systems = list(predictions), list(missed), {}
    for system_id, threats in sorted(known.items()):
        own = [each for each in predictions if each.report.system_id == system_id]
        added = (_added(each) for each in missed if each.system_id == system_id)
        drafts = SystemDrafts(
            threats=_new([*added, *(draft for each in own for draft in _realistic(each))], threats),
            examples=_examples(own, threats),
            aliases=_aliases(own),
        )
        if drafts != SystemDrafts():
            systems[system_id] = drafts
    return Suggestions(run=run, systems=systems)


def _added(threat: MissedThreat) -> DraftThreat:
    written = threat.model_dump(include={"title", "description", "severity"})
    return DraftThreat(id="", notes=f"Added by {threat.reviewer_id}, as one that was missed.", **written)


def _realistic(judged: JudgedPrediction) -> Iterator[DraftThreat]:
    ratings, matched = defaultdict(list), judged.matched
    for rating in judged.ratings:
        ratings[rating.threat_id].append(rating)
    for threat in judged.threats:
        given = ratings[threat.id]
        if threat.id in matched or not given or any(each.false_positive for each in given):
            continue
        if (realism := fmean(each.realistic for each in given)) >= _REALISTIC:
            yield DraftThreat(
                id="",
                title=snippet(threat.title, _LONGEST_TITLE) if threat.text else "",
                description=snippet(threat.text or threat.title, _LONGEST_WORDING),
                severity=threat.severity,
                on=[threat.on] if threat.on else [],
                stride=threat.stride,
                notes=f"Written by a model, and matched to no known threat. Rated {realism:.1f} of 5 "
                f"for realism by {plural(len(given), 'reviewer')}.",
            )


def _new(drafts: Iterable[DraftThreat], known: Sequence[PinnedThreat]) -> list[DraftThreat]:
    """The drafts whose words are not there yet, each under an id of its own."""
    said, ids, new = _wordings(known), {normalise(each.id) for each in known}, []
    for draft in drafts:
        if (key := normalise(draft.description)) in said:
            continue
        words = (normalise(draft.title) or key).split("-")
        name = stem = "-".join(words[:_WORDS_IN_AN_ID])[:60]
        while name in ids:
            name = f"{stem}-{len(ids)}" if name == stem else f"{name}x"
        said.add(key)
        ids.add(name)
        new.append(draft.model_copy(update={"id": name}))
    return new


def _examples(predictions: Iterable[JudgedPrediction], known: Sequence[PinnedThreat]) -> dict[str, list[str]]:
    """Threats on which every person who answered agrees, first those that the matcher overlooked."""
    confirmed = []
    for judged in predictions:
        found = {each.id: each.threat_id for each in judged.report.known_threats}
        texts = {each.id: ": ".join(filter(None, (each.title, each.text))) for each in judged.threats}
        for known_id, (threat_id, *others) in judged.people.items():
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
