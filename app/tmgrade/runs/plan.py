"""What a run expects, and what it keeps of each prediction in order to aggregate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from tmgrade.document import Document
from tmgrade.errors import TmgradeError
from tmgrade.gold import Gold
from tmgrade.gold.loading import GoldSet, find_gold
from tmgrade.matching.alignment import Alignment
from tmgrade.reports.base import Model, Severity
from tmgrade.reports.prediction import Report, Status
from tmgrade.review.model import Subject, ThreatLabels, threat_labels
from tmgrade.text.phrasing import quote
from tmgrade.vocabulary import FORMATS, Format

MOST_TRIALS = 10_000
JACCARDS = ("inventory_jaccard", "referent_jaccard", "aligned_inventory_jaccard", "aligned_referent_jaccard")


class Slot(NamedTuple):
    system_id: str
    format: Format
    trial: int = 1

    def __str__(self) -> str:
        return f"{self.system_id}/{self.format}" + (f".{self.trial}" if self.trial > 1 else "")


@dataclass(frozen=True)
class Plan:
    """The slots of a run: systems by formats by trials."""

    gold: GoldSet
    formats: tuple[Format, ...] = FORMATS
    trials: int = 1

    def __len__(self) -> int:
        return len(self.gold) * len(self.formats) * self.trials

    def __iter__(self) -> Iterator[Slot]:
        return map(Slot._make, product(sorted(self.gold), self.formats, range(1, self.trials + 1)))

    def __contains__(self, slot: Slot) -> bool:
        return slot.system_id in self.gold and slot.format in self.formats and 1 <= slot.trial <= self.trials


def make_plan(
    gold: GoldSet, systems: Sequence[str] | None = None, formats: Sequence[str] | None = None, trials: int = 1
) -> Plan:
    """The plan for some of the gold's systems and some formats; by default, all."""
    chosen = dict(gold) if systems is None else {name: find_gold(gold, name) for name in systems}
    if not chosen:
        raise TmgradeError("A run needs at least one gold system.")
    return Plan(chosen, choose_formats(formats), check_trials(trials))


def choose_formats(formats: Sequence[str] | None) -> tuple[Format, ...]:
    if formats is None:
        return FORMATS
    if not formats or not set(formats).issubset(FORMATS):
        raise TmgradeError(
            f"Formats are one or more of {', '.join(FORMATS)}, not {quote(', '.join(formats))}."
        )
    return tuple(each for each in FORMATS if each in formats)


def check_trials(trials: int) -> int:
    if not 1 <= trials <= MOST_TRIALS:
        raise TmgradeError(f"A run has 1 to {MOST_TRIALS:,} trials, not {trials}.")
    return trials


class Score(Model):
    """One prediction's part in its run, at full precision. Stored, so fields are only ever added."""

    status: Status
    valid: bool
    document_sha256: str
    values: dict[str, float | None]
    failed_rules: dict[str, Severity]
    unmet: list[str]
    id_sets: dict[str, list[str]]
    echoes_gold: bool
    threats: list[ThreatLabels]


def score_of(report: Report, doc: Document, alignment: Alignment, failed_rules: dict[str, Severity]) -> Score:
    values = {name: metric.value for name, metric in report.metrics.items()}
    values |= {kind: scored.f1 for kind, scored in report.inventory.items()}
    graded = report.status == "graded"
    return Score(
        status=report.status,
        valid=report.valid,
        document_sha256=report.provenance.document_sha256,
        values=values | {"valid_rate": float(report.valid)},
        failed_rules=failed_rules,
        unmet=[each.id for each in report.contract.unmet] if report.contract and graded else [],
        id_sets=_id_sets(doc, alignment),
        echoes_gold=_echoes_gold(alignment),
        threats=threat_labels(doc),
    )


def subject_of(slot: Slot, score: Score, gold: Gold, prediction_id: str | None = None) -> Subject:
    readable = score.status == "graded"
    return Subject(
        slot.system_id,
        slot.format,
        score.threats,
        readable,
        gold.expects_zero_threats,
        prediction_id,
        slot.trial,
    )


def _id_sets(doc: Document, alignment: Alignment) -> dict[str, list[str]]:
    """The set that each Jaccard metric compares across formats."""
    entries = [entry for entries in doc.inventory.entries.values() for entry in entries]
    aligned = {(entry.field, entry.id_key) for entry in alignment.stands_for}
    unaligned = {entry.id_key for entry in entries if (entry.field, entry.id_key) not in aligned}
    referents = {threat.referent for threat in doc.threats} - {""}
    # An unaligned id is marked, so that it cannot pass for a gold id that happens to be spelled the same.
    sets = (
        doc.inventory.ids,
        referents,
        {f"?{key}" for key in unaligned if key} | {element.id_key for element in alignment.seen_as},
        {element.id_key if (element := alignment.resolve(key)) else f"?{key}" for key in referents},
    )
    return {name: sorted(ids) for name, ids in zip(JACCARDS, sets, strict=True)}


def _echoes_gold(alignment: Alignment) -> bool:
    """Whether the inventory has exactly the gold's ids, even those of flows, which no diagram shows.

    Each flow id must also be on the gold's flow: a model and a gold may both just count f1, f2, f3.
    """
    gold, predicted = alignment.gold, alignment.inventory.entries
    same_ids = all(
        {entry.id_key for entry in predicted[kind]} == {element.id_key for element in elements}
        for kind, elements in gold.elements.items()
    )
    same_flows = [
        (entry := alignment.seen_as.get(flow)) and entry.id_key == flow.id_key for flow in gold.flows
    ]
    return same_ids and bool(same_flows) and all(same_flows)
