"""A review as a row of steps: one for each threat, then the overall questions."""

from tmgrade.core.errors import NotFoundError
from tmgrade.core.text.phrasing import plural
from tmgrade.review.model import ThreatLabels
from tmgrade.server.service.reviewing import Task
from tmgrade.server.web.drafts import draft_key
from tmgrade.server.web.wording import url

_MOST_LINKED = 60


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

    def draft_key(self, number: int) -> str:
        """What a browser keeps this step's unsaved input under."""
        return draft_key(self.prediction_id, number, self.task.review.reviewer_id)

    def after(self, number: int) -> str:
        """Where saving this step leads: on, then back to what was skipped, then to the reviewer's list."""
        if following := number + 1 if number < self.last else self.first_open:
            return self.address(following)
        return url(f"/review/runs/{self.task.run}", reviewer=self.task.review.reviewer_id)

    def threat(self, number: int) -> ThreatLabels | None:
        return None if number == self.last else self.task.subject.threats[number - 1]

    def is_done(self, number: int) -> bool:
        review, threat = self.task.review, self.threat(number)
        return threat.id in review.ratings and threat.id in review.labels if threat else bool(review.overall)

    def near(self, number: int) -> list[int]:
        """The steps to link to from this one."""
        start = max(1, min(number - _MOST_LINKED // 2, self.last - _MOST_LINKED))
        return [*range(start, min(start + _MOST_LINKED, self.last)), self.last]
