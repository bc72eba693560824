"""The human side of a report: what experts said, and what closure still lacks."""

from typing import Literal

from pydantic import Field

from tmgrade.reports.base import Figure, Model

GapCode = Literal[
    "slots-missing",
    "nothing-to-review",
    "reviewers-missing",
    "overall-missing",
    "threats-unrated",
    "labels-missing",
]


class ClosureGap(Model):
    code: GapCode
    system_id: str | None
    prediction_id: str | None = None
    format: str | None = None
    reviewer_id: str | None = None
    threat_ids: list[str] = Field(default_factory=list)
    message: str
    completed_by: list[str] = Field(
        default_factory=list, description="The reviewers whose review of this prediction is complete."
    )
    replaced_reviewers: list[str] = Field(
        default_factory=list,
        description="Where nobody has begun: those who reviewed a revision that is replaced.",
    )


class ReviewFigure(Figure):
    n: int = Field(default=0, description="The answers, or pairs of answers, behind the value.")


class Share(ReviewFigure):
    numerator: int = 0
    denominator: int = 0


class Likert(ReviewFigure):
    """Ratings from 1 to 5. `value` is the median."""

    distribution: dict[str, int]


class HammingLoss(Model):
    stride: Share
    cia: Share


class Agreement(Model):
    false_positive_kappa: ReviewFigure
    realism_weighted_kappa: ReviewFigure


class Sme(Model):
    """Figures from expert review. Never mixed with the automated ones."""

    predictions: int
    predictions_reviewed: int = Field(description="Those with at least one complete review.")
    reviewers: list[str]
    hamming_loss: HammingLoss
    false_positive_rate: Share
    realism_by_false_positive: dict[str, dict[str, int]] = Field(
        description="Ratings by realism (1 to 5), then by false positive (`yes`, `no`)."
    )
    likert: dict[str, Likert]
    would_threat_model_again: dict[str, int]
    agreement: Agreement
    warnings: list[str] = Field(default_factory=list, description="Reviewer ids that may be one person.")
