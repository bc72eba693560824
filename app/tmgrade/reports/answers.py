"""Reviewers' answers, and what the service says about them."""

from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import Field

from tmgrade.core.vocabulary import Format
from tmgrade.reports.base import Model
from tmgrade.reports.review import ClosureGap

Rating = Annotated[int, Field(ge=1, le=5)]
Again = Literal["yes", "no", "yes_but_not_recommend"]
AGAIN: tuple[Again, ...] = get_args(Again)


class OverallAnswer(Model):
    sheet: Literal["overall"] = "overall"
    reviewer_id: str
    clear_scenarios: Rating
    enhances_experience: Rating
    would_threat_model_again: Again
    notes: str = ""


class ThreatAnswer(Model):
    sheet: Literal["threats"] = "threats"
    reviewer_id: str
    threat_id: str
    realistic: Rating
    false_positive: bool
    notes: str = ""


class LabelAnswer(Model):
    """The letters that the reviewer holds to be right, in full and in the alphabet's order."""

    sheet: Literal["labels"] = "labels"
    reviewer_id: str
    threat_id: str
    stride: str
    cia: str
    notes: str = ""


Answer = Annotated[OverallAnswer | ThreatAnswer | LabelAnswer, Field(discriminator="sheet")]

_CURRENT = "False once its slot has a newer revision. The run then leaves its reviews uncounted."


class AnsweredPrediction(Model):
    id: str
    system_id: str
    format: Format
    trial: int
    current: bool = Field(description=_CURRENT)
    answers: int


class ReviewReceipt(Model):
    run: str
    accepted: int = Field(description="The answers that were stored.")
    skipped: int = Field(description="The rows that nobody had touched.")
    predictions: list[AnsweredPrediction]
    warnings: list[str]


class StandingReview(Model):
    """One reviewer's latest answer to each question."""

    reviewer_id: str
    complete: bool
    overall: OverallAnswer | None
    threats: list[ThreatAnswer]
    labels: list[LabelAnswer]


class PastAnswer(Model):
    answer: Answer
    uploaded_by: str = Field(description="The token's name, or `local` on an open service.")
    created_at: datetime


class PredictionReviews(Model):
    prediction_id: str
    current: bool = Field(description=_CURRENT)
    closure: bool
    closure_missing: list[ClosureGap]
    reviews: list[StandingReview]
    history: list[PastAnswer] = Field(description="Every answer ever given, oldest first.")
