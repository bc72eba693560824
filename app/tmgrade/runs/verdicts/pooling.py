"""Telling which threats of many answers are about one flaw, by asking the matcher."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tmgrade.core.text.keys import normalise
from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.gold import Gold
from tmgrade.grading.matching.known.result import Matcher
from tmgrade.reports.judges import PinnedRuledOut, PinnedThreat
from tmgrade.reports.suggestions import DraftThreat

Flaw = PinnedThreat | PinnedRuledOut | DraftThreat


@dataclass
class Pool:
    """The drafts of one flaw, and the documents that they come from."""

    drafts: list[DraftThreat]
    documents: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Pooler:
    """Compares one system's drafts. With no matcher, only the same words are the same flaw."""

    matcher: Matcher | None
    task: str | None

    def stated(self, drafts: Sequence[DraftThreat], flaws: Sequence[Flaw]) -> dict[int, int]:
        """By place, the flaw that each draft states or may state."""
        words = {normalise(text): n for n, it in enumerate(flaws) for text in (it.description, *it.examples)}
        stated = {n: words[key] for n, it in enumerate(drafts) if (key := normalise(it.description)) in words}
        # The matcher credits one threat for each flaw, so it is asked again about those that are left.
        while more := self._credited({n: it for n, it in enumerate(drafts) if n not in stated}, flaws):
            stated |= more
        return stated

    def pooled(self, documents: Iterable[tuple[str, Sequence[DraftThreat]]], pools: list[Pool]) -> list[Pool]:
        """`pools` with each document's drafts added: to the pool of their flaw, else to a new one."""
        for document, drafts in documents:
            stated = self.stated(drafts, [each.drafts[0] for each in pools])
            for place, draft in enumerate(drafts):
                if place not in stated:
                    pools.append(Pool([]))
                pool = pools[stated.get(place, -1)]
                pool.drafts.append(draft)
                pool.documents.add(document)
        return pools

    def _credited(self, drafts: Mapping[int, DraftThreat], flaws: Sequence[Flaw]) -> dict[int, int]:
        if not (self.matcher and drafts and flaws):
            return {}
        known = [
            {"id": str(n), **it.model_dump(include={"title", "description", "examples"})}
            for n, it in enumerate(flaws)
        ]
        gold = Gold({"system_id": "", "system_name": ""}, None, {"threats": known}, self.task)
        threats = [Threat(str(n), it.title, it.description) for n, it in drafts.items()]
        return {
            int(threats[each.threat].id): int(each.known.id)
            for each in self.matcher.match(ThreatModel("drafts", threats), gold).pairings
            if each.threat is not None and (each.found or (each.found is False and not each.sure))
        }
