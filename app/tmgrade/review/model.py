"""Reviewers' answers, and the predictions that they are about."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.core.vocabulary import CIA, STRIDE
from tmgrade.formats.dialects.pack import Document
from tmgrade.reports.answers import Answer, LabelAnswer, OverallAnswer, ThreatAnswer

LONGEST_REVIEWER_ID = 100


class ThreatLabels(NamedTuple):
    """A threat under the id that reviewers use for it, with the model's letters."""

    id: str
    stride: str
    cia: str


def threat_labels(doc: Document) -> list[ThreatLabels]:
    return [
        ThreatLabels(name, threat.letters("stride", STRIDE), threat.letters("cia", CIA))
        for name, threat in zip(doc.threat_ids, doc.threats, strict=True)
    ]


@lru_cache(maxsize=1024)  # asked for each answer, of a few reviewers
def reviewer_key(reviewer_id: str) -> str:
    """The form in which reviewer ids compare, so that one person cannot count as two."""
    visible = "".join(char for char in reviewer_id if unicodedata.category(char) != "Cf")
    # A spreadsheet may add an apostrophe, to mark a cell as text.
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split()).lstrip("' ")


def alike_reviewers(reviewer_ids: Iterable[str], among: Iterable[str] | None = None) -> list[str]:
    """A warning for each set of ids that differ only in punctuation, spaces or accents.

    With `among`, only for the sets that hold one of those ids.
    """
    alike: dict[str, dict[str, str]] = defaultdict(dict)
    for name in sorted(set(reviewer_ids)):
        alike[_skeleton(name)].setdefault(reviewer_key(name), name)
    wanted = alike.keys() if among is None else set(map(_skeleton, among))
    return [
        f"The reviewer ids {listing([quote(name) for name in names.values()])} are alike, and count as "
        "different people. If they are one person, closure and agreement mean nothing."
        for skeleton, names in alike.items()
        if len(names) > 1 and skeleton in wanted
    ]


def _skeleton(reviewer_id: str) -> str:
    # Only the accents of Latin, Greek and Cyrillic: in other scripts a mark may be a vowel.
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", reviewer_key(reviewer_id)))
    return normalise(plain).replace("-", "")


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

    def answer_to(self, question: Answer) -> Answer | None:
        """The standing answer that this one would replace."""
        if isinstance(question, OverallAnswer):
            return self.overall
        return (self.ratings if isinstance(question, ThreatAnswer) else self.labels).get(question.threat_id)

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

    def by(self, reviewer_id: str) -> Review:
        return self.reviews.get(reviewer_key(reviewer_id)) or Review(reviewer_id)

    @property
    def complete_reviews(self) -> int:
        return sum(not review.outstanding(self.subject) for review in self.reviews.values())
