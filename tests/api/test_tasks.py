"""A team's own task files, and what a prediction took."""

import json

import pytest

import tmgrade
from known_support import KNOWN, write_gold
from servers import Server
from support import GOLD, GOLD_DIR, prediction, write_run
from tmgrade import TmgradeError
from tmgrade.runs.files import usage_file

OWN = {"description.md": "# Caf\u00e9 ledger\r\n".encode(), "diagram.png": b"\x89PNG\r\n\x1a\n ours"}


def test_an_upload_carries_known_threats_and_task_files_until_it_is_replaced(tmp_path, command, db):
    folder = write_gold(tmp_path / "own", "cafe") / "cafe"
    for name, content in OWN.items():
        (folder / name).write_bytes(content)
    with Server(tmp_path, gold=GOLD_DIR, db=db, graders=0) as server, tmgrade.Client(server.url) as client:
        assert command("gold", "upload", folder, url=server.url).returncode == 0
        assert (client.description("cafe"), client.diagram("cafe", "png")) == tuple(OWN.values())
        assert client.diagram("cafe", "mmd").startswith(b"flowchart")
        assert client.known_threats("cafe") == KNOWN
        assert [each.system_id for each in client.systems() if each.has_description] == ["cafe"]
        client.declare("before", systems=["cafe"])
        bad = server.http.put("/v1/gold/cafe", json={"system_name": "Cafe", "task_files": {"../x": ""}})
        assert "not one of the task's files" in bad.json()["detail"]
        server.http.put("/v1/gold/cafe", json={"system_name": "Cafe"}).raise_for_status()
        for gone in (client.description, client.known_threats, lambda name: client.diagram(name, "png")):
            with pytest.raises(TmgradeError, match="has no"):
                gone("cafe")
        assert list(client.report("before").provenance.threats_sha256) == ["cafe"]


def test_usage_adds_up_over_current_revisions_and_outlives_a_regrade(server, run):
    with tmgrade.Client(server.url) as client:
        client.submit(run, {}, system_id="ledger", format="svg", cost_usd=9)
        first = client.submit(run, prediction("ledger", "svg"), cost_usd=0.00002, output_tokens=800)
        client.submit(run, None, system_id="ledger", format="image", record_failure=True, cost_usd=0.00004)
        for usage in (client.report(run).usage, client.regrade(run).usage):
            assert (usage["cost_usd"].total, usage["cost_usd"].mean) == (0.00006, 0.00003)
            assert (usage["output_tokens"].mean, usage["seconds"].total) == (800, None)
        assert client.prediction(first.id).usage.output_tokens == 800


@pytest.mark.parametrize("query", ["cost_usd=-1", "cost_usd=nan", "seconds=inf", "input_tokens=1.5"])
def test_usage_that_is_no_amount_is_refused(http, run, query):
    reply = http.post(f"/v1/runs/{run}/predictions?{query}", json=prediction())
    assert (reply.status_code, query.partition("=")[0] in reply.text) == (422, True)


def test_a_folder_keeps_usage_beside_each_answer(tmp_path, command, server, run):
    write_run(tmp_path, ["ledger"], ["svg"])
    usage_file(tmp_path / "ledger/svg.json").write_text(json.dumps({"seconds": 2.5}))
    assert tmgrade.grade_run(tmp_path, GOLD).report.usage["seconds"].total == 2.5
    command("submit", tmp_path, "--run", run, url=server.url)
    assert server.http.get(f"/v1/runs/{run}/report").json()["usage"]["seconds"]["total"] == 2.5
