"""What the pages say of a gap in the spot check, after which no answer counts."""

from typing import NamedTuple

from tmgrade.server.service.spot_checks import LARGEST, SITTING, Gap
from tmgrade.server.web.wording import url

REPLACED = "A new revision has replaced this prediction, and the run does not count answers about it."
_CAUSES = {
    "revision": "a new revision has replaced the prediction that it was answered on",
    "wording": "its known flaw has been reworded since it was answered",
}


class Notice(NamedTuple):
    text: str
    address: str


def question_address(run: str, reviewer: str, n: int | None, size: int, **more: object) -> str:
    return url(f"/runs/{run}/spot-check", reviewer=reviewer, n=n, size=size, **more)


def gap_notice(gap: Gap | None, run: str, reviewer: str, size: int = SITTING, at: int = 0) -> Notice | None:
    """For someone at question `at`, or at none. The next question in turn needs no word."""
    if gap is None or gap.n > LARGEST or not (gap.cause or gap.waiting or gap.n < at):
        return None
    which = "This question" if gap.n == at else f"Question {gap.n}"
    text = f"{which} is open again: {_CAUSES[gap.cause]}." if gap.cause else f"{which} has no answer yet."
    text += " Later answers are kept, but none counts until it is answered."
    return Notice(text, question_address(run, reviewer, gap.n, max(size, gap.n)))
