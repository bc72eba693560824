"""The figures, against cases worked out on paper."""

import pytest

from tmgrade.reports.answers import LabelAnswer, OverallAnswer, ThreatAnswer
from tmgrade.review.figures import sme_figures
from tmgrade.review.model import Reviewed, Subject, ThreatLabels


def subject(*threats, count=0):
    threats = threats or [(f"T{n}", "T", "I") for n in range(count)]
    return Subject("helpdesk", "svg", [ThreatLabels(*each) for each in threats])


def ratings(who, realism, false_positives):
    return [
        ThreatAnswer(reviewer_id=who, threat_id=f"T{n}", realistic=int(rating), false_positive=mark == "y")
        for n, (rating, mark) in enumerate(zip(realism, false_positives, strict=True))
    ]


def labels(who, threat, stride, cia):
    return LabelAnswer(reviewer_id=who, threat_id=threat, stride=stride, cia=cia)


def figures(about, answers):
    return sme_figures([Reviewed(about, answers)], predictions=1)


def test_nothing_is_a_number_until_somebody_answers():
    sme = figures(subject(count=2), [])
    agreement = sme.agreement
    empty = [sme.hamming_loss.stride, sme.hamming_loss.cia, sme.false_positive_rate, *sme.likert.values()]
    for figure in (*empty, agreement.false_positive_kappa, agreement.realism_weighted_kappa):
        assert figure.value is None
        assert figure.reason


def test_hamming_loss_counts_letters_over_rows():
    about = subject(("T1", "ST", "CI"), ("T2", "D", "A"), ("T3", "E", "C"))
    answers = [
        labels("a", "T1", "SI", "CI"),  # T and I differ; no CIA letter does
        labels("a", "T2", "D", "CI"),  # none; all three
        labels("b", "T1", "", "C"),  # S and T; I
    ]
    loss = figures(about, answers).hamming_loss
    assert (loss.stride.numerator, loss.stride.denominator, loss.stride.n) == (4, 18, 3)
    assert (loss.stride.value, loss.cia.value) == pytest.approx((4 / 18, 4 / 9))


@pytest.mark.parametrize(
    ("models", "experts", "loss"), [("", "", None), ("", "S", None), ("STRIDE", "", 1), ("S", "T", 1 / 3)]
)
def test_hamming_loss_of_a_single_row(models, experts, loss):
    sme = figures(subject(("T1", models, "")), [labels("a", "T1", experts, "")])
    assert (sme.hamming_loss.stride.value, sme.hamming_loss.cia.value) == pytest.approx((loss, None))
    assert sme.hamming_loss.cia.reason == "The model gave no CIA letters."


def test_an_answer_with_no_letters_does_not_dilute_the_hamming_loss_of_others():
    bare = Reviewed(subject(("T1", "", "")), [labels("a", "T1", "", "")])
    partly = Reviewed(
        subject(("T1", "S", ""), ("T2", "", "")), [labels("a", "T1", "S", ""), labels("a", "T2", "D", "")]
    )
    assert sme_figures([bare, partly], predictions=2).hamming_loss.stride.value == pytest.approx(1 / 12)


def test_rows_are_pooled_over_predictions_not_averaged_by_prediction():
    small = Reviewed(subject(count=1), [labels("a", "T0", "T", "CA"), *ratings("a", "1", "y")])
    large = Reviewed(subject(count=3), [*(labels("a", f"T{n}", "T", "I") for n in range(3))])
    assert sme_figures([small, large], predictions=2).hamming_loss.cia.value == pytest.approx(3 / 12)


def test_cross_tab_rate_and_likert():
    overall = [
        OverallAnswer(
            reviewer_id=who, clear_scenarios=n, enhances_experience=5, would_threat_model_again=again
        )
        for who, n, again in (("a", 2, "yes"), ("b", 5, "yes_but_not_recommend"))
    ]
    sme = figures(subject(count=3), [*ratings("a", "145", "ynn"), *ratings("b", "14", "yy"), *overall])
    assert (sme.false_positive_rate.value, sme.false_positive_rate.denominator) == (0.6, 5)
    table = {n: (row["yes"], row["no"]) for n, row in sme.realism_by_false_positive.items()}
    assert table == {"1": (2, 0), "2": (0, 0), "3": (0, 0), "4": (1, 1), "5": (0, 1)}
    assert sme.likert["realistic"].distribution == {"1": 2, "2": 0, "3": 0, "4": 2, "5": 1}
    medians = {name: item.value for name, item in sme.likert.items()}
    assert medians == {"clear_scenarios": 3.5, "enhances_experience": 5, "realistic": 4}
    assert sme.would_threat_model_again == {"yes": 1, "no": 0, "yes_but_not_recommend": 1}


def test_kappa():
    # False positives: they agree on 3 of 4; by chance on 2/4 * 1/4 + 2/4 * 3/4 = 1/2. So 1/4 over 1/2.
    # Realism: the mean squared gap is (1 + 0 + 9 + 0) / 4 = 2.5. Over all 16 pairings it is
    # 55/4 + 37/4 - 2 * 13/4 * 11/4 = 5.125. Nobody says 3 or 4, yet 2 and 5 are three apart.
    answers = [*ratings("a", "1255", "yynn"), *ratings("b", "2225", "ynnn")]
    agreement = figures(subject(count=4), answers).agreement
    assert agreement.false_positive_kappa.value == pytest.approx(0.5)
    assert agreement.realism_weighted_kappa.value == pytest.approx(1 - 2.5 / 5.125)


def test_kappa_of_three_reviewers_weights_each_pair_by_what_it_shares():
    # a and b agree on four threats (1). c is the opposite of each on two (-1, twice).
    answers = [*ratings("a", "3333", "ynyn"), *ratings("b", "3333", "ynyn"), *ratings("c", "33", "ny")]
    kappa = figures(subject(count=4), answers).agreement.false_positive_kappa
    assert (kappa.value, kappa.n) == (pytest.approx((4 - 2 - 2) / 8), 8)


def test_kappa_is_undefined_when_every_answer_is_the_same():
    agreement = figures(subject(count=2), [*ratings("a", "44", "nn"), *ratings("b", "55", "nn")]).agreement
    assert agreement.false_positive_kappa.value is None
    assert "undefined" in agreement.false_positive_kappa.reason
    assert agreement.realism_weighted_kappa.value == 0


def test_a_later_answer_replaces_the_same_reviewers_earlier_one():
    sme = figures(subject(count=1), [*ratings("Ann", "1", "y"), *ratings(" ANN\u200b", "5", "n")])
    assert (sme.reviewers, sme.false_positive_rate.value, sme.likert["realistic"].n) == (["Ann"], 0, 1)
    assert sme.agreement.false_positive_kappa.value is None
