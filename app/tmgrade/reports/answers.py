"""What the service says about reviewers' answers."""

from datetime import datetime

from pydantic import Field

from tmgrade.reports.base import Model
from tmgrade.reports.review import ClosureGap
from tmgrade.review.model import Answer, LabelAnswer, OverallAnswer, ThreatAnswer
from tmgrade.vocabulary import Format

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
