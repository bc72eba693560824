"""From what files hold to a system's inventory and known threats."""

import re
import unicodedata
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.phrasing import quote
from tmgrade.formats.diagrams.readers.draft import build_draft
from tmgrade.formats.diagrams.readers.sketch import Note, UnimportableError
from tmgrade.formats.model.fields import check_fields
from tmgrade.gold.importing.files import Contents, Fields, naming, read_contents, read_threats
from tmgrade.gold.importing.known import Placing, known_threats
from tmgrade.gold.loading import parse_gold

_LONGEST_SYSTEM_ID = 60
_UNCHECKED = "A draft that nobody has checked."


@dataclass
class Draft:
    """An `inventory` for a person to check, and `notes` on what to look at first.

    `threats` is the content of a threats.json, where there are any. `description` is what the file says of
    the system, for a description.md.
    """

    inventory: dict[str, Any]
    notes: list[Note]
    threats: dict[str, Any] | None = None
    description: str = ""


def import_gold(
    path: str | PathLike[str],
    *,
    system_id: str | None = None,
    diagram: int | None = None,
    threats: str | PathLike[str] | None = None,
    placing: Placing | None = None,
    suite: str | None = None,
    fields: Fields = None,
) -> Draft:
    """A draft that is valid gold.

    `diagram` picks one of a file's diagrams, counting from 1. `threats` is a second file, whose threats are
    added. Without `placing`, a threat is on an element only where a file links it or gives its exact name.
    `fields` names the columns or keys of the threats.
    """
    check_fields(fields or {})
    contents = read_contents(Path(path), diagram, fields)
    sources = [contents, *([read_threats(Path(threats), fields)] if threats else [])]
    # A second file's links are into an inventory of its own.
    found = [
        threat if each is contents else replace(threat, referent="")
        for each in sources
        for threat in each.model.threats
    ]
    with naming(contents.file):
        if contents.finished and not found:
            raise UnimportableError(
                "This is a gold inventory already. --threats FILE adds known threats to it."
            )
        if not (contents.sketch.nodes or any(threat.says.strip() for threat in found)):
            raise UnimportableError("It has no nodes and no threats, so there is nothing to import.")
    inventory, linked = (contents.finished, {}) if contents.finished else _inventory(contents, system_id)
    inventory = inventory | {"suite": suite} if suite is not None else inventory
    gold = parse_gold(inventory, path=contents.file) if contents.finished else parse_gold(inventory)
    with naming(sources[-1].file):
        rows, notes = known_threats(found, gold, linked, placing)
    notes = [*contents.sketch.notes, *(note for each in sources for note in each.notes), *notes]
    draft = Draft(inventory, sorted(dict.fromkeys(notes), key=lambda note: note.kind))
    draft.description = "\n\n".join(filter(None, (each.model.description for each in sources)))
    if rows:
        origins = " and ".join(each.origin for each in sources if each.model.threats)
        draft.threats = {"provenance": f"Imported from {origins}. {_UNCHECKED}", "threats": rows}
        parse_gold(inventory, threats=draft.threats)
    return draft


def _inventory(contents: Contents, system_id: str | None) -> tuple[dict[str, Any], dict[str, str]]:
    """The inventory, and the id in it of each thing that a threat may be linked to."""
    file, sketch = contents.file, contents.sketch
    # Every system's folder has a diagram.mmd, so there the folder's name says more.
    stem = one_line(file.absolute().parent.name if file.stem == "diagram" else file.stem)
    title = sketch.title or one_line(contents.model.system_name) or contents.heading
    slugs = map(_slug, (contents.model.system_id, title, stem))
    inventory = {
        "system_id": system_id or next(filter(None, slugs), "imported-system"),
        "system_name": title or stem or "Imported system",
        "provenance": f"Imported from {contents.origin}. {_UNCHECKED}",
    }
    if not title and file.stem != "diagram":
        sketch.guessed(f"The file does not name the system, so it is {quote(inventory['system_name'])}.")
    if not sketch.nodes:
        return inventory, {}
    lists, ids = build_draft(sketch)
    return inventory | lists, {referent: ids[part] for referent, part in contents.referents.items()}


def _slug(text: str) -> str:
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "-".join(re.findall(r"[a-z0-9]+", unaccented.casefold()))[:_LONGEST_SYSTEM_ID].rstrip("-")
