"""The manual says what the product does."""

import json
import os
import re
import shutil
import subprocess
import sys

import jsonschema
import pytest

import tmgrade
from servers import COMMAND, Server, environment
from support import GOLD, ROOT, prediction, write_run
from tmgrade.core import bundled
from tmgrade.server.settings import Settings

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("eval/**/*.md")]
needs_curl = pytest.mark.skipif(
    not (shutil.which("curl") and shutil.which("jq")), reason="The manual's examples need curl and jq."
)


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def as_written(tmp_path_factory):
    """Runs an example against a new server with the bundled gold, and returns what it printed."""
    with Server(tmp_path_factory.mktemp("manual")) as server:
        env = environment(url=server.url) | {"PATH": f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"}

        def run(example, program=("sh", "-e")):
            words = [*program, "-c", example.replace(":8000", f":{server.port}")]
            done = subprocess.run(words, cwd=ROOT, env=env, capture_output=True, text=True, timeout=120)
            assert (done.returncode, done.stderr) == (0, ""), example
            assert '"about:blank"' not in done.stdout, "the server refused it"
            return done.stdout

        yield run


@needs_curl
def test_the_readme_opens_with_a_run_and_its_real_output(as_written):
    (session,) = blocks("README.md", "console")
    lines = session.splitlines(keepends=True)
    commands = [line.removeprefix("$ ") for line in lines if line.startswith(("$ ", " "))]
    assert as_written("".join(commands)) == "".join(line for line in lines if line.startswith("{"))


def test_the_readmes_commands_grade_other_threat_models(command, matcher):
    lines = blocks("README.md", "sh")[1].splitlines()
    known, designed = (command(*line.split()[1:], cwd=ROOT) for line in lines)
    assert (known.returncode, designed.returncode) == (0, 0)
    assert ("of 6 known threats" in known.stdout, "stock" in designed.stdout) == (True, True)


@needs_curl
def test_the_pipeline_and_dashboard_examples_run(as_written):
    printed = [
        as_written(each) for page in ("pipelines", "dashboards") for each in blocks(f"docs/{page}.md", "sh")
    ]
    assert printed[-2] == "304\n"
    (row,) = json.loads(printed[-1])["items"]
    for column in json.loads(blocks("docs/dashboards.md", "json")[0])["columns"]:
        group, _, name = column["selector"].rpartition(".")
        assert (row[group] if group else row)[name] is not None
    (script,) = blocks("docs/pipelines.md", "python")
    assert as_written(script, [sys.executable]).endswith("\nTrue\n")


def test_every_setting_is_documented():
    table = text("docs/operating.md").partition("## Settings")[2].partition("\n## ")[0]
    assert re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE) == list(Settings.model_fields)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(linked), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_the_report_schemas_are_current_and_fit_real_reports(tmp_path):
    run = tmgrade.grade_run(write_run(tmp_path), GOLD).report
    for name, report in {"report": tmgrade.grade(prediction(), GOLD), "run-report": run}.items():
        published = bundled.schema(name)
        assert published == published | report.model_json_schema(mode="serialization"), "run scripts/schemas"
        jsonschema.validate(json.loads(report.model_dump_json()), published)
