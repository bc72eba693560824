"""`tmgrade gold check` on known threats, descriptions and systems with no inventory."""

import json
import os
import shutil

import pytest

from servers import Server
from support import GOLD_DIR
from tmgrade import TmgradeError, load_gold
from tmgrade.core import bundled
from tmgrade.gold import authoring
from tmgrade.gold.loading import load_all_gold
from tmgrade.gold.render import is_stale, render

REPLAY = "The gate never records that a ticket was used, so a photocopy lets a second person ride for free."


@pytest.fixture
def kiosk(tmp_path):
    """A system that is only a description and a known threat."""
    (tmp_path / "inventory.json").write_text(json.dumps({"system_id": "kiosk", "system_name": "Kiosk"}))
    (tmp_path / "description.md").write_text("A gate scans printed tickets.")
    know(tmp_path, REPLAY)
    return tmp_path


def know(folder, *descriptions):
    threats = [{"id": f"k{n}", "description": text} for n, text in enumerate(descriptions)]
    (folder / "threats.json").write_text(json.dumps({"threats": threats}))


def source(folder):
    return authoring.Source(folder / "inventory.json")


def test_a_system_with_no_inventory_is_clean_and_has_nothing_to_draw(kiosk):
    assert authoring.check(source(kiosk)) == authoring.GoldCheck([], [])
    assert "nothing to draw" in " ".join(authoring.write_diagrams(source(kiosk)))
    assert (list(kiosk.glob("diagram.*")), authoring.fix_crossings(source(kiosk))) == ([], [])
    with pytest.raises(TmgradeError, match="no inventory"):
        render(load_gold(kiosk), "mmd")


def test_a_system_needs_a_task_and_something_to_grade(kiosk):
    (kiosk / "description.md").unlink()
    (kiosk / "threats.json").unlink()
    graded, task = authoring.check(source(kiosk)).notes
    assert "nothing to grade" in graded
    assert "no task" in task


def test_a_drawing_is_stale_once_the_inventory_is_gone(kiosk):
    drawing = shutil.copy(bundled.GOLD_DIR / "water-dosing/diagram.mmd", kiosk / "diagram.mmd")
    assert "stale" in authoring.check(source(kiosk)).errors[0]
    assert is_stale(drawing.read_bytes(), load_gold(kiosk))


@pytest.mark.parametrize(
    ("second", "note"),
    [
        ("An attacker could tamper with the data and gain unauthorized access.", "too vague"),
        ("Spoofing", "too vague"),
        (REPLAY.replace("lets", "could let").replace("records", "recorded"), "too like 'k0'"),
        ("The gate opens whenever power fails, so anyone who trips the fuse rides for free.", None),
        ("改札機は使用済みの切符を記録しないため、複製で二人目が無料で乗車できる。", None),
    ],
)
def test_a_known_threat_that_cannot_be_matched_gets_a_note(kiosk, second, note):
    know(kiosk, REPLAY, second)
    notes = authoring.check(source(kiosk)).notes
    assert [f"threats.json:/threats/1 'k1' is {note}" in each for each in notes] == ([True] if note else [])


def test_naming_elements_does_not_make_a_threat_specific(gold_dir):
    know(gold_dir / "helpdesk", "Tampering between the shopper and the ticket desk exposes it.")
    assert "too vague" in authoring.check(source(gold_dir / "helpdesk")).notes[0]


def test_a_description_must_say_something_but_not_the_answer(kiosk):
    (kiosk / "description.md").write_text(f"# Kiosk\n\n**{REPLAY}**", encoding="utf-16")
    assert "gives away 'k0'" in authoring.check(source(kiosk)).notes[0]
    (kiosk / "description.md").write_text("\n")
    assert "empty" in authoring.check(source(kiosk)).errors[0]


def test_a_described_system_needs_no_diagrams(gold_dir):
    (gold_dir / "helpdesk/description.md").write_text("Shoppers file tickets.")
    assert authoring.check(source(gold_dir / "helpdesk")) == authoring.GoldCheck([], [])


def test_fix_sets_the_crossings_and_nothing_else(command, gold_dir, inventory):
    file, untouched = gold_dir / "helpdesk/inventory.json", (gold_dir / "ledger/inventory.json").read_bytes()
    sound = json.loads(file.read_text())
    sound["data_flows"][0]["crosses_boundary"] = "office"
    inventory["data_flows"][0]["crosses_boundary"] = None
    inventory["data_flows"][1]["crosses_boundary"] = "office"
    file.write_text(json.dumps(inventory))
    (gold_dir / "brochure/inventory.json").write_text("{")
    done = command("gold", "check", "--fix", gold_dir)
    assert (done.returncode, done.stdout.count("(fixed)"), done.stdout.count("marked as crossing")) == (
        1,
        2,
        0,
    )
    assert json.loads(file.read_text()) == sound
    assert (gold_dir / "ledger/inventory.json").read_bytes() == untouched


@pytest.mark.parametrize(("key", "more"), [("threats", {}), ("ruled_out", {"because": "It scans."})])
def test_a_sentence_that_the_task_lacks_is_an_error(kiosk, key, more):
    rests_on = ["a gate scans\nprinted tickets", "A guard checks tickets."]
    threat = {"id": "k", "description": REPLAY, "rests_on": rests_on, **more}
    (kiosk / "threats.json").write_text(json.dumps({"threats": [], key: [threat]}))
    assert authoring.check(source(kiosk)).errors == [
        f"{kiosk}/threats.json:/{key}/0/rests_on/1 The task does not say 'A guard checks tickets.'."
    ]


@pytest.fixture
def designs(tmp_path):
    """A folder with one system, which is only a design document, as saved on Windows."""
    (folder := tmp_path / "designs/gate").mkdir(parents=True)
    (folder / "description.md").write_text("# Gate\n\nIt scans tickets.\n", encoding="utf-16", newline="\r\n")
    return folder.parent


@pytest.mark.parametrize("within", [".", "gate"])
def test_a_description_alone_is_checked_and_uploaded_and_has_nothing_to_draw(
    command, designs, tmp_path, within
):
    checked, drawn = (
        command("gold", *words, designs / within) for words in (["check", "--strict"], ["render"])
    )
    assert (checked.returncode, checked.stdout) == (0, "Checked 1 system: 0 errors, 0 notes.\n")
    assert (drawn.returncode, drawn.stdout) == (0, f"{designs / 'gate'}: no nodes, so nothing to draw.\n")
    with Server(tmp_path, gold=GOLD_DIR) as server:
        assert command("gold", "upload", designs / within, url=server.url).returncode == 0
        assert "It scans tickets." in server.http.get("/v1/gold/gate/description.md").text
        report = server.http.post("/v1/grade?system_id=gate&rubric=threats", json={"threats": []}).json()
    assert report["provenance"]["description_sha256"] == load_gold(designs / "gate").description_sha256


def test_check_takes_the_bundled_gold_beside_a_folder(command, designs):
    done = command("gold", "check", gold=f"bundled{os.pathsep}{designs}")
    assert done.stdout == f"Checked {len(load_all_gold()) + 1} systems: 0 errors, 0 notes.\n"
