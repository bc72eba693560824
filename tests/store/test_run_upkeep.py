"""Finding runs by metadata, noticing cached trials, and deleting a run under a regrade."""

import json

import pytest

from support import prediction
from tmgrade.core.errors import NotFoundError
from tmgrade.reports.resources import RegradeSpec, RunSpec
from tmgrade.server.service import regrades, run_reports, runs, submissions
from tmgrade.server.service.access import LOCAL


def post(service, note="", trial=1):
    data = json.dumps(prediction("ledger", "svg") | {"note": note}).encode()
    submissions.submit(service, "r", submissions.Submission(data, trial=trial), LOCAL)


def test_filters_reach_nested_keys_and_compare_numbers_as_numbers(service):
    metadata = {
        "model": {"name": "alpha", "top_p": 0.50},
        "heat": 0.0,
        "build": "7",
        "version": "1.10",
        "on": True,
    }
    runs.declare(service, "r", RunSpec(metadata=metadata))
    asked = {
        "model.name": "alpha",
        "model.top_p": "0.500",
        "heat": "0",
        "build": "7",
        "version": "1.10",
        "on": "true",
    }
    assert [each.run for each in run_reports.summaries(service, metadata=asked).items] == ["r"]
    for wrong in ({"version": "1.1"}, {"heat": "0.1"}, {"model.name": "beta"}, {"name": "alpha"}):
        assert not run_reports.summaries(service, metadata=wrong).items


def test_equal_bytes_across_trials_are_flagged_until_they_are_replaced(service):
    def flagged():
        told = [each.message for each in run_reports.report(service, "r").value.evidence.warnings]
        regraded = regrades.regrade(service, "r", RegradeSpec()).evidence.warnings
        assert [each.message for each in regraded] == told
        return " ".join(told)

    runs.declare(service, "r", RunSpec(systems=["ledger"], formats=["svg"], trials=3))
    for trial in (1, 2, 3):
        post(service, trial=trial)
    assert "for 2 slots" in flagged()
    post(service, "fresh", 1)
    assert "for 1 slot," in flagged()
    post(service, "fresher", 3)
    assert not flagged()


def test_a_run_that_is_deleted_during_its_regrade_is_not_found(service, monkeypatch):
    post(service)
    post(service, "A second revision.")
    grade = service.graders.grade

    def after_deleting(*given):
        runs.delete(service, "r")
        monkeypatch.undo()
        return grade(*given)

    monkeypatch.setattr(service.graders, "grade", after_deleting)
    with pytest.raises(NotFoundError):
        regrades.regrade(service, "r", RegradeSpec())
