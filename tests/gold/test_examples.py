import subprocess
import sys

import pytest

import tmgrade
from pipeline_loop import EXAMPLES, evaluate
from servers import Server, environment
from support import GOLD, ROOT, prediction

FILES = sorted(EXAMPLES.glob("*/*.json"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_an_example_has_no_findings_and_meets_its_contract(file):
    gold = tmgrade.load_gold(ROOT / "gold" / file.parent.name)
    report = tmgrade.grade(file.read_bytes(), gold, format=file.stem)
    assert (report.findings, report.contract.met) == ([], True)
    assert report.checks.passed > 0


def test_the_example_run_grades_as_its_readme_says(command):
    (line,) = [
        line for line in (EXAMPLES.parent / "README.md").read_text().splitlines() if "examples/run " in line
    ]
    done = command(*line.split()[1:], cwd=ROOT)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_loop_needs_only_a_url(tmp_path):
    with Server(tmp_path) as server:
        words = [sys.executable, ROOT / "eval/pipeline_loop.py", server.url, "first"]
        done = subprocess.run(words, env=environment(), capture_output=True, text=True, timeout=120)
    assert done.stdout == "6 of 42 slots graded, 6 valid, 36 missing.\n", done.stderr


@pytest.mark.usefixtures("graphviz")
def test_the_loop_gives_a_model_each_diagram_and_records_its_failures(server, run):
    opening = {"image": b"\x89PNG", "mermaid": b"flowchart", "svg": b"<svg"}
    by_name = {gold.system_name: system_id for system_id, gold in GOLD.items()}

    def model(context, diagram, format):
        assert diagram.startswith(opening[format])
        return (
            "I cannot see images."
            if format == "image"
            else prediction(by_name[context["system_name"]], format)
        )

    with tmgrade.Client(server.url) as client:
        slots = evaluate(client, run, model).slots
    assert (slots.graded, slots.unreadable, slots.missing) == (6, 3, 0)


def test_each_png_was_read_well_by_a_model_that_had_not_seen_the_gold():
    report = tmgrade.grade_run(EXAMPLES.parent / "from-png", formats=["image"]).report
    assert report.complete
    assert min(each.metrics["inventory_macro_f1"].value for each in report.systems) >= 0.95
    assert "gold-echo" not in {each.code for each in report.evidence.warnings}
