"""Telling which format a file is in, and refusing the others."""

import re
import unicodedata
from os import PathLike
from pathlib import Path
from typing import Any

from tmgrade.diagrams.readers.draft import Draft, build_draft
from tmgrade.diagrams.readers.mermaid import read_mermaid
from tmgrade.diagrams.readers.sketch import Sketch, UnimportableError, pick
from tmgrade.diagrams.readers.threat_dragon import read_threat_dragon
from tmgrade.diagrams.readers.tm_bom import read_tm_bom
from tmgrade.document import Document, read_json
from tmgrade.errors import TmgradeError
from tmgrade.gold.loading import parse_gold
from tmgrade.limits import DEFAULT_LIMITS
from tmgrade.text.encoding import decode, to_utf8, too_large
from tmgrade.text.escaping import one_line

_READABLE = "Import reads a Mermaid flowchart, an OWASP Threat Dragon v2 model or a TM-BOM file."
_BINARY = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"%PDF", b"PK\x03\x04", b"\x1f\x8b")
_JSON = re.compile(r'\s*(\{|/[/*]|\[\s*[\[\]{"\d])')
_LONGEST_SYSTEM_ID = 60


def import_gold(
    path: str | PathLike[str], *, system_id: str | None = None, diagram: int | None = None
) -> Draft:
    """A draft inventory that is valid gold. `diagram` picks one of a file's diagrams, counting from 1."""
    file = Path(path)
    # Every system's folder has a diagram.mmd, so there the folder's name says more.
    stem = one_line(file.absolute().parent.name if file.stem == "diagram" else file.stem)
    try:
        sketch = _read(file, diagram)
        draft = build_draft(
            sketch,
            system_id=system_id or _slug(sketch.title) or _slug(stem) or "imported-system",
            system_name=sketch.title or stem or "Imported system",
            source=one_line(file.name),
        )
    except OSError as error:
        raise UnimportableError(f"{file}: {error.strerror}.") from None
    except TmgradeError as error:
        raise UnimportableError(f"{file}: {error.detail}", **error.extra) from None
    parse_gold(draft.inventory)
    return draft


def _read(file: Path, diagram: int | None) -> Sketch:
    most = DEFAULT_LIMITS.max_body_bytes
    with file.open("rb") as stream:
        data = stream.read(most + 1)
    if len(data) > most:
        raise too_large(most)
    if data.startswith(_BINARY):
        raise UnimportableError(f"This is a picture or an archive, not text. {_READABLE}")
    text = re.sub(r"\r\n?", "\n", decode(to_utf8(data))).removesuffix("\x1a")
    if not text.strip():
        raise UnimportableError("The file is empty.")
    if _JSON.match(text):
        return _read_model(read_json(data), diagram)
    if sketch := read_mermaid(text, diagram):
        return sketch
    if text.lstrip().startswith("```json"):
        raise UnimportableError("The JSON is inside a Markdown code fence. Remove the ``` lines.")
    raise UnimportableError(f"No flowchart or JSON model starts here. {_READABLE}")


def _read_model(value: Any, diagram: int | None) -> Sketch:
    model = Document(value if isinstance(value, dict) else {})
    if "diagrams" in model.child("detail").raw:
        return read_threat_dragon(model, diagram)
    if "llm_components" in model.raw or "inventory" in model.raw:
        raise UnimportableError(f"This is a gold inventory or a prediction already. {_READABLE}")
    nodes = [node for key in ("components", "actors", "data_stores") for node in model.rows(key)]
    if "trust_zones" in model.raw or any("symbolic_name" in node.raw for node in nodes):
        return read_tm_bom(pick([model], 1 if diagram is None else diagram))
    raise UnimportableError(f"This JSON has neither detail.diagrams nor trust_zones. {_READABLE}")


def _slug(text: str) -> str:
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "-".join(re.findall(r"[a-z0-9]+", unaccented.casefold()))[:_LONGEST_SYSTEM_ID].rstrip("-")
