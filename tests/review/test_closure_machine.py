"""Closure is true exactly when it should be, whatever is posted and reviewed in whatever order.

The oracle keeps plain sets of who answered what, and uses none of the product's review code.
"""

import json
from collections import Counter
from dataclasses import dataclass, field
from itertools import count, product

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from review_support import as_csv
from support import prediction
from tmgrade.core.errors import TmgradeError
from tmgrade.reports.resources import RegradeSpec, RunSpec
from tmgrade.review.answers import ReviewInput
from tmgrade.review.uploads import SentFile
from tmgrade.server.service import predictions, regrades, reviews, run_reports, runs, sheets, submissions
from tmgrade.server.service.access import LOCAL
from tmgrade.server.service.submissions import Submission

NO_THREATS_EXPECTED = "brochure"
# Systems, formats and trials, and how many slots are filled at the start.
PLANS = [
    (["helpdesk"], ["svg"], 1, 0),
    (["helpdesk"], ["svg"], 1, 1),
    (["helpdesk"], ["svg", "image"], 1, 1),
    (["ledger"], ["svg"], 2, 2),
    (["helpdesk", "brochure"], ["svg"], 1, 2),
]
PEOPLE = {"Ann": "ann", "bo": "bo", " ANN ": "ann", "Cy": "cy", "BO": "bo"}
PICK = st.integers(0, 11)
SEEDS = st.randoms(use_true_random=True)


@dataclass
class Revision:
    id: str
    slot: tuple
    data: bytes
    threats: list | None  # None when unreadable
    answers: dict = field(default_factory=dict)  # by (person, sheet, threat)
    uploaded: int = 0

    @property
    def questions(self):
        return [("overall", ""), *product(("threats", "labels"), self.threats or [])]

    @property
    def closed(self):
        can_close = bool(self.threats) or (self.threats == [] and self.slot[0] == NO_THREATS_EXPECTED)
        done = {
            who for who in PEOPLE.values() if all((who, *each) in self.answers for each in self.questions)
        }
        return can_close and len(done) >= 2


def document(system, format, threats, nonce):
    if threats is None:
        return f"Sorry, attempt {nonce} failed.".encode()
    threat = prediction("helpdesk")["threats"][0] | {"stride": ["T"], "cia": ["I"]}
    extra = {"threats": [threat | {"id": name} for name in threats], "closure": True, "nonce": nonce}
    return json.dumps(prediction(system, format) | extra).encode()


def some_answer(sheet, random):
    if sheet == "overall":
        return {"clear_scenarios": 3, "enhances_experience": 4, "would_threat_model_again": "no"}
    if sheet == "threats":
        return {"realistic": 2, "false_positive": random.random() < 0.5}
    return {
        "stride_add": random.sample("SRIDE", random.randrange(3)),
        "stride_remove": [],
        "cia_add": [],
        "cia_remove": [],
    }


