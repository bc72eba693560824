"""What the code may import. The contracts are in pyproject.toml."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import tmgrade
from servers import COMMAND
from support import ROOT

PACKAGE = ROOT / "app/tmgrade"


def imports(folder):
    for file in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_contracts_on_imports_hold():
    words = [COMMAND.with_name("lint-imports"), "--no-logo", "--no-cache"]
    done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_only_the_store_writes_queries():
    assert "sqlalchemy.select" in set(imports(PACKAGE / "server/store"))
    assert "sqlalchemy.select" not in set(imports(PACKAGE / "server/service"))


def test_every_library_that_is_imported_is_declared():
    def plain(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [needs for name, needs in project["optional-dependencies"].items() if name != "dev"]
    declared = {plain(need) for needs in (project["dependencies"], *extras) for need in needs}
    libraries = {name.partition(".")[0] for name in imports(PACKAGE)} - sys.stdlib_module_names - {"tmgrade"}
    owners = packages_distributions()
    assert not {name for name in libraries if not declared & set(map(plain, owners.get(name, [name])))}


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
