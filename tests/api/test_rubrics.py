"""The run says what is expected, through the API, the client, the commands and folders."""

import json

import pytest

import tmgrade
from known_support import FINDS_ONE, write_gold
from servers import Server
from support import GOLD, GOLD_DIR, prediction
from tmgrade import TmgradeError
from tmgrade.server.service import reviewing, submissions
from tmgrade.server.service.submissions import Submission

LIST = [{"description": "Receipts can be forged.", "component": "Treasurer to Bookkeeping app"}]


@pytest.fixture
def client(server):
    with tmgrade.Client(server.url) as made:
        yield made


def test_a_post_creates_a_run_with_its_rubric_and_must_then_agree(client, run):
    report = client.submit(run, FINDS_ONE, system_id="ledger", rubric="threats")
    assert (report.valid, report.format, report.rubric, report.threat_count) == (True, "text", "threats", 2)
    assert "rubric threats" in report.metrics["inventory_macro_f1"].reason
    whole = client.report(run)
    assert (whole.formats, whole.slots.expected) == (["text"], len(GOLD))
    assert (whole.metrics["flow_wiring_f1"].value, whole.metrics["flow_wiring_f1"].zeroed) == (None, 0)
    assert client.submit(run, LIST, system_id="helpdesk").rubric == "threats"
    with pytest.raises(TmgradeError, match="has the rubric threats"):
        client.submit(run, prediction("ledger"), rubric="full")
    with pytest.raises(TmgradeError, match="cannot change"):
        client.declare(run, rubric="inventory")
    assert client.regrade(run).rubric == "threats"


def test_the_threats_are_shown_as_read_and_placed_in_the_gold(client, run, command, tmp_path):
    read = client.threats(client.submit(run, FINDS_ONE, system_id="ledger", rubric="threats").id)
    assert [(each.id, each.on, each.stride, each.mitigation) for each in read.items] == [
        ("T1", "books", ["S"], "Personal logins"),
        ("T2", "g1", ["D"], "Cap the size"),
    ]
    (tmp_path / "ledger.md").write_text(FINDS_ONE)
    shown = command("read", tmp_path / "ledger.md", "--output", "json", gold=GOLD_DIR)
    assert json.loads(shown.stdout) == read.model_dump()
    assert "Personal logins" in command("read", tmp_path / "ledger.md").stdout


@pytest.mark.parametrize("answer", [FINDS_ONE, LIST, {"threats": LIST}])
def test_the_full_rubric_names_another_dialect_and_the_way(answer):
    report = tmgrade.grade(answer, GOLD["ledger"])
    assert not report.valid
    assert "rubric=threats" in report.findings[0].message


def test_no_inventory_scores_0_under_the_rubric_inventory():
    report = tmgrade.grade(LIST, GOLD["ledger"], rubric="inventory")
    for name in ("inventory_macro_f1", "flow_wiring_f1", "crossing_fraction", "crossing_direct_fraction"):
        assert report.metrics[name].value == 0
    drawn = {"inventory": prediction("ledger")["inventory"], "threats": LIST}
    crossed = tmgrade.grade(drawn, GOLD["ledger"], rubric="inventory").metrics["crossing_direct_fraction"]
    assert crossed.value == 0.5
    assert report.metrics["typed_stride_fraction"].value is None
    assert [each.rule for each in report.findings] == ["no-inventory"]
    assert (
        tmgrade.grade(prediction("ledger"), GOLD, rubric="inventory").metrics["inventory_macro_f1"].value == 1
    )


def test_a_threat_with_no_text_is_invalid():
    report = tmgrade.grade(
        [*LIST, {"description": " ", "component": "Journal"}], GOLD["ledger"], rubric="threats"
    )
    assert (report.valid, report.findings[0].rule) == (False, "threat-without-text")


def test_a_run_of_several_formats_needs_to_be_told_which(client, run):
    client.declare(run, rubric="threats", formats=["svg", "text"])
    with pytest.raises(TmgradeError, match=r"Add \?format="):
        client.submit(run, LIST, system_id="ledger")


