"""What a step of a review shows of its threat."""

from typing import NamedTuple

from tmgrade.core.text.phrasing import nearest, snippet
from tmgrade.formats.dialects.pack import Document
from tmgrade.grading.matching.alignment import Alignment
from tmgrade.review.model import ThreatLabels
from tmgrade.server.service.reviewing import ReviewMaterial
from tmgrade.server.web.diagrams import Diagram, highlighting
from tmgrade.server.web.review_steps import Steps

_LONGEST_SCENARIO = 4_000
_LONGEST_DETAIL = 1_000


class ThreatView(NamedTuple):
    labels: ThreatLabels
    element: str
    is_drawn: bool
    # Where it is not drawn, the diagram's names that are most like it.
    alike: list[str]
    title: str
    scenario: str
    details: dict[str, str]


def threat_view(
    material: ReviewMaterial, steps: Steps, number: int
) -> tuple[ThreatView | None, Diagram | None]:
    """A step's threat, if it has one, and the gold's diagram, if it has one, with that element lit."""
    gold, model, pack = material
    view = element = None
    if labels := steps.threat(number):
        threat = model.threats[number - 1]
        element = Alignment(model.inventory, gold).place(threat)
        ends = [gold.nodes[end].title for end in (element.source, element.target) if end] if element else []
        details = {"Flow": " → ".join(ends), "Severity": (threat.severity or "").capitalize()}
        details |= _pack_details(pack, number - 1) if pack else {"Mitigation": threat.mitigation}
        view = ThreatView(
            labels,
            snippet(element.title if element else threat.element),
            element is not None,
            [] if element else nearest(threat.element, [each.title for each in gold.nodes.values()], limit=2),
            snippet(threat.title, _LONGEST_DETAIL) if threat.text else "",
            snippet(threat.text or threat.title, _LONGEST_SCENARIO),
            {name: snippet(text, _LONGEST_DETAIL) for name, text in details.items() if text.strip()},
        )
    return view, highlighting(gold, element) if gold.nodes else None


def _pack_details(doc: Document, index: int) -> dict[str, str]:
    threat = doc.threats[index]
    positions, position = doc.child("adversary").rows("positions"), threat.key("attacker_position")
    action = threat.child("action")
    return {
        "Attacker": next((each.text("actor") for each in positions if each.key("id") == position), ""),
        "Needs": threat.text("preconditions"),
        "Asset": threat.text("asset"),
        "Response": ": ".join(filter(None, [action.text("type").capitalize(), action.text("detail")])),
    }
