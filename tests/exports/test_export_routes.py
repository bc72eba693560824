import json

import pytest

from mutation import DROP, edited
from rule_cases import FULL
from tmgrade.document import Document
from tmgrade.exports import MEDIA_TYPES, export


def stored(http, run, body):
    query = "system_id=helpdesk&format=mermaid&record_failure=true"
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
