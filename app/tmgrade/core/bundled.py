"""Where the schemas and gold that ship with tmgrade are."""

import json
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
# A wheel holds them inside the package; a checkout holds them at its top level.
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]

GOLD_DIR = _ROOT / "gold"
SCHEMA_DIR = _ROOT / "schemas"


@cache
def schema(name: str) -> dict[str, Any]:
    """The JSON Schema in `schemas/<name>.schema.json`."""
    loaded: dict[str, Any] = json.loads((SCHEMA_DIR / f"{name}.schema.json").read_bytes())
    return loaded


def schema_names() -> list[str]:
    return sorted(file.name.removesuffix(".schema.json") for file in SCHEMA_DIR.glob("*.schema.json"))
