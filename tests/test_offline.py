"""A grading opens no connection and leaves nothing behind, in any of the ways that it can be started."""

import os
import re
import subprocess
import sys

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from commands import as_process
from known_support import FINDS_ONE, write_gold
from servers import ServerProcess
from support import ROOT

SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")
# Runs as each Python process starts. It records and refuses any connection, and a library that would
# load with its telemetry on.
WATCHER = """
import os, sys

def watch(event, args):
    if event == "import" and args[0] in ("onnxruntime", "huggingface_hub"):
        said = [args[0], os.environ.get("ORT_DISABLE_TELEMETRY"), os.environ.get("HF_HUB_DISABLE_TELEMETRY")]
    elif event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        said = [event]
    else:
        return
    with open(os.environ["WATCHER_LOG"], "a") as log:
        print(*said, file=log)
    if said[1:] != ["1", "1"]:
        raise PermissionError(said)

sys.addaudithook(watch)
"""


def in_the_library(folder, gold):
    code = (
        "import sys, tmgrade; gold = tmgrade.load_gold_set(sys.argv[1])['ledger']; "
        "print(tmgrade.grade(sys.argv[2], gold, rubric='threats').model_dump_json())"
    )
    return subprocess.check_output([sys.executable, "-c", code, gold, FINDS_ONE], text=True)


def by_the_command(folder, gold):
    (file := folder / "answer.md").write_text(FINDS_ONE)
    return as_process(
        "grade", file, "--system", "ledger", "--rubric", "threats", "--output", "json", gold=gold
    ).stdout


def in_a_servers_grader(folder, gold):
    with ServerProcess(folder, gold=gold, graders=1) as server:
        return server.http.post("/v1/grade?system_id=ledger&rubric=threats", content=FINDS_ONE).text


@pytest.mark.parametrize("graded", [in_the_library, by_the_command, in_a_servers_grader])
def test_a_grading_calls_nobody_and_leaves_no_device_id(graded, matcher, tmp_path, monkeypatch):
    home, log = tmp_path / "home", tmp_path / "watcher.log"
    home.mkdir()
    (tmp_path / "sitecustomize.py").write_text(WATCHER)
    for name in [*SWITCHES, "CI", *(name for name in os.environ if name.startswith("XDG_"))]:
        monkeypatch.delenv(name, raising=False)
    given = {"HOME": home, "HF_HUB_CACHE": HF_HUB_CACHE, "PYTHONPATH": tmp_path, "WATCHER_LOG": log}
    for name, value in given.items():
        monkeypatch.setenv(name, str(value))
    assert re.search(r'"found": ?true', graded(tmp_path, write_gold(tmp_path / "gold")))
    assert set(log.read_text().splitlines()) == {"onnxruntime 1 1", "huggingface_hub 1 1"}
    assert not list(home.rglob("*"))


def test_the_image_turns_telemetry_off_for_every_process_in_it():
    last_stage = (ROOT / "Dockerfile").read_text().rpartition("\nFROM ")[2].replace("\\\n", "")
    settings = " ".join(re.findall(r"^ENV (.*)", last_stage, re.MULTILINE)).split()
    assert {f"{name}=1" for name in SWITCHES} <= set(settings)
