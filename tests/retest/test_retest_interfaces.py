import json

import pytest

from support import ROOT

EXPORT, TRUTH = ROOT / "eval/retest/export.json", ROOT / "eval/retest/ground-truth.json"


@pytest.fixture
def body():
    return {"export": json.loads(EXPORT.read_text()), "ground_truth": json.loads(TRUTH.read_text())}


def test_the_docs_show_what_the_command_prints(command):
    done = command("retest", "score", EXPORT, TRUTH)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "PASS")
    assert done.stdout in (ROOT / "docs/retest.md").read_text()


def test_the_route_and_the_command_give_the_same_json(command, http, body):
    served = http.post("/v1/retests/score", json=body).json()
    assert (served["correct_pct"], served["total_elapsed_ms"]) == (0.8, 8830)
    assert served == json.loads(command("retest", "score", EXPORT, TRUTH, "--output", "json").stdout)


def test_the_route_refuses_with_the_place_and_a_code(http, body):
    body["ground_truth"]["findings"][2]["expected"] = "TODO"
    response = http.post("/v1/retests/score", json=body)
    assert (response.status_code, response.json()["code"]) == (422, "invalid-ground-truth")
    assert response.json()["errors"][0]["pointer"] == "/findings/2/expected"


def test_dropping_a_finding_from_the_export_fails_unless_allowed(command, body, tmp_path):
    del body["export"]["findings"][2]
    (export := tmp_path / "export.json").write_text(json.dumps(body["export"]), encoding="utf-16")
    done = command("retest", "score", export, TRUTH)
    assert done.returncode == 1
    assert done.stdout.splitlines()[-1].startswith("FAIL: The export lacks 1 finding")
    assert command("retest", "score", export, TRUTH, "--allow-unmatched").returncode == 0


def test_a_skeleton_is_refused_until_filled_in_and_is_never_overwritten(command, tmp_path):
    truth = tmp_path / "truth.json"
    assert command("retest", "skeleton", EXPORT, "--out", truth).returncode == 0
    unfilled = command("retest", "score", EXPORT, truth)
    assert unfilled.returncode == 2
    assert f"{truth}:/findings/4/expected This is still TODO" in unfilled.stderr

    truth.write_text(truth.read_text().replace("TODO", "fixed"))
    assert command("retest", "skeleton", EXPORT, "--out", truth).returncode == 2
    filled = command("retest", "score", EXPORT, truth)
    assert (filled.returncode, filled.stdout.splitlines()[-1]) == (1, "FAIL: 2 of 5 correct is under 70%.")
