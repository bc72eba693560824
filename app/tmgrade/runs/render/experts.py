"""The experts' figures as rows of text."""

from tmgrade.core.text.numbers import number
from tmgrade.core.text.phrasing import listing, plural
from tmgrade.reports.review import ReviewFigure, Sme
from tmgrade.runs.decisions.experts import EXPERT_MEASURES


def expert_figures(sme: Sme) -> dict[str, ReviewFigure]:
    """The experts' figures by title: what they made of the predictions, then how well they agree."""
    return {
        **{each.title: each.read(sme) for each in EXPERT_MEASURES.values()},
        "kappa, false positives": sme.agreement.false_positive_kappa,
        "weighted kappa, realism": sme.agreement.realism_weighted_kappa,
    }


def expert_rows(sme: Sme) -> list[tuple[str, str, str]]:
    return [(title, number(each.value), str(each.n)) for title, each in expert_figures(sme).items()]


def rating_rows(sme: Sme) -> list[list[str]]:
    """How many answers gave each of 1 to 5."""
    counts = {question: list(each.distribution.values()) for question, each in sme.likert.items()}
    for mark, title in {"yes": "realistic, false positives", "no": "realistic, other threats"}.items():
        counts[title] = [each[mark] for each in sme.realism_by_false_positive.values()]
    return [[title, *map(str, row)] for title, row in counts.items()]


def reviewer_lines(sme: Sme) -> list[str]:
    again = ", ".join(f"{n} {answer.replace('_', ' ')}" for answer, n in sme.would_threat_model_again.items())
    return [
        f"{plural(len(sme.reviewers), 'reviewer')}: {listing(sme.reviewers)}.",
        f"Reviewed in full: {sme.predictions_reviewed:,} of {plural(sme.predictions, 'prediction')}.",
        f"Would do it again: {again}.",
        *sme.warnings,
    ]
