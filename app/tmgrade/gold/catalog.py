"""The personas, AI Exchange slugs and accountability that SRF claims are checked against."""

import hashlib
import json
from collections.abc import Callable
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from tmgrade.core import bundled
from tmgrade.core.errors import InvalidCatalogError
from tmgrade.core.jsonio.validation import read_file, refuse, schema_faults


class Catalog:
    """The personas, slugs and accountability that rules check against.

    It holds only those facts, so that prose edits to the published files change no hash.
    """

    def __init__(self, facts: dict[str, Any]) -> None:
        self.personas: frozenset[str] = frozenset(facts["personas"])
        self.slugs: frozenset[str] = frozenset(facts["ai_exchange_slugs"])
        # threat id -> operating model -> accountable persona
        self.accountability: dict[str, dict[str, str]] = facts["accountability"]
        kept = {
            "personas": sorted(self.personas),
            "ai_exchange_slugs": sorted(self.slugs),
            "accountability": self.accountability,
        }
        self.packed = json.dumps(kept, sort_keys=True, separators=(",", ":")).encode()
        self.sha256 = hashlib.sha256(self.packed).hexdigest()

    def __reduce__(self) -> tuple[Callable[[bytes], "Catalog"], tuple[bytes]]:
        return unpack_catalog, (self.packed,)


@lru_cache(maxsize=16)
def unpack_catalog(packed: bytes) -> Catalog:
    return Catalog(json.loads(packed))


def load_catalog(path: str | PathLike[str] | None = None) -> Catalog:
    """The catalog in a folder with the published `personas.json` and `threats.json`; by default, ours."""
    if path is None:
        return _bundled_catalog()
    personas, threats = (_published(Path(path), name) for name in ("personas", "threats"))
    return Catalog(
        {
            "personas": [
                row["id"] for row in personas["personas"] + personas.get("sector_specializations", [])
            ],
            "ai_exchange_slugs": [row["id"] for row in threats["threats"] if _is_url(row.get("ai_exchange"))],
            "accountability": {
                row["id"]: {
                    model: who["accountable_persona"] for model, who in row.get("accountability", {}).items()
                }
                for row in threats["threats"]
            },
        }
    )


@cache
def _bundled_catalog() -> Catalog:
    return unpack_catalog((bundled.SCHEMA_DIR / "catalog.json").read_bytes())


def _published(folder: Path, name: str) -> Any:
    file = folder / f"{name}.json"
    content = read_file(file, InvalidCatalogError)
    refuse(InvalidCatalogError, file, schema_faults(f"catalog-{name}", content))
    return content


def _is_url(value: object) -> bool:
    return isinstance(value, str) and value.startswith(("https://", "http://"))
