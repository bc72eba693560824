import json
import re

import pytest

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
