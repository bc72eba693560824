"""`tmgrade gold check` and `tmgrade gold render`."""

import json
import shutil

import pytest

from servers import Server
from tmgrade.core import bundled
from tmgrade.gold import authoring

DIAGRAMS = ["diagram.mmd", "diagram.svg", "diagram.png"]


@pytest.fixture
def system(tmp_path):
    """A copy of a system with fresh diagrams."""
    return shutil.copytree(bundled.GOLD_DIR / "support-copilot", tmp_path / "support-copilot")


def check(path):
    (source,) = authoring.sources([path])
    return authoring.check(source)


def replace(file, old, new):
    assert old in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old, new))


def notes_on(gold_dir, inventory):
    (gold_dir / "helpdesk/inventory.json").write_text(json.dumps(inventory))
    verdict = check(gold_dir / "helpdesk")
    assert verdict.errors == []
    return [note.partition("inventory.json:")[2] for note in verdict.notes if "inventory.json" in note]


@pytest.mark.usefixtures("graphviz")
def test_check_render_and_check_again(command, gold_dir):
    before = command("gold", "check", gold_dir)
    assert (before.returncode, before.stdout.count("no diagrams yet")) == (0, 3)
    assert command("gold", "check", "--strict", gold_dir).returncode == 1
    assert command("gold", "render", gold_dir).returncode == 0
    assert len(list(gold_dir.glob("*/diagram.*"))) == 9
    after = command("gold", "check", "--strict", "inventory.json", cwd=gold_dir / "helpdesk")
    assert (after.returncode, after.stdout) == (0, "Checked 1 system: 0 errors, 0 notes.\n")


@pytest.mark.usefixtures("graphviz")
def test_one_bad_system_stops_neither_command(command, gold_dir):
    replace(gold_dir / "helpdesk/contract.json", b'"macros"', b'"ghost"')
    (gold_dir / "brochure").rename(gold_dir / "leaflet")
    checked = command("gold", "check", gold_dir)
    assert checked.returncode == 1
    assert "helpdesk/contract.json:/clean_elements/0 'ghost' is no id" in checked.stdout
    assert "'brochure' is not the name of its folder" in checked.stdout
    assert "Checked 3 systems: 2 errors" in checked.stdout
    assert command("gold", "render", gold_dir).returncode == 2
    assert [file.parent.name for file in gold_dir.glob("*/diagram.png")] == ["ledger"]


@pytest.mark.parametrize(("name", "cause"), [("absent", "no such file"), (".", "no gold here")])
def test_nothing_to_check_is_not_a_pass(command, tmp_path, name, cause):
    done = command("gold", "check", tmp_path / name)
    assert done.returncode == 2
    assert cause in done.stderr


@pytest.mark.usefixtures("graphviz")
def test_a_changed_name_makes_every_diagram_stale_until_redrawn(system):
    replace(system / "inventory.json", b"Refund service", b"Payouts")
    assert [error.split(": ")[:2] for error in check(system).errors] == [
        [str(system / name), "stale"] for name in DIAGRAMS
    ]
    assert len(list(authoring.write_diagrams(authoring.Source(system / "inventory.json")))) == 3
    assert check(system).errors == []


def test_a_server_sets_no_stale_task_but_serves_a_persons_own_diagram(system, tmp_path):
    replace(system / "inventory.json", b"Refund service", b"Payouts")
    (system / "diagram.svg").write_text("<svg>mine</svg>")
    with Server(tmp_path, gold=system) as server:
        assert "Payouts" in server.http.get("/v1/gold/support-copilot/diagram.mmd").text
        assert server.http.get("/v1/gold/support-copilot/diagram.svg").text == "<svg>mine</svg>"


@pytest.mark.parametrize("name", DIAGRAMS)
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: file.unlink(), "missing"),
        (lambda file: file.write_bytes(b""), "not drawn from this inventory"),
        (lambda file: file.write_bytes(file.read_bytes() + b"n1 --> n2"), "changed after it was drawn"),
        (lambda file: shutil.copy(bundled.GOLD_DIR / "water-dosing" / file.name, file), "not drawn from"),
    ],
)
def test_one_bad_diagram_is_named(system, name, damage, cause):
    damage(system / name)
    (error,) = check(system).errors
    assert error.startswith(f"{system / name}: ")
    assert cause in error


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saving_a_diagram_on_windows_does_not_make_it_stale(system, encoding):
    for file in (system / "diagram.mmd", system / "diagram.svg"):
        file.write_text(file.read_text(encoding="utf-8").rstrip(), encoding=encoding, newline="\r\n")
    assert check(system) == authoring.GoldCheck([], [])


@pytest.mark.usefixtures("graphviz")
def test_a_persons_own_diagram_is_not_judged_and_never_lost(gold_dir):
    folder = gold_dir / "helpdesk"
    source, diagram = authoring.Source(folder / "inventory.json"), folder / "diagram.mmd"
    diagram.write_text("graph LR; mine")
    assert check(folder) == authoring.GoldCheck([], [f"{diagram}: not drawn by tmgrade, so not checked."])
    assert "kept as original-1.mmd" in " ".join(authoring.write_diagrams(source))
    replace(diagram, b"Shopper", b"Edited")
    list(authoring.write_diagrams(source))
    assert (folder / "original-1.mmd").read_text() == "graph LR; mine"
    assert "Edited" in (folder / "original-2.mmd").read_text()
    assert check(folder).errors == []


def test_notes_name_what_nothing_reads_and_what_no_model_could_answer(gold_dir, inventory):
    inventory["workflow_expectations"]["ai_staus"] = "complete"
    inventory["data_flows"][0]["crosses_boundary"] = None
    inventory["data_flows"][1]["crosses_boundary"] = "office"
    del inventory["data_flows"][2]["label"]
    assert notes_on(gold_dir, inventory) == [
        "/workflow_expectations/ai_staus No check reads this key.",
        "/data_flows/0 'new ticket' is not marked as crossing, but its arrow crosses a boundary.",
        "/data_flows/1 'saved ticket' is marked as crossing, but its arrow crosses no boundary.",
    ]


def test_boundaries_that_overlap_without_nesting_get_a_note(gold_dir, inventory):
    inventory["trust_boundaries"].append({"id": "both", "name": "Both", "contains": ["shopper", "desk"]})
    assert notes_on(gold_dir, inventory) == [
        "/trust_boundaries 'Both' overlaps another boundary, so is drawn without Ticket desk."
    ]
