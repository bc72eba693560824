"""One prediction beside its gold: all that a metric may look at."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from tmgrade.core.vocabulary import Rubric
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.dialects.pack.model import model_of
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold import Element, Gold
from tmgrade.grading.matching.alignment import Alignment
from tmgrade.grading.matching.known.absent import TURNED_OFF, NoMatcher
from tmgrade.grading.matching.known.result import Matcher, Matching, Pairing, Unspecific
from tmgrade.grading.metrics.classes import score_classes
from tmgrade.grading.metrics.contracts import check_contract
from tmgrade.grading.metrics.grids import GridRow, stride_grid
from tmgrade.grading.metrics.judged import Judged, matcher_verdicts, threat_facts, unspecific_threats
from tmgrade.reports.judges import MATCHER
from tmgrade.reports.prediction import ClassScore, ContractResult


@dataclass
class Case:
    """Each part is worked out when it is first asked for, so a rubric pays only for what it measures."""

    # The rubric `full` reads the pack's own view; the others read any dialect's model.
    answer: Document | ThreatModel
    against: Gold | None
    rubric: Rubric = "full"
    matcher: Matcher | NoMatcher | None = TURNED_OFF
    valid: bool = False
    # Whose figures are asked for. A grading gives the matcher's; other judges answer later.
    judge: str = MATCHER

    @property
    def gold(self) -> Gold:
        assert self.against is not None
        return self.against

    @property
    def doc(self) -> Document:
        assert isinstance(self.answer, Document)
        return self.answer

    @cached_property
    def model(self) -> ThreatModel:
        return model_of(self.answer) if isinstance(self.answer, Document) else self.answer

    @cached_property
    def alignment(self) -> Alignment:
        return Alignment(self.answer.inventory, self.gold)

    @cached_property
    def classes(self) -> dict[str, ClassScore]:
        scored = self.against and self.against.has_inventory and self.rubric != "threats"
        return score_classes(self.alignment) if scored else {}

    @cached_property
    def contract(self) -> ContractResult | None:
        return check_contract(self.doc, self.alignment) if self.against and self.rubric == "full" else None

    @cached_property
    def stride_grid(self) -> list[GridRow]:
        return stride_grid(self.doc, self.alignment)

    @cached_property
    def placed(self) -> dict[str, Element | None]:
        """The gold element behind each distinct, normalised thing that a threat says it is on."""
        if isinstance(self.answer, Document):
            return {
                threat.referent: self.alignment.resolve(threat.referent) for threat in self.answer.threats
            }
        if not any(self.answer.inventory.entries.values()):
            return {}  # with no inventory, an answer earns nothing on crossings or agreement
        keys = self.answer.inventory.keys
        return {
            each.referent or keys[each.element]: self.alignment.place(each) for each in self.answer.threats
        }

    @cached_property
    def matching(self) -> Matching | None:
        """None where the gold needs no matcher, or there is none. No model loads for an empty document."""
        if not (self.against and self.against.needs_matcher) or isinstance(self.matcher, NoMatcher):
            return None
        if self.matcher is None or not self.answer.threats:
            return Matching([*map(Pairing, self.gold.known_threats)], [*map(Pairing, self.gold.ruled_out)])
        return self.matcher.match(self.model, self.gold)

    @cached_property
    def unspecific(self) -> Mapping[int, Unspecific]:
        return unspecific_threats(self.matching, self.model)

    @cached_property
    def judged(self) -> Judged:
        """The answer as the matcher judged it."""
        ids, facts = [each.id for each in self.model.threats], threat_facts(self.model, self.unspecific)
        return Judged.by(matcher_verdicts(self.matching, self.model), self.gold, ids, facts)

    @classmethod
    def empty(cls, gold: Gold, rubric: Rubric, absence: NoMatcher | None, judge: str = MATCHER) -> "Case":
        """A document that says nothing, which needs no matcher to find nothing."""
        return cls(Document({}), gold, rubric, absence, judge=judge)
