"""`tmgrade gold import`: a draft inventory from a diagram that a team already has."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tmgrade import bundled
from tmgrade.cli.drafts import Force, write_draft
from tmgrade.cli.output import warn
from tmgrade.gold.loading import INVENTORY_FILE
from tmgrade.vocabulary import CLASSES


def import_file(
    file: Annotated[
        Path, Argument(help="A Mermaid flowchart (also in Markdown), a Threat Dragon v2 model or a TM-BOM.")
    ],
    out: Annotated[
        Path | None, Option(help="The system's folder, for its inventory.json. By default, stdout.")
    ] = None,
    system_id: Annotated[
        str | None, Option(help="By default the name of the --out folder, else made from the file's title.")
    ] = None,
    diagram: Annotated[
        int | None, Option(min=1, help="Import only this one of the file's diagrams, counting from 1.")
    ] = None,
    force: Force = False,
) -> None:
    """Draft a gold inventory from a diagram. What was guessed or dropped is listed on stderr."""
    from tmgrade.gold.importing import import_gold

    folder = out.resolve().name if out else ""
    if not system_id and re.fullmatch(bundled.schema("gold")["properties"]["system_id"]["pattern"], folder):
        system_id = folder
    inventory, notes = import_gold(file, system_id=system_id, diagram=diagram)
    write_draft(inventory, out and out / INVENTORY_FILE, force=force)
    for note in notes:
        warn(f"{note.kind}: {note.message}")
    counts = ", ".join(f"{kind} {len(inventory[kind])}" for kind in CLASSES)
    warn(f"Drafted {inventory['system_id']}: {counts}.")
    if out and folder != inventory["system_id"]:
        warn(f"To use it among other systems, rename its folder to {inventory['system_id']}.")
