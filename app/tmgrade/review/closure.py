"""What stands between a prediction, system or run and closure. Closed means that nothing does."""

from collections.abc import Iterator, Mapping, Sequence

from tmgrade.core.text.phrasing import listing, plural
from tmgrade.core.vocabulary import Format
from tmgrade.reports.review import ClosureGap, GapCode
from tmgrade.review.model import Review, Reviewed, Subject

REVIEWERS_NEEDED = 2
_TWO_NEEDED = "Two reviewers must each complete a review of the same prediction."


def prediction_gaps(reviewed: Reviewed) -> list[ClosureGap]:
    subject, reviews = reviewed.subject, reviewed.reviews
    if not subject.reviewable:
        why = "has no threats" if subject.readable else "could not be read"
        return [_gap("nothing-to-review", subject, f"The prediction {why}, so no review can close it.")]
    if reviewed.complete_reviews >= REVIEWERS_NEEDED:
        return []
    gaps = [gap for key in sorted(reviews) for gap in _unanswered(reviews[key], subject)]
    if len(reviews) < REVIEWERS_NEEDED:
        gaps.append(
            _gap("reviewers-missing", subject, _too_few([each.reviewer_id for each in reviews.values()]))
        )
    done = [reviews[key].reviewer_id for key in sorted(reviews) if not reviews[key].outstanding(subject)]
    return [gap.model_copy(update={"completed_by": done}) for gap in gaps] if done else gaps


def system_gaps(
    system_id: str, reviewed: Sequence[Reviewed], reviewable: int, replaced: Sequence[Reviewed] = ()
) -> list[ClosureGap]:
    """The gaps of whichever current prediction is nearest to closing, of `reviewable` that could.

    `replaced` holds the earlier revisions that have answers.
    """
    if started := [each for each in reviewed if each.subject.reviewable]:
        return prediction_gaps(min(started, key=_distance))
    if reviewable:
        return [_not_begun(system_id, replaced)]
    message = "There is no prediction with threats to review."
    return [ClosureGap(code="nothing-to-review", system_id=system_id, message=message)]


def slot_gaps(system_id: str, received: Mapping[Format, int], trials: int) -> list[ClosureGap]:
    """A system's missing slots, from how many of each format were received."""
    missing = [
        part if trials == 1 else f"{part} ({plural(trials - count, 'trial')})"
        for part, count in received.items()
        if count < trials
    ]
    message = f"No prediction has arrived for {listing(missing)}."
    return [ClosureGap(code="slots-missing", system_id=system_id, message=message)] if missing else []


def answers_lacking(reviewed: Reviewed) -> int:
    """The fewest further answers that would close a prediction."""
    subject = reviewed.subject
    outstanding = [review.outstanding(subject) for review in reviewed.reviews.values()]
    outstanding += [Review("").outstanding(subject)] * REVIEWERS_NEEDED
    return sum(sorted(outstanding)[:REVIEWERS_NEEDED])


def _distance(reviewed: Reviewed) -> tuple[int, int, str]:
    return answers_lacking(reviewed), reviewed.subject.trial, reviewed.subject.format or ""


def _too_few(reviewers: list[str]) -> str:
    if reviewers:
        return f"A second reviewer is needed for the prediction that {reviewers[0]} reviews."
    return f"Nobody has reviewed it yet. {_TWO_NEEDED}"


def _not_begun(system_id: str, replaced: Sequence[Reviewed]) -> ClosureGap:
    names = sorted({key: it.reviewer_id for each in replaced for key, it in each.reviews.items()}.values())
    message = (
        f"A new revision has replaced what {listing(names)} reviewed. {_TWO_NEEDED}"
        if names
        else _too_few([])
    )
    return ClosureGap(
        code="reviewers-missing", system_id=system_id, message=message, replaced_reviewers=names
    )


def _unanswered(review: Review, subject: Subject) -> Iterator[ClosureGap]:
    who = review.reviewer_id
    if unrated := [threat.id for threat in subject.threats if threat.id not in review.ratings]:
        yield _gap("threats-unrated", subject, f"{who} has not rated {listing(unrated)}.", who, unrated)
    if unchecked := [threat.id for threat in subject.threats if threat.id not in review.labels]:
        message = f"{who} has not checked the labels of {listing(unchecked)}."
        yield _gap("labels-missing", subject, message, who, unchecked)
    if review.overall is None:
        yield _gap("overall-missing", subject, f"{who} has not answered the overall questions.", who)


def _gap(
    code: GapCode,
    subject: Subject,
    message: str,
    reviewer_id: str | None = None,
    threat_ids: Sequence[str] = (),
) -> ClosureGap:
    return ClosureGap(
        code=code,
        system_id=subject.system_id,
        prediction_id=subject.prediction_id,
        format=subject.format,
        reviewer_id=reviewer_id,
        threat_ids=list(threat_ids),
        message=message,
    )
