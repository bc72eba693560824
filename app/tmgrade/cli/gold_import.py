"""`tmgrade gold import`: draft gold from a diagram or a threat model that a team already has."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tmgrade.cli.drafts import Force, write_draft, write_drafts
from tmgrade.cli.options import FieldOption, named_fields
from tmgrade.cli.output import warn
from tmgrade.core import bundled
from tmgrade.core.vocabulary import CLASSES, FLOWS
from tmgrade.gold.loading import DESCRIPTION, INVENTORY_FILE, THREATS_FILE, load_gold

if TYPE_CHECKING:
    from tmgrade.gold.importing import Draft


def import_file(
    file: Annotated[
        Path, Argument(help="A Mermaid flowchart (also in Markdown), or a threat model in any dialect.")
    ],
    out: Annotated[
        Path | None,
        Option(help="The system's folder, for its files. By default the inventory goes to stdout."),
    ] = None,
    system_id: Annotated[
        str | None, Option(help="By default the name of the --out folder, else made from the file's title.")
    ] = None,
    diagram: Annotated[
        int | None, Option(min=1, help="Import only this one of the file's diagrams, counting from 1.")
    ] = None,
    threats: Annotated[
        Path | None, Option(help="A second file, such as a table, whose threats are added.")
    ] = None,
    suite: Annotated[
        str | None, Option(help="The suite that the system belongs to. Without it, the default one.")
    ] = None,
    field: FieldOption = None,
    force: Force = False,
) -> None:
    """Draft a gold system from a diagram or a threat model. What was guessed or dropped is on stderr."""
    from tmgrade.gold.importing import import_gold
    from tmgrade.grading.matching.placing import Placer

    folder = out.resolve().name if out else ""
    if not system_id and re.fullmatch(bundled.schema("gold")["properties"]["system_id"]["pattern"], folder):
        system_id = folder
    drafted = partial(
        import_gold,
        system_id=system_id,
        suite=suite,
        fields=named_fields(field),
        placing=lambda gold: Placer(gold, {}).place,
    )
    draft = drafted(file, diagram=diagram, threats=threats)
    there = out / INVENTORY_FILE if out and (out / INVENTORY_FILE).exists() else None
    # Threats alone join the system that is there: they have no inventory to put in place of its own.
    joins = there and (there.samefile(file) or (FLOWS not in draft.inventory and not threats))
    if there and joins and not threats:
        draft = drafted(there, threats=file)
    if there and joins and suite and load_gold(there).suite != suite:
        joins = False  # the inventory changes after all, which takes --force
    if out:
        files: dict[str, object] = {
            INVENTORY_FILE: None if joins else draft.inventory,
            THREATS_FILE: draft.threats,
        }
        # A description that is there is the task of runs that were made, so --force spares it.
        if draft.description and not (out / DESCRIPTION).exists():
            files[DESCRIPTION] = f"{draft.description}\n"
        write_drafts({out / name: content for name, content in files.items() if content}, force=force)
    else:
        write_draft(draft.inventory, None, force=force)
    _report(draft, folder if out else None)


def _report(draft: "Draft", folder: str | None) -> None:
    inventory = draft.inventory
    for note in draft.notes:
        warn(f"{note.kind}: {note.message}")
    counts = [f"{kind} {len(inventory[kind])}" for kind in CLASSES if kind in inventory] or ["no inventory"]
    if draft.threats:
        counts.append(f"known threats {len(draft.threats['threats'])}")
    warn(f"Drafted {inventory['system_id']}: {', '.join(counts)}.")
    if folder is None and draft.threats:
        warn(f"The known threats were not written. --out DIR writes them to {THREATS_FILE}.")
    if folder is not None and draft.description:
        warn(f"Models are shown {DESCRIPTION}, so see that it gives no known threat away.")
    if folder is not None and "suite" not in inventory:
        warn("Once uploaded, it joins the server's default suite. --suite NAME keeps it apart.")
    if folder is not None and folder != inventory["system_id"]:
        warn(f"To use it among other systems, rename its folder to {inventory['system_id']}.")
