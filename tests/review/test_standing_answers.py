"""A later answer replaces an earlier one, which then costs nothing to keep."""

import json

import pytest
from pydantic import TypeAdapter
from sqlalchemy import update

from support import prediction
from tmgrade.review.answers import ReviewInput
from tmgrade.server.service import predictions, reviewing, reviews, run_reports, submissions
from tmgrade.server.service.access import LOCAL
from tmgrade.server.service.submissions import Submission
from tmgrade.server.store.tables import answers


@pytest.fixture
def stored(service, run):
    sent = Submission(json.dumps(prediction()).encode(), "helpdesk", "mermaid")
    return submissions.submit(service, run, sent, LOCAL)[0].id


@pytest.fixture
def rate(service, stored):
    def answer(realistic, reviewer="ann", threat="T1", seen=None):
        rating = {"threat_id": threat, "realistic": realistic, "false_positive": False}
        given = ReviewInput(threats=[rating], labels=[{"threat_id": threat}])
        reviews.answer(service, LOCAL, stored, reviewer, given, seen)

    return answer


@pytest.fixture
def cost(service, run, stored, rate, monkeypatch):
    """How many stored answers are parsed for a save, the reports and a reviewer's list."""
    real, parsed = TypeAdapter.validate_json, []

    def parse(adapter, body, **options):
        parsed.append(body)
        return real(adapter, body, **options)

    monkeypatch.setattr(TypeAdapter, "validate_json", parse)

    def count():
        parsed.clear()
        rate(4)
        run_reports.report(service, run)
        predictions.report(service, stored)
        reviewing.worklist(service, LOCAL, run, "ann")
        return len(parsed)

    return count


def standing(service, stored):
    found = reviews.of_prediction(service, stored)
    return [[each.realistic for each in review.threats] for review in found.reviews], len(found.history)


def test_cost_follows_standing_answers_and_history_stays_whole(service, stored, rate, cost):
    rate(1)
    rate(2, threat="T2")
    rate(5, reviewer="bo")
    first = cost()
    for _ in range(5):
        rate(3, reviewer="ANN")
    assert cost() == first > 0
    assert standing(service, stored) == ([[4, 2], [5]], 20)


def test_history_from_an_earlier_release_reads_the_same_and_is_marked_by_the_next_answer(
    service, stored, rate, cost
):
    for realistic in (1, 2, 3):
        rate(realistic, reviewer="bo")
    rate(1)
    marked, before = cost(), standing(service, stored)
    with service.db.write() as conn:
        conn.execute(update(answers).values(is_replaced=False))
    assert standing(service, stored) == before
    assert cost() > marked
    assert cost() == marked


def test_an_answer_that_arrives_between_a_pages_check_and_its_save_is_kept(service, stored, rate):
    seen = reviewing.task(service, LOCAL, stored, "ann").review
    rate(5)
    with pytest.raises(reviews.AnsweredElsewhereError):
        rate(1, seen=seen)
    rate(2, threat="T2", seen=seen)
    assert standing(service, stored) == ([[5, 2]], 4)
