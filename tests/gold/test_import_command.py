import json
import os
import re
import subprocess

import pytest

import tmgrade
from servers import COMMAND, Server, environment
from support import ROOT

DOCS = (ROOT / "docs/importing.md").read_text()


@pytest.fixture
def folder(tmp_path):
    """Holds shop.mmd, the example in the docs."""
    (tmp_path / "shop.mmd").write_text(re.search(r"```mermaid\n(.*?)```", DOCS, re.DOTALL)[1])
    return tmp_path


def test_the_draft_goes_to_stdout_and_the_notes_to_stderr(command, folder):
    done = command("gold", "import", "shop.mmd", cwd=folder)
    assert (done.returncode, json.loads(done.stdout)["system_id"]) == (0, "shop")
    assert done.stderr.startswith("guessed: ")
    assert done.stderr in DOCS


@pytest.mark.usefixtures("graphviz")
def test_a_written_draft_renders_and_passes_the_check(command, folder):
    for words in (["import", "shop.mmd", "--out", "gold/till"], ["render", "gold"], ["check", "gold"]):
        done = command("gold", *words, cwd=folder)
        assert done.returncode == 0, done.stderr
    assert (folder / "gold/till/diagram.png").exists()


def test_an_inventory_is_replaced_only_when_asked(command, folder):
    (inventory := folder / "inventory.json").write_text("edited")
    refused = command("gold", "import", "shop.mmd", "--out", ".", cwd=folder)
    assert (refused.returncode, inventory.read_text()) == (2, "edited")
    assert "--force" in refused.stderr
    command("gold", "import", "shop.mmd", "--out", ".", "--force", "--system-id", "till", cwd=folder)
    assert json.loads(inventory.read_text())["system_id"] == "till"


def test_a_refused_file_writes_nothing(command, folder):
    (folder / "shop.png").write_bytes(b"\x89PNG\r\n")
    done = command("gold", "import", "shop.png", "--out", "gold/shop", cwd=folder)
    assert (done.returncode, done.stdout) == (2, "")
    assert "picture" in done.stderr
    assert not (folder / "gold").exists()


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


@pytest.mark.usefixtures("graphviz")
def test_the_manuals_path_runs_as_written_and_leaves_the_default_suite_alone(folder, tmp_path_factory):
    gold_page = (ROOT / "docs/gold.md").read_text(encoding="utf-8")
    (folder / "review.csv").write_text(blocks(DOCS, "csv")[0])
    (folder / "mytool").write_text(f"#!/bin/sh\ncat '{folder}/review.csv'\n")
    (folder / "mytool").chmod(0o755)
    (notes := folder / "written/my-gold/notes").mkdir(parents=True)
    for name, content in zip(("inventory", "threats"), blocks(gold_page, "json"), strict=False):
        (notes / f"{name}.json").write_text(content)
    env = environment() | {"PATH": os.pathsep.join([str(folder), str(COMMAND.parent), os.environ["PATH"]])}
    with Server(tmp_path_factory.mktemp("server")) as server, tmgrade.Client(server.url) as client:
        before = client.systems()
        by_hand = "".join(each for each in blocks(gold_page, "sh") if "my-gold" in each)
        for script, cwd in ((blocks(DOCS, "sh")[0], folder), (by_hand, folder / "written")):
            words = ["sh", "-ec", script.replace("http://127.0.0.1:8000", server.url)]
            done = subprocess.run(words, cwd=cwd, env=env, capture_output=True, text=True, timeout=120)
            assert done.returncode == 0, done.stderr
        assert ", in the suite mine." in done.stdout
        assert (client.systems(), client.report("second").complete) == (before, True)


def test_joining_the_default_suite_is_said_once(command, folder):
    assert "--suite NAME" in command("gold", "import", "shop.mmd", "--out", "shop", cwd=folder).stderr
    with Server(folder) as server:
        first, again = (command("gold", "upload", folder / "shop", "--url", server.url) for _ in range(2))
    assert ", in the suite default." in first.stdout
    assert ("shop joins the default suite" in first.stderr, again.stderr) == (True, "")


def test_threats_move_a_system_to_another_suite_only_by_force(command, folder):
    (folder / "review.csv").write_text(blocks(DOCS, "csv")[0])
    command("gold", "import", "shop.mmd", "--out", "shop", cwd=folder)
    words = ("gold", "import", "review.csv", "--out", "shop", "--suite")
    assert command(*words, "mine", cwd=folder).returncode == 2
    assert command(*words, "not mine", "--force", cwd=folder).returncode == 2
    assert command(*words, "mine", "--force", cwd=folder).returncode == 0
    gold = tmgrade.load_gold(folder / "shop")
    assert (gold.suite, gold.has_inventory, len(gold.known_threats)) == ("mine", True, 1)
