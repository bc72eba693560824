"""What a run's answers found and got wrong, threat by threat, by the run's judge."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from tmgrade.core.vocabulary import STRIDE, THREAT_SEVERITIES
from tmgrade.reports.run import KindRecall, KnownThreatCount, RuledOutCount, SystemReport
from tmgrade.runs.plan import Plan
from tmgrade.runs.tally import Tally
from tmgrade.runs.verdicts.summary import RunJudges


def known_threat_counts(plan: Plan, judges: RunJudges) -> list[KnownThreatCount]:
    counts = []
    for system_id, gold in sorted(plan.gold.items()):
        models = judges.models(system_id, "threat_recall")
        for known in gold.known_threats if plan.judge in models else ():
            by_judge = {judge: judges.count(judge, system_id, known.id) for judge in models}
            counts.append(
                KnownThreatCount(
                    system_id=system_id,
                    id=known.id,
                    title=known.heading,
                    severity=known.severity,
                    slots=len(plan.formats) * plan.trials,
                    **dict(by_judge[plan.judge]),
                    by_judge=by_judge,
                    stride=list(known.stride),
                    tags=list(known.tags),
                    rests_on=list(known.rests_on),
                )
            )
    return counts


def ruled_out_counts(plan: Plan, judges: RunJudges) -> list[RuledOutCount]:
    return [
        RuledOutCount(
            system_id=system_id,
            id=each.id,
            title=each.heading,
            because=each.because,
            asserted=count.found,
            judged=count.judged,
        )
        for system_id, gold in sorted(plan.gold.items())
        if plan.judge in judges.models(system_id, "ruled_out_avoided")
        for each in gold.ruled_out
        for count in [judges.count(plan.judge, system_id, each.id)]
    ]


def recall_by_kind(
    known: Iterable[KnownThreatCount], systems: Iterable[SystemReport]
) -> dict[Literal["severity", "stride", "tag"], dict[str, KindRecall]]:
    """Recall over the known threats of each severity, STRIDE letter and tag that the gold uses."""
    graded = {each.system_id: each.slots.graded for each in systems}
    groups: dict[tuple[str, str | None], list[KnownThreatCount]] = defaultdict(list)
    for each in known:
        for kind, names in (("severity", [each.severity]), ("stride", each.stride), ("tag", each.tags)):
            for name in dict.fromkeys(names):
                groups[kind, name].append(each)

    def recalls(kind: str, names: Iterable[str]) -> dict[str, KindRecall]:
        return {name: _recall(groups[kind, name], graded) for name in names if (kind, name) in groups}

    return {
        "severity": recalls("severity", reversed(THREAT_SEVERITIES)),
        "stride": recalls("stride", STRIDE),
        "tag": recalls("tag", sorted(name for kind, name in groups if kind == "tag" and name)),
    }


def _recall(known: Sequence[KnownThreatCount], graded: Mapping[str, int]) -> KindRecall:
    found, cells = sum(each.found for each in known), sum(each.slots for each in known)
    is_judged = all(each.judged == graded[each.system_id] for each in known)
    return KindRecall(
        value=found / cells if is_judged else None,
        reason=None if is_judged else "Some of these known threats are unjudged.",
        known_threats=len(known),
        found=found,
        cells=cells,
    )


def threats_per_answer(tallies: Iterable[Tally]) -> float | None:
    """The mean number of threats in a readable answer.

    None if there is no such answer, or if the run was graded before threats were counted.
    """
    counts = [(each.count("threats"), each.count("answers")) for each in tallies]
    answers = sum(n for _, n in counts)
    return sum(threats for threats, _ in counts) / answers if answers else None
