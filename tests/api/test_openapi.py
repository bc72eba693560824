"""Schemathesis drives a real server from its own OpenAPI document."""

import subprocess

import jsonschema
import pytest

from servers import COMMAND, ServerProcess, environment
from support import GOLD_DIR, prediction

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.mark.slow
@pytest.mark.usefixtures("graphviz")
def test_no_request_gets_a_500_or_a_reply_outside_the_document(tmp_path):
    with ServerProcess(tmp_path, gold=GOLD_DIR, graders=0) as server:
        stored = server.http.post("/v1/runs/seeded/predictions", json=prediction()).json()
        known = {"run": "seeded", "baseline": "seeded", "id": stored["id"], "system_id": "helpdesk"}
        real_ids = "\n".join(f'"path.{name}" = "{value}"' for name, value in known.items())
        # Once with ids that exist, to reach the real replies, and once with whatever is generated.
        for config, more in ((f"[parameters]\n{real_ids}", ["--exclude-method", "DELETE"]), ("", [])):
            (tmp_path / "schemathesis.toml").write_text(config)
            options = [
                "--checks",
                CHECKS,
                "--phases",
                "examples,fuzzing",
                "--max-examples",
                "12",
                "--seed",
                "1",
            ]
            result = subprocess.run(
                [COMMAND.with_name("schemathesis"), "run", f"{server.url}/openapi.json", *options, *more],
                cwd=tmp_path,
                env=environment(),
                capture_output=True,
                text=True,
                timeout=600,
            )
            assert result.returncode == 0, result.stdout[-6000:]


def test_reports_have_examples_that_fit_their_schemas(http):
    components = http.get("/openapi.json").json()["components"]
    for name in ("Report", "RunReport", "Comparison", "GateResult"):
        (example,) = components["schemas"][name]["examples"]
        jsonschema.validate(example, {"$ref": f"#/components/schemas/{name}", "components": components})
    assert components["schemas"]["Report"]["examples"][0]["inventory"]["components"]["misclassified"]
