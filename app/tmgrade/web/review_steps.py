"""A review as a row of steps: one for each threat, then the overall questions."""

from typing import NamedTuple

from tmgrade.document import Document
from tmgrade.errors import NotFoundError
from tmgrade.gold import Gold
from tmgrade.matching.alignment import Alignment
from tmgrade.review.model import ThreatLabels
from tmgrade.service.reviewing import Task
from tmgrade.text.phrasing import plural, snippet
from tmgrade.web.diagrams import Diagram, highlighting
from tmgrade.web.wording import url

_MOST_LINKED = 60
_LONGEST_SCENARIO = 4_000
_LONGEST_DETAIL = 1_000


class Steps:
    """Steps count from 1, and `last` is the overall questions."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.prediction_id = task.subject.prediction_id or ""
        self.last = len(task.subject.threats) + 1
        still_open = [number for number in range(1, self.last + 1) if not self.is_done(number)]
        self.done = self.last - len(still_open)
        self.first_open = min(still_open, default=None)

    def number(self, step: str) -> int:
        if step != "overall" and int(step) >= self.last:
            raise NotFoundError(f"The prediction has {plural(self.last - 1, 'threat')}.")
        return self.last if step == "overall" else int(step)

    def address(self, number: int) -> str:
        step = "overall" if number == self.last else number
        return url(f"/review/predictions/{self.prediction_id}/{step}", reviewer=self.task.review.reviewer_id)

    def threat(self, number: int) -> ThreatLabels | None:
        return None if number == self.last else self.task.subject.threats[number - 1]

    def is_done(self, number: int) -> bool:
        review, threat = self.task.review, self.threat(number)
        return threat.id in review.ratings and threat.id in review.labels if threat else bool(review.overall)

    def near(self, number: int) -> list[int]:
        """The steps to link to from this one."""
        start = max(1, min(number - _MOST_LINKED // 2, self.last - _MOST_LINKED))
        return [*range(start, min(start + _MOST_LINKED, self.last)), self.last]


class ThreatView(NamedTuple):
    labels: ThreatLabels
    element: str
    is_drawn: bool
    scenario: str
    details: dict[str, str]


def threat_view(gold: Gold, doc: Document, steps: Steps, number: int) -> tuple[ThreatView | None, Diagram]:
    """What a step shows: its threat, if it has one, and the diagram with that threat's element lit."""
    if (labels := steps.threat(number)) is None:
        return None, highlighting(gold, None)
    threat = doc.threats[number - 1]
    element = Alignment(doc.inventory, gold).resolve(threat.referent)
    entries = (entry for entries in doc.inventory.entries.values() for entry in entries)
    own_name = next((each.name for each in entries if each.id_key and each.id_key == threat.referent), "")
    positions = doc.child("adversary").rows("positions")
    position = threat.key("attacker_position")
    action = threat.child("action")
    ends = [gold.nodes[end].title for end in (element.source, element.target) if end] if element else []
    details = {
        "Flow": " → ".join(ends),
        "Attacker": next((each.text("actor") for each in positions if each.key("id") == position), ""),
        "Needs": threat.text("preconditions"),
        "Asset": threat.text("asset"),
        "Response": ": ".join(filter(None, [action.text("type").capitalize(), action.text("detail")])),
    }
    view = ThreatView(
        labels,
        snippet(element.title if element else own_name or threat.text("diagram_referent")),
        element is not None,
        snippet(threat.text("scenario"), _LONGEST_SCENARIO),
        {name: snippet(text, _LONGEST_DETAIL) for name, text in details.items() if text.strip()},
    )
    return view, highlighting(gold, element)
