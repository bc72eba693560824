"""What was read of a document, for a person to check."""

from collections.abc import Mapping

from tmgrade.core.limits import Limits
from tmgrade.core.vocabulary import Rubric
from tmgrade.formats.dialects.registry import read_model
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold import Gold
from tmgrade.grading.matching.alignment import Alignment
from tmgrade.reports.resources import ThreatAsRead, ThreatList


def read_threats(
    data: bytes, gold: Gold | None, rubric: Rubric, limits: Limits, fields: Mapping[str, str] | None = None
) -> ThreatList:
    return threat_list(read_model(data, rubric, limits, fields), gold)


def threat_list(model: ThreatModel, gold: Gold | None) -> ThreatList:
    alignment = Alignment(model.inventory, gold) if gold else None
    items = [
        ThreatAsRead(
            id=threat.id,
            title=threat.title,
            text=threat.text,
            mitigation=threat.mitigation,
            severity=threat.severity,
            stride=list(threat.stride),
            element=threat.element,
            on=element.id if alignment and (element := alignment.place(threat)) else None,
            source=threat.source,
        )
        for threat in model.threats
    ]
    remarks = [each.message for each in model.remarks if each.kind != "unwrapped"]
    order = [model.threats[place].id for place in model.review_order]
    return ThreatList(dialect=model.dialect, items=items, review_order=order, remarks=remarks)
