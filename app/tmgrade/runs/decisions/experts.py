"""The experts' figures, by the names that gates give them."""

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from tmgrade.reports.review import ReviewFigure, Sme


class ExpertMeasure(NamedTuple):
    title: str
    read: Callable[[Sme], ReviewFigure]
    higher_is_better: bool = True
    scale: tuple[int, int] = (0, 1)


def _median(question: str) -> ExpertMeasure:
    return ExpertMeasure(f"median {question}", lambda sme: sme.likert[question], scale=(1, 5))


def _would_again(sme: Sme) -> ReviewFigure:
    """The share of answers that are either kind of yes."""
    answers = sme.would_threat_model_again
    if not (n := sum(answers.values())):
        return ReviewFigure(value=None, reason="No reviewer has answered this yet.")
    return ReviewFigure(value=(n - answers["no"]) / n, n=n)


EXPERT_MEASURES = {
    "hamming_loss_stride": ExpertMeasure("STRIDE Hamming loss", attrgetter("hamming_loss.stride"), False),
    "hamming_loss_cia": ExpertMeasure("CIA Hamming loss", attrgetter("hamming_loss.cia"), False),
    "false_positive_rate": ExpertMeasure("false-positive rate", attrgetter("false_positive_rate"), False),
    **{question: _median(question) for question in ("clear_scenarios", "enhances_experience", "realistic")},
    "would_threat_model_again": ExpertMeasure("would do it again", _would_again),
}
