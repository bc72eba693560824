"""The threats that were read of a document, for a person to check."""

from tmgrade.core.text.phrasing import plural
from tmgrade.reports.resources import ThreatAsRead, ThreatList
from tmgrade.runs.render.outline import Outline, Section


def threats_outline(name: str, listed: ThreatList) -> Outline:
    sections = [
        Section(
            "Threats", [_row(each) for each in listed.items], ("id", "source", "STRIDE", "severity", "threat")
        ),
        Section("Left out or in doubt", [[each] for each in listed.remarks]),
    ]
    summary = f"Read as {listed.dialect}: {plural(len(listed.items), 'threat')}."
    return Outline(name, summary, [section for section in sections if section.rows])


def _row(threat: ThreatAsRead) -> tuple[str, ...]:
    on = f"On: {threat.element}" + (f" ({threat.on})" if threat.on else "")
    lines = (
        threat.title,
        threat.text,
        threat.element and on,
        threat.mitigation and f"Mitigation: {threat.mitigation}",
    )
    return (
        threat.id,
        threat.source,
        "".join(threat.stride),
        threat.severity or "",
        "\n".join(filter(None, lines)),
    )
