"""Reviewers' answers, and the predictions that they are about."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple, get_args

from pydantic import Field

from tmgrade.document import Document
from tmgrade.reports.base import Model
from tmgrade.text.phrasing import normalise, quote, snippet
from tmgrade.vocabulary import CIA, STRIDE

Rating = Annotated[int, Field(ge=1, le=5)]
Again = Literal["yes", "no", "yes_but_not_recommend"]
AGAIN: tuple[Again, ...] = get_args(Again)
LONGEST_REVIEWER_ID = 100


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


class ThreatLabels(NamedTuple):
    """A threat under the id that reviewers use for it, with the model's letters."""

    id: str
    stride: str
    cia: str


def threat_labels(doc: Document) -> list[ThreatLabels]:
    """One for each threat. A missing or repeated id gets a number, so that no threat escapes review."""
    labels = []
    taken = {doc.keys[threat.id] for threat in doc.threats}
    seen = {""}
    for number, threat in enumerate(doc.threats, 1):
        name, key = threat.id.strip(), doc.keys[threat.id]
        if key in seen or snippet(name) != name or not name.isprintable():
            name = f"threat-{number}"
            while normalise(name) in taken:
                name += "x"
        seen.add(key)
        labels.append(ThreatLabels(name, threat.letters("stride", STRIDE), threat.letters("cia", CIA)))
    return labels


def reviewer_key(reviewer_id: str) -> str:
    """The form in which reviewer ids compare, so that one person cannot count as two."""
    visible = "".join(char for char in reviewer_id if unicodedata.category(char) != "Cf")
    # A spreadsheet may add an apostrophe, to mark a cell as text.
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split()).lstrip("' ")


def reviewer_fault(reviewer_id: str) -> str | None:
    """Why this cannot be a reviewer's id, if it cannot."""
    if len(reviewer_id) > LONGEST_REVIEWER_ID:
        return f"A reviewer_id has at most {LONGEST_REVIEWER_ID} characters."
    if not (key := reviewer_key(reviewer_id)):
        return "No reviewer is named. Give a reviewer_id, in the file or with it."
    if key.startswith("#"):
        return "A reviewer_id cannot start with #, which marks a comment in a sheet."
    if not (key.isprintable() and any(map(str.isalnum, key))):
        return f"A reviewer_id has a letter or digit and no control character, unlike {quote(reviewer_id)}."
    return None


@dataclass(frozen=True)
class Subject:
    """One revision of a prediction, as far as review is concerned."""

    system_id: str | None
    format: str | None
    threats: list[ThreatLabels]
    readable: bool = True
    zero_threats_expected: bool = False
    prediction_id: str | None = None
    trial: int = 1

    @property
    def reviewable(self) -> bool:
        return self.readable and (bool(self.threats) or self.zero_threats_expected)


@dataclass
class Review:
    """One reviewer's standing answers about one prediction."""

    reviewer_id: str
    overall: OverallAnswer | None = None
    ratings: dict[str, ThreatAnswer] = field(default_factory=dict)
    labels: dict[str, LabelAnswer] = field(default_factory=dict)

    def outstanding(self, subject: Subject) -> int:
        """How many answers it still lacks. Zero means complete."""
        per_threat = sum(
            (each.id not in self.ratings) + (each.id not in self.labels) for each in subject.threats
        )
        return per_threat + (self.overall is None)


class Reviewed:
    """A prediction with its reviews, by reviewer key. A later answer replaces an earlier one."""

    def __init__(self, subject: Subject, answers: Iterable[Answer] = ()) -> None:
        self.subject = subject
        self.reviews: dict[str, Review] = {}
        for answer in answers:
            review = self.reviews.setdefault(reviewer_key(answer.reviewer_id), Review(answer.reviewer_id))
            if isinstance(answer, OverallAnswer):
                review.overall = answer
            elif isinstance(answer, ThreatAnswer):
                review.ratings[answer.threat_id] = answer
            else:
                review.labels[answer.threat_id] = answer

    @property
    def complete_reviews(self) -> int:
        return sum(not review.outstanding(self.subject) for review in self.reviews.values())
