"""The real Inspect AI and promptfoo, with a mock model."""

import json
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from known_support import FINDS_ONE
from servers import environment
from tmgrade.core.errors import TmgradeError
from tmgrade.integrations.promptfoo import get_assert

pytestmark = pytest.mark.slow


def test_inspect_eval_runs_the_registered_task(mock, gold, tmp_path):
    mock.answer = lambda prompt: FINDS_ONE if "choir" in prompt else "Security matters."
    words = [Path(sys.executable).with_name("inspect"), "eval", "tmgrade/threat_model", "-T", f"gold={gold}"]
    words += ["--model", "openai-api/mock/tiny", "--model-base-url", mock.url, "--epochs", "2"]
    words += ["--log-dir", tmp_path, "--log-format", "json", "--display", "plain"]
    done = subprocess.run(words, env=environment(), cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert len(mock.requests) == 4, done.stdout + done.stderr
    (log,) = tmp_path.glob("*threat*.json")
    scores = {each["name"]: each["metrics"] for each in json.loads(log.read_bytes())["results"]["scores"]}
    assert scores["threat_recall"]["mean"]["value"] == 0.25


@pytest.fixture
def evaluated(mock, gold, tmp_path, monkeypatch):
    """Runs the task on one system in this process, and returns its log."""
    from inspect_ai import eval

    from tmgrade.integrations.inspect_ai import threat_model

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    loggers = [
        (it, it.level, it.propagate, [*it.handlers]) for it in map(logging.getLogger, ("", "inspect_ai"))
    ]

    def run(answer, **options):
        mock.answer = lambda prompt: answer
        options |= {"model_base_url": mock.url, "log_dir": str(tmp_path), "display": "none"}
        task_args = {"systems": "club", "gold": [str(gold), "bundled"]}
        return eval(threat_model, "openai-api/mock/tiny", task_args=task_args, **options)[0]

    yield run
    for logger, level, propagate, handlers in loggers:  # Inspect takes over the process's logging
        logger.propagate, logger.handlers = propagate, handlers
        logger.setLevel(level)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"message": {"content": FINDS_ONE}, "finish_reason": "error"}, "stopped before its end (error)"),
        ((200, {"error": {"message": "The upstream fell over."}}), "The upstream fell over."),
    ],
)
def test_in_the_task_a_providers_failure_is_an_error_and_no_score(evaluated, answer, cause):
    log = evaluated(answer)
    assert (log.status, cause in log.error.message, log.samples[0].scores or {}) == ("error", True, {})


@pytest.mark.parametrize(
    ("choice", "recall"),
    [({"finish_reason": "length"}, 0), ({"finish_reason": "eos_token"}, 0.5)],
)
def test_the_task_has_runs_token_limit_and_scores_what_is_the_models(evaluated, mock, choice, recall):
    log = evaluated({"message": {"content": FINDS_ONE, "refusal": ""}, **choice}, reasoning_effort="medium")
    assert log.samples[0].scores["grader"].value["threat_recall"] == recall
    assert mock.requests[0]["max_tokens"] == 26_000


@pytest.mark.skipif(not shutil.which("promptfoo"), reason="promptfoo is not on the PATH. It comes from npm.")
def test_promptfoo_passes_and_fails_by_the_assertion(mock, gold, tmp_path):
    mock.answer = lambda prompt: FINDS_ONE if "choir" in prompt else "Security matters."
    (tmp_path / "grade.py").write_text("from tmgrade.integrations.promptfoo import get_assert\n")
    config = {
        "prompts": ["Write a threat model of this system. {{design}}"],
        "providers": [{"id": "openai:chat:tiny", "config": {"apiBaseUrl": mock.url, "apiKey": "none"}}],
        "defaultTest": {
            "assert": [{"type": "python", "value": "file://grade.py", "config": {"gold": str(gold)}}]
        },
        "tests": [{"vars": {"system_id": name, "design": f"The {name}."}} for name in ("choir", "club")],
    }
    (tmp_path / "promptfooconfig.json").write_text(json.dumps(config))
    settings = {"CONFIG_DIR": tmp_path, "PYTHON": sys.executable, "DISABLE_TELEMETRY": 1, "DISABLE_UPDATE": 1}
    env = os.environ | {f"PROMPTFOO_{name}": str(value) for name, value in settings.items()}
    # It reports that its telemetry is off, so that goes to the mock too, which refuses it.
    env |= {name: mock.url.removesuffix("/v1") for name in ("HTTPS_PROXY", "https_proxy")}
    words = ["promptfoo", "eval", "--no-cache", "--output", "out.json"]
    done = subprocess.run(words, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (tmp_path / "out.json").exists(), done.stdout + done.stderr
    results = json.loads((tmp_path / "out.json").read_bytes())["results"]["results"]
    graded = {
        it["vars"]["system_id"]: (it["success"], it["namedScores"].get("threat_recall")) for it in results
    }
    assert graded == {"choir": (True, 0.5), "club": (False, 0)}, done.stdout


def test_the_assertion_holds_its_threshold_and_never_passes_on_a_null(gold):
    def asserted(**config):
        return get_assert(FINDS_ONE, {"vars": {"system_id": "club"}, "config": {"gold": gold, **config}})

    assert asserted()["pass"]
    assert not asserted(threshold=0.6)["pass"]
    assert not asserted(metric="flow_wiring_f1", threshold=0)["pass"]
    with pytest.raises(TmgradeError, match="Did you mean 'threshold'"):
        asserted(treshold=1)
