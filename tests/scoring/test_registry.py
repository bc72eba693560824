"""One definition is all that a metric needs."""

import json
import subprocess
import sys

from metrics_page import PAGE, page
from support import GOLD_DIR, write_run

# In a process of its own, since a definition joins the registry for good.
WITH_ONE_MORE = """
import json, sys
import tmgrade.grading.metrics.definition as definition

@definition.metric("verbosity", title="Verbosity", rubric="threats", higher_is_better=False)
def verbosity(case):
    "Threats with a long text."
    return definition.fraction(1, 4, [])
"""
USE = """
from tmgrade.runs.render.tables import run_csv
from tmgrade.server.web import wording

run = tmgrade.grade_run(sys.argv[1], tmgrade.load_gold_set(sys.argv[2]))
print(json.dumps([
    run.report.metrics["verbosity"].value,
    run_csv(run.plan, run.scores.items()).splitlines()[0].split(",").index("verbosity") >= 22,
    tmgrade.gate(run.report, {"max": {"verbosity": 0.2}}).passed,
    tmgrade.compare(run.report, run.report).metrics["verbosity"].delta,
    wording.metric_title("verbosity"),
]))
"""


def test_the_manual_has_every_metric():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run scripts/docs."


def test_a_new_definition_reaches_reports_csv_gates_comparisons_and_pages(tmp_path):
    # The package is stubbed so that the definition is made before the registry is read.
    early = (
        "import importlib.util, sys\n"
        "spec = importlib.util.find_spec('tmgrade')\n"
        "tmgrade = sys.modules['tmgrade'] = importlib.util.module_from_spec(spec)\n"
    )
    code = f"{early}{WITH_ONE_MORE}\nspec.loader.exec_module(tmgrade)\n{USE}"
    printed = subprocess.check_output([sys.executable, "-c", code, write_run(tmp_path), GOLD_DIR])
    assert json.loads(printed) == [0.25, True, False, 0, "Verbosity"]
