"""Compare and gate through the routes, the client and the commands."""

import json
from xml.etree import ElementTree

import pytest

import tmgrade
from review_support import sheet
from support import GOLD, GOLD_DIR, prediction, write_run

BASE, HEAD = "decisions-base", "decisions-head"
GATE = {"baseline": BASE, "min": {"inventory_macro_f1": 0.5}, "max_drop": {"valid_rate": 0.1}}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    write_run(root / BASE)
    (write_run(root / HEAD) / "ledger/svg.json").write_text("I cannot read this diagram.")
    return root


@pytest.fixture(scope="module")
def client(server, folders):
    with tmgrade.Client(server.url) as made:
        for file in folders.glob("*/*/*.json"):
            run, system = file.parts[-3:-1]
            made.submit(run, file.read_bytes(), system_id=system, format=file.stem, record_failure=True)
        yield made


def as_json(result):
    return json.loads(result.model_dump_json())


def test_the_service_and_the_library_agree(client, folders):
    head, base = (tmgrade.grade_run(folders / name, GOLD).report for name in (HEAD, BASE))
    assert as_json(client.compare(HEAD, BASE)) == as_json(tmgrade.compare(head, base))
    assert as_json(client.gate(HEAD, GATE)) == as_json(tmgrade.gate(head, GATE, base))


def test_a_stored_run_is_gated_before_rounding(client):
    assert client.report(HEAD).metrics["valid_rate"].value == 0.8889
    assert not client.gate(HEAD, {"min": {"valid_rate": 0.8889}}).passed


@pytest.mark.parametrize("path", ["/v1/runs/{run}/compare/" + BASE, f"/v1/runs/{BASE}/compare/{{run}}"])
def test_a_comparisons_etag_follows_both_runs(client, http, run, path):
    client.declare(run)
    held = {"If-None-Match": http.get(path.format(run=run)).headers["etag"]}
    assert http.get(path.format(run=run), headers=held).status_code == 304
    client.submit(run, prediction(), system_id="helpdesk")
    assert http.get(path.format(run=run), headers=held).status_code == 200


@pytest.mark.parametrize(
    ("body", "status", "code", "detail"),
    [
        ({}, 422, "invalid-gate", "empty"),
        ({"mni": {}}, 422, "invalid-gate", "Did you mean 'min'?"),
        ({"require": ["contract"]}, 422, "invalid-gate", "Did you mean 'contracts'?"),
        (GATE | {"baseline": None}, 422, "invalid-gate", "needs a baseline"),
        (GATE | {"baseline": "no\x00such"}, 404, "unknown-run", "There is no run"),
    ],
)
def test_refusals(client, http, body, status, code, detail):
    response = http.post(f"/v1/runs/{HEAD}/gate", content=json.dumps(body))
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert detail in response.json()["detail"]


def test_compare_prints_the_same_for_folders_and_a_servers_runs(client, server, folders, command):
    local = command("compare", f"./{HEAD}", BASE, cwd=folders, gold=GOLD_DIR, url=server.url)
    served = command("compare", HEAD, BASE, "--url", server.url)
    assert (local.returncode, served.returncode, local.stdout) == (0, 0, served.stdout)
    assert "ledger: inventory_jaccard -0.6667" in served.stdout


def test_a_failed_gate_exits_1_and_still_writes_its_files(folders, command, tmp_path):
    (tmp_path / "gate.json").write_text(json.dumps(GATE))
    files = [
        "--file",
        tmp_path / "gate.json",
        "--junit",
        tmp_path / "out/gate.xml",
        "--markdown",
        tmp_path / "gate.md",
    ]
    done = command("gate", HEAD, *files, "--output", "json", cwd=folders, gold=GOLD_DIR)
    assert (done.returncode, json.loads(done.stdout)["passed"]) == (1, False)
    assert [
        case.get("name") for case in ElementTree.parse(tmp_path / "out/gate.xml").iterfind(".//failure/..")
    ] == ["max_drop valid_rate"]
    assert (tmp_path / "gate.md").read_text().startswith(f"# FAIL: {HEAD} against {BASE}")


def test_options_add_to_a_file_and_win_over_it(client, server, command, tmp_path):
    (tmp_path / "gate.json").write_text(json.dumps(GATE))
    options = ["--max-drop", "valid_rate=0.2", "--require", "complete,contracts", "--output", "json"]
    options += ["--not-worse", "phantom_b_fraction"]
    done = command("gate", HEAD, "--file", tmp_path / "gate.json", *options, url=server.url)
    names = [check["name"] for check in json.loads(done.stdout)["checks"]]
    assert (done.returncode, names[:4]) == (0, ["inventory_macro_f1", "complete", "contracts", "valid_rate"])
    assert names[4] == "phantom_b_fraction"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([HEAD], "The gate is empty"),
        ([HEAD, "--min", "valid_rate=90%"], "takes a number"),
        ([HEAD, "--require", "complete", "--baseline", ""], "'baseline'"),
        (["elsewhere", "--require", "complete"], "give --url"),
    ],
)
def test_a_gate_that_cannot_be_applied_exits_2(folders, command, words, message):
    done = command("gate", *words, cwd=folders, gold=GOLD_DIR)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_reviews_of_a_folder_open_a_gate_that_needs_them(folders, command, tmp_path):
    threats = [threat["id"] for threat in prediction("ledger")["threats"]]
    slots = [f"{reviewer},ledger,svg" for reviewer in ("r1", "r2")]
    rows = {
        "overall": [f"{slot},4,4,yes," for slot in slots],
        "threats": [f"{slot},{id},4,{'yes' if id == 'T1' else 'no'}," for slot in slots for id in threats],
        "labels": [f"{slot},{id},D,,,," for slot in slots for id in threats],
    }
    for name, lines in rows.items():
        (tmp_path / f"{name}.csv").write_bytes(sheet(name, *lines))
    gate = ["--require", "closure", "--max", "false_positive_rate=0.5", "--output", "json"]
    done = command("gate", folders / BASE, "--systems", "ledger", "--reviews", tmp_path, *gate, gold=GOLD_DIR)
    assert (done.returncode, json.loads(done.stdout)["checks"][0]["value"]) == (0, 0.5)