class Machine(RuleBasedStateMachine):
    def __init__(self, service, name, plan, seen):
        super().__init__()
        self.service, self.name, self.plan, self.seen = service, name, plan, seen
        self.revisions, self.was_closed = [], False

    @initialize(head_start=st.sampled_from([["Ann", "bo"], ["Ann"], []]), random=SEEDS)
    def declare(self, head_start, random):
        systems, formats, trials, filled = self.plan
        self.slots = list(product(systems, formats, range(1, trials + 1)))
        runs.declare(self.service, self.name, RunSpec(systems=systems, formats=formats, trials=trials))
        for n, slot in enumerate(self.slots[:filled]):
            self.post(n, [] if slot[0] == NO_THREATS_EXPECTED else ["T1", "T2"])
        for first, who in product(self.revisions[:1], head_start):
            self.put(first, who, first.questions, random)

    def submit(self, slot, data):
        return submissions.submit(
            self.service, self.name, Submission(data, *slot, record_failure=True), LOCAL
        )[0]

    @rule(pick=PICK, threats=st.sampled_from([["T1"], ["T1", "T2"], [], None]))
    def post(self, pick, threats):
        slot = self.slots[pick % len(self.slots)]
        data = document(*slot[:2], threats, len(self.revisions))
        self.revisions.append(Revision(self.submit(slot, data).id, slot, data, threats))

    @precondition(lambda self: self.revisions)
    @rule(pick=PICK, regrade=st.booleans())
    def change_nothing(self, pick, regrade):
        if regrade:
            regrades.regrade(self.service, self.name, RegradeSpec())
        else:
            earlier = self.pick(pick)
            assert self.submit(earlier.slot, earlier.data).id == earlier.id

    @precondition(lambda self: self.revisions)
    @rule(pick=PICK, people=st.lists(st.sampled_from(list(PEOPLE)), min_size=2, max_size=3), random=SEEDS)
    def review_as_json(self, pick, people, random):
        """Each answers everything, or all but one question."""
        revision = self.pick(pick)
        for who in people:
            left_out = (
                random.choice(revision.questions) if revision.threats and random.random() < 0.3 else None
            )
            self.put(revision, who, [each for each in revision.questions if each != left_out], random)
            self.reports_agree_with_the_oracle()

    @precondition(lambda self: self.revisions)
    @rule(
        pick=PICK, who=st.sampled_from(list(PEOPLE)), by_id=st.booleans(), spoiled=st.booleans(), random=SEEDS
    )
    def upload_a_sheet(self, pick, who, by_id, spoiled, random):
        revision = self.pick(pick)
        sheet = random.choice(revision.questions)[0]
        given = {each: some_answer(sheet, random) for each in revision.questions if each[0] == sheet}
        about = {"reviewer_id": who, "system_id": revision.slot[0], "format": revision.slot[1]}
        about |= {"prediction_id": revision.id} if by_id else {}
        rows = [about | {"threat_id": threat} | answer for (_, threat), answer in given.items()]
        rows += [rows[0] | {"system_id": "elsewhere"}] if spoiled else []
        ambiguous = not by_id and sum(each.slot[:2] == revision.slot[:2] for each in self.revisions) > 1
        if spoiled or ambiguous:
            with pytest.raises(TmgradeError, match="elsewhere" if spoiled else "ambiguous"):
                sheets.upload(self.service, LOCAL, self.name, [SentFile(None, as_csv(rows))])
        else:
            assert sheets.upload(
                self.service, LOCAL, self.name, [SentFile(None, as_csv(rows))]
            ).accepted == len(given)
            self.remember(revision, who, given)

    def put(self, revision, who, questions, random):
        given = {each: some_answer(each[0], random) for each in questions}
        body = {"overall": given.get(("overall", "")), "threats": [], "labels": []}
        for (sheet, threat), answer in given.items():
            if threat:
                body[sheet].append({"threat_id": threat} | answer)
        reviews.answer(self.service, LOCAL, revision.id, who, ReviewInput(**body))
        self.remember(revision, who, given)

    def pick(self, number):
        return self.revisions[-1 - number % min(len(self.revisions), 3)]

    def remember(self, revision, who, given):
        revision.answers |= {(PEOPLE[who], *question): answer for question, answer in given.items()}
        revision.uploaded += len(given)

    @invariant()
    def reports_agree_with_the_oracle(self):
        current = {each.slot: each for each in self.revisions}
        systems = {slot[0]: False for slot in self.slots} | {
            each.slot[0]: True for each in current.values() if each.closed
        }
        closed = all(systems.values()) and len(current) == len(self.slots)

        report = run_reports.report(self.service, self.name).value
        assert (report.closure, not report.closure_missing) == (closed, closed)
        assert {each.system_id: each.closure for each in report.systems} == systems
        for each in self.revisions[-3:]:
            assert predictions.report(self.service, each.id).value.closure == each.closed
            assert len(reviews.of_prediction(self.service, each.id).history) == each.uploaded

        standing = [answer for each in current.values() for answer in each.answers.values()]
        marks = [answer["false_positive"] for answer in standing if "false_positive" in answer]
        added = [len(answer["stride_add"]) for answer in standing if "stride_add" in answer]
        rate, loss = report.sme.false_positive_rate, report.sme.hamming_loss.stride
        assert (rate.numerator, rate.denominator) == (sum(marks), len(marks))
        assert (loss.numerator, loss.denominator) == (sum(added), 6 * len(added))

        self.seen["closed"] += closed
        self.seen["reopened"] += self.was_closed and not closed
        self.seen["only a slot missing"] += all(systems.values()) and not closed
        self.seen["one system of two"] += any(systems.values()) and not all(systems.values())
        self.was_closed = closed


def test_closure_is_true_exactly_when_two_people_have_finished(service):
    names, seen = count(), Counter()
    for plan in PLANS:
        run_state_machine_as_test(
            lambda plan=plan: Machine(service, f"run-{next(names)}", plan, seen),
            settings=settings(max_examples=5, stateful_step_count=10),
        )
    assert all(seen.values()), f"The sequences never reached some states: {seen}"
