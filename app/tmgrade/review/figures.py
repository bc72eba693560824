"""The figures of expert review. scikit-learn is slow to import, so it loads on first use."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean, median

from tmgrade.core.vocabulary import CIA, STRIDE
from tmgrade.reports.answers import AGAIN, ThreatAnswer
from tmgrade.reports.review import Agreement, HammingLoss, Likert, ReviewFigure, Share, Sme
from tmgrade.review.model import Reviewed, alike_reviewers

_SCALE = range(1, 6)
_UNANSWERED = "No reviewer has answered this yet."

RatedByBoth = list[tuple[ThreatAnswer, ThreatAnswer]]


def sme_figures(reviewed: Sequence[Reviewed], predictions: int) -> Sme:
    """Figures over every standing answer, complete review or not, about some of `predictions`."""
    reviews = [review for each in reviewed for review in each.reviews.values()]
    overall = [review.overall for review in reviews if review.overall]
    ratings = [rating for review in reviews for rating in review.ratings.values()]
    table = Counter((rating.realistic, rating.false_positive) for rating in ratings)
    again = Counter(answer.would_threat_model_again for answer in overall)
    names = {key: review.reviewer_id for each in reviewed for key, review in each.reviews.items()}
    pairs = _rated_by_both(reviewed)
    return Sme(
        predictions=predictions,
        predictions_reviewed=sum(each.complete_reviews > 0 for each in reviewed),
        reviewers=[names[key] for key in sorted(names)],
        hamming_loss=HammingLoss(
            stride=_hamming_loss(reviewed, "stride", STRIDE),
            cia=_hamming_loss(reviewed, "cia", CIA),
        ),
        false_positive_rate=_rate([rating.false_positive for rating in ratings]),
        realism_by_false_positive={str(n): {"yes": table[n, True], "no": table[n, False]} for n in _SCALE},
        likert={
            "clear_scenarios": _likert([answer.clear_scenarios for answer in overall]),
            "enhances_experience": _likert([answer.enhances_experience for answer in overall]),
            "realistic": _likert([rating.realistic for rating in ratings]),
        },
        would_threat_model_again={choice: again[choice] for choice in AGAIN},
        agreement=Agreement(
            false_positive_kappa=_kappa(pairs, "false_positive", [False, True], weights=None),
            realism_weighted_kappa=_kappa(pairs, "realistic", list(_SCALE), weights="quadratic"),
        ),
        warnings=alike_reviewers(names.values()),
    )


def _hamming_loss(reviewed: Sequence[Reviewed], kind: str, alphabet: str) -> Share:
    """The share of STRIDE or CIA letters that reviewers changed.

    It leaves out predictions that give no letter of this kind, since they made no such claim.
    """
    checked = [each for each in reviewed if any(review.labels for review in each.reviews.values())]
    rows = [
        (getattr(threat, kind), getattr(review.labels[threat.id], kind))
        for each in checked
        if any(getattr(threat, kind) for threat in each.subject.threats)
        for review in each.reviews.values()
        for threat in each.subject.threats
        if threat.id in review.labels
    ]
    if not rows:
        reason = (
            f"The model gave no {kind.upper()} letters." if checked else "No reviewer has given labels yet."
        )
        return Share(value=None, reason=reason)
    from sklearn.metrics import hamming_loss

    model, expert = ([[letter in row[side] for letter in alphabet] for row in rows] for side in (0, 1))
    loss, cells = float(hamming_loss(expert, model)), len(rows) * len(alphabet)
    return Share(value=loss, n=len(rows), numerator=round(loss * cells), denominator=cells)


def _rate(marks: list[bool]) -> Share:
    if not marks:
        return Share(value=None, reason=_UNANSWERED)
    return Share(value=fmean(marks), n=len(marks), numerator=sum(marks), denominator=len(marks))


def _likert(answers: list[int]) -> Likert:
    distribution = {str(n): answers.count(n) for n in _SCALE}
    if not answers:
        return Likert(value=None, reason=_UNANSWERED, distribution=distribution)
    return Likert(value=median(answers), n=len(answers), distribution=distribution)


def _rated_by_both(reviewed: Sequence[Reviewed]) -> list[RatedByBoth]:
    """For each pair of reviewers, their two ratings of every threat that both rated."""
    pairs: dict[tuple[str, str], RatedByBoth] = defaultdict(list)
    for each in reviewed:
        for first, second in combinations(sorted(each.reviews), 2):
            ours, theirs = each.reviews[first].ratings, each.reviews[second].ratings
            pairs[first, second] += [(ours[threat], theirs[threat]) for threat in ours if threat in theirs]
    return [rated for rated in pairs.values() if rated]


def _kappa(
    pairs: list[RatedByBoth], question: str, labels: Sequence[int], weights: str | None
) -> ReviewFigure:
    """Cohen's kappa of each pair of reviewers, averaged by how many threats the pair shares."""
    if not pairs:
        return ReviewFigure(value=None, reason="No threat has been rated by two reviewers yet.")
    from sklearn.metrics import cohen_kappa_score

    kappas, shared = [], []
    for rated in pairs:
        first, second = ([getattr(both[side], question) for both in rated] for side in (0, 1))
        if len({*first, *second}) > 1:  # with one answer throughout, kappa is 0 / 0
            kappas.append(float(cohen_kappa_score(first, second, labels=labels, weights=weights)))
            shared.append(len(rated))
    if not kappas:
        reason = "The reviewers gave one and the same answer throughout, so kappa is undefined."
        return ReviewFigure(value=None, reason=reason, n=sum(map(len, pairs)))
    return ReviewFigure(value=fmean(kappas, shared), n=sum(shared))
