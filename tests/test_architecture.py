"""Which libraries each part may use. `scripts/lint` holds the order of the layers."""

import ast
import re
import subprocess
import sys

import pytest

import tmgrade
from support import ROOT

PACKAGE = ROOT / "app/tmgrade"
PURE = [
    "decisions",
    "dialects",
    "exports",
    "grading",
    "metrics",
    "model",
    "reports",
    "retest",
    "review",
    "rules",
]
WORLD = {
    "fastapi",
    "starlette",
    "uvicorn",
    "sqlalchemy",
    "sqlite3",
    "httpx",
    "socket",
    "time",
    "random",
    "secrets",
}


def imports(part):
    for file in [PACKAGE / part] if part.endswith(".py") else (PACKAGE / part).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def offenders(part, forbidden):
    names = set(imports(part))
    assert names, f"{part} is gone"
    return {name for name in names if any(f"{name}.".startswith(f"{each}.") for each in forbidden)}


@pytest.mark.parametrize("part", PURE)
def test_the_grader_knows_no_web_framework_database_clock_or_network(part):
    assert not offenders(part, WORLD)


@pytest.mark.parametrize(
    ("part", "forbidden"),
    [
        ("store", {"fastapi"}),
        ("service", {"fastapi", "starlette", "httpx", "sqlalchemy.select"}),
        ("api", {"sqlalchemy", "httpx", "tmgrade.client"}),
        ("web", {"sqlalchemy", "httpx", "tmgrade.client", "tmgrade.server.store"}),
    ],
)
def test_each_layer_keeps_to_those_inside_it(part, forbidden):
    assert not offenders(part, forbidden)


def test_the_command_starts_without_the_heavy_libraries():
    code = "import sys, tmgrade.cli; tmgrade.cli.application(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {
        "fastapi",
        "sqlalchemy",
        "httpx",
        "sklearn",
        "scipy",
        "numpy",
        "openpyxl",
        "jsonschema",
        "onnxruntime",
        "inspect_ai",
        "tmgrade.formats.dialects.registry",
    }


def test_every_public_name_imports():
    assert {"grade", "load_gold", "Client", "compare", "gate", "grade_run"} <= set(tmgrade.__all__)
    assert all(callable(getattr(tmgrade, name)) for name in tmgrade.__all__)


def test_no_pattern_has_a_possessive_group_which_early_python_3_11_matches_wrongly():
    for file in PACKAGE.rglob("*.py"):
        assert not re.search(r"\)[*+?]\+", file.read_text(encoding="utf-8")), file
