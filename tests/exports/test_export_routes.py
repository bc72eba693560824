import csv
import json
from codecs import BOM_UTF8
from contextlib import closing

import pytest

from known_support import FINDS_ONE
from mutation import DROP, edited
from rule_cases import FULL
from support import GOLD_DIR
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.exports import MEDIA_TYPES, export
from tmgrade.server.service import Service, exports
from tmgrade.server.settings import Settings
from tool_files import DRAWN, FORGED


def stored(http, run, body, rubric="full"):
    query = f"system_id=helpdesk&format=mermaid&record_failure=true&rubric={rubric}"
    return http.post(f"/v1/runs/{run}/predictions?{query}", content=body).headers["Location"]


@pytest.mark.parametrize("kind", MEDIA_TYPES)
def test_an_export_is_served_and_passes_its_own_check(http, run, kind):
    at = stored(http, run, f"Here it is:\n```json\n{json.dumps(FULL)}\n```")
    reply = http.get(f"{at}/export.{kind}")
    assert reply.content == export(Document(FULL), kind).encode()
    assert reply.headers["Content-Type"].startswith(MEDIA_TYPES[kind])
    assert (
        http.get(f"{at}/export.{kind}", headers={"If-None-Match": reply.headers["ETag"]}).status_code == 304
    )

    right = http.post(f"{at}/exports/{kind}/check", content=reply.content).json()
    assert right == {"kind": kind, "valid": True, "findings": [], "findings_omitted": 0}
    wrong = http.post(f"{at}/exports/{kind}/check", content=reply.content.replace(b"T2", b"T22"))
    assert (wrong.status_code, wrong.json()["valid"]) == (200, False)


def test_the_csv_of_a_plain_list_has_its_severity_and_none_of_the_packs_other_columns(http, run):
    at = stored(http, run, '[{"threat": "A thief reads the books.", "severity": "High"}]', "threats")
    assert http.get(f"{at}/export.csv").text.splitlines() == [
        "system_name,threat_id,scenario,diagram_referent,stride,cia,action_detail,severity",
        ",T1,A thief reads the books.,,,,,high",
    ]


def test_a_table_is_exported_as_it_was_read_and_says_what_it_lacks(http, run):
    at = stored(http, run, FINDS_ONE, "threats")
    first, _ = csv.DictReader(http.get(f"{at}/export.csv").text.splitlines())
    cells = [first[name] for name in ("threat_id", "diagram_referent", "stride", "action_detail")]
    assert cells == ["T1", "Bookkeeping app", "S", "Personal logins"]
    assert first["scenario"].startswith("An ex-treasurer")
    refused = [http.get(f"{at}/export.{kind}") for kind in ("md", "json", "mmd")]
    refused.append(http.post(f"{at}/exports/csv/check", content="a,b"))
    assert {(each.status_code, each.json()["code"]) for each in refused} == {(404, "no-export")}


@pytest.mark.parametrize("tool", DRAWN)
def test_a_tools_file_is_not_exported_as_if_it_were_an_empty_pack(http, run, tool):
    at = stored(http, run, json.dumps(DRAWN[tool]), "inventory")
    assert FORGED in http.get(f"{at}/export.csv").text
    diagram = http.get(f"{at}/export.mmd").text
    assert "-->" in diagram
    assert all(each["id"] in diagram for each in http.get(f"{at}/threats").json()["items"])


def test_the_pack_has_its_exports_under_any_rubric(http, run):
    at = stored(http, run, json.dumps(FULL), "threats")
    assert http.get(f"{at}/export.md").text == FULL["report"]["markdown"]


def test_refusals_name_their_cause(http, run):
    no_report = stored(http, run, json.dumps(edited(FULL, {"/report": DROP})))
    unreadable = stored(http, run, '{"threats": [')
    for path, refusal in {
        f"{no_report}/export.md": (404, "no-report"),
        f"{no_report}/export.pdf": (422, "invalid-request"),
        f"{unreadable}/export.csv": (422, "unreadable-document"),
        "/v1/predictions/p_none/export.csv": (404, "unknown-prediction"),
    }.items():
        reply = http.get(path)
        assert (reply.status_code, reply.json()["code"]) == refusal


def test_a_csv_for_excel_has_a_byte_order_mark_and_an_etag_of_its_own(http, run):
    at = stored(http, run, json.dumps(edited(FULL, {"/threats/0/scenario": "Zoë reads the café's mail"})))
    plain = http.get(f"{at}/export.csv")
    marked = http.get(f"{at}/export.csv?bom=true", headers={"If-None-Match": plain.headers["ETag"]})
    assert marked.content == BOM_UTF8 + plain.content
    assert "Zoë" in marked.content.decode("utf-8-sig")
    assert http.post(f"{at}/exports/csv/check", content=marked.content).json()["valid"]
    assert not http.get(f"{at}/export.json?bom=true").content.startswith(BOM_UTF8)


def test_the_serving_process_reads_no_document_to_write_or_check_an_export(server, run, monkeypatch):
    prediction_id = stored(server.http, run, json.dumps(FULL)).rpartition("/")[2]
    monkeypatch.delattr(exports, "read_document")
    with closing(Service(Settings(db=server.db, gold=GOLD_DIR, graders=1))) as service:
        assert exports.check(
            service, prediction_id, "csv", exports.write(service, prediction_id, "csv")
        ).valid