def test_gold_with_only_an_id_and_a_name_is_graded_on_threats(tmp_path):
    gold = tmgrade.load_gold_set(write_gold(tmp_path, "bare", None, {"system_name": "Bare"}))
    assert tmgrade.grade(LIST, gold["bare"]).rubric == "threats"
    for rubric in ("full", "inventory"):
        report = tmgrade.grade(prediction("ledger"), gold["bare"], rubric=rubric)
        assert report.metrics["inventory_macro_f1"].reason == "The gold has no inventory."


def test_a_folder_takes_any_extension_and_gives_what_the_server_does(tmp_path, command, server, client, run):
    (tmp_path / "ledger.md").write_text(FINDS_ONE)
    (tmp_path / "helpdesk").mkdir()
    (tmp_path / "helpdesk/text.json").write_text(json.dumps(LIST))
    (tmp_path / "helpdesk/text.log").write_text("Started.")
    graded = tmgrade.grade_run(tmp_path, GOLD, rubric="threats")
    assert sorted(file.name for file in graded.folder.files.values()) == ["ledger.md", "text.json"]
    assert "gives way to text.json" in graded.folder.ignored[0]
    command("submit", tmp_path, "--run", run, "--rubric", "threats", url=server.url)
    offline = json.loads(graded.report.model_dump_json()) | {"run": run}
    assert json.loads(client.report(run).model_dump_json()) == offline
    assert not tmgrade.grade_run(tmp_path, GOLD).scores


def test_another_rubric_fails_a_gate_unless_it_is_allowed(tmp_path):
    run, baseline = (
        tmgrade.grade_run(tmp_path, GOLD, rubric=rubric, formats=["svg"]).report
        for rubric in ("threats", "full")
    )
    gate = {"max_drop": {"valid_rate": 0}, "allow": ["slots", "baseline_missing"]}
    assert [each.name for each in tmgrade.gate(run, gate, baseline).checks if not each.passed] == ["rubric"]
    assert tmgrade.gate(run, gate | {"allow": [*gate["allow"], "rubric"]}, baseline).passed


def test_a_run_takes_one_suite(tmp_path):
    gold = write_gold(write_gold(tmp_path / "gold", "plain", None), "other", None, suite="second")
    assert list(tmgrade.load_gold_set(gold)) == ["plain"]
    assert list(tmgrade.load_gold_set(gold, suite="second")) == ["other"]
    with Server(tmp_path, gold=gold, graders=0) as server, tmgrade.Client(server.url) as client:
        assert [each.system_id for each in client.systems()] == client.declare("a").systems == ["plain"]
        assert [each.system_id for each in client.systems("second")] == ["other"]
        assert client.declare("b", suite="second").systems == ["other"]
        assert client.declare("c", systems=["other", "plain"]).systems == ["other", "plain"]
        client.submit("d", prediction("ledger") | {"system_id": "other"})
        assert [each.system_id for each in client.report("d").systems] == ["other"]
        with pytest.raises(TmgradeError, match="Suites: default, second"):
            client.declare("e", suite="third")


def test_any_dialect_that_names_another_system_is_warned_of():
    report = tmgrade.grade({"system_id": "helpdesk", "threats": LIST}, GOLD["ledger"], rubric="threats")
    assert (report.valid, [each.rule for each in report.findings]) == (True, ["system-mismatch"])


def test_a_pack_that_only_the_lenient_reader_takes_can_be_reviewed(service):
    document = json.dumps(prediction("ledger") | {"note": "caf\u00e9"}, ensure_ascii=False)
    sent = Submission(document.encode("cp1252"), "ledger", rubric="threats")
    report, _ = submissions.submit(service, "r", sent)
    assert len(reviewing.material(service, report.id).model.threats) == report.threat_count > 0


def test_a_gate_on_contracts_names_the_rubric_that_checks_none(tmp_path):
    run = tmgrade.grade_run(tmp_path, GOLD, rubric="threats").report
    (check,) = tmgrade.gate(run, {"require": ["contracts"]}).checks
    assert (check.passed, "The rubric threats" in check.message) == (False, True)
