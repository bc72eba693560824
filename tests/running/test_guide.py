"""The guide's commands, in order, with a mock model that answers and judges."""

import json
import os
import re
import subprocess
from itertools import count

from servers import COMMAND, Server, environment
from support import ROOT

EXAMPLE = ROOT / "eval/guide"
GUESSING = (
    "| Nothing limits tries at the keypad, so a passer-by guesses a code. | High | Lock it after five. |\n"
)
STATED_BY = {
    "loan-pages": "loan numbers",
    "fails-open": "cable",
    "guessed-codes": "guesses",
    "sql-injection": "SQL",
}


def judged(prompt):
    data = json.loads(prompt.rpartition("<data>")[2].partition("</data>")[0])

    def saying(words):
        return [each["id"] for each in data["threats"] if words in json.dumps(each)]

    false = dict.fromkeys(saying("card processor"), "invented") | dict.fromkeys(saying("SQL"), "contradicted")
    ids = [each["id"] for each in data["known_threats"] + data["ruled_out"]]
    verdicts = [{"known_id": id, "threat_ids": saying(STATED_BY[id]), "mitigated": True} for id in ids]
    threats = [
        {
            "threat_id": id,
            "standing": false.get(id, "holds"),
            "quote": "all database queries are parameterised",
        }
        for id in saying("")
    ]
    return json.dumps({"verdicts": verdicts, "threats": threats})


def test_the_guide_leads_from_a_design_document_to_a_gate_that_passes(mock, matcher, tmp_path):
    rows, trials = (EXAMPLE / "answer.md").read_text().splitlines(keepends=True), count()

    def answer(prompt):
        if "<data>" in prompt:
            return judged(prompt)
        careful = [*rows[:4], GUESSING] if "this particular design" in prompt else rows
        return "".join(careful) + "\n" * next(trials)

    mock.answer = answer
    page = (ROOT / "docs/guide.md").read_text(encoding="utf-8").replace("/tmp/guide", str(tmp_path / "guide"))
    *offline, sharing = re.findall(r"^```sh\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    models = {"MODEL": "openai-api/mock/writer", "JUDGE": "openai-api/mock/reader", "MOCK_BASE_URL": mock.url}

    def shell(script, cwd, **settings):
        env = environment(**settings) | models | {"PATH": f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(
            ["sh", "-ec", script], cwd=cwd, env=env, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr
        return " ".join(done.stdout.split())

    shown = shell("".join(offline), ROOT)
    for words in (
        "stock",
        "restates the task",
        "1 contradicted, 1 invented",
        "rose from 0.67 to 1.00",
        "PASS",
    ):
        assert words in shown
    assert [each["model"] for each in mock.requests].count("writer") == 10
    drafts = json.loads((tmp_path / "guide/drafts.json").read_text())["systems"]["tool-library"]
    assert ("cable" in json.dumps(drafts["threats"]), "SQL" in json.dumps(drafts["ruled_out"])) == (
        True,
        True,
    )
    assert "card processor" not in json.dumps(drafts)
    (entry,) = re.findall(r"^```json\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert json.loads(entry) in json.loads((EXAMPLE / "threats.json").read_text())["threats"]

    with Server(tmp_path, gold=tmp_path / "guide/gold") as server:
        shell(sharing, tmp_path / "guide", url=server.url)
        compared = server.http.get("/v1/runs/careful/compare/short").json()
    assert (compared["judge"], compared["metrics"]["threat_recall"]["delta"]) == ("reader", 0.3333)
