"""`tmgrade read`: what is read of a file, with nothing graded."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from tmgrade.cli.folders import gold_of_file
from tmgrade.cli.options import FieldOption, GoldDir, named_fields
from tmgrade.cli.output import show_outline
from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.gold import Gold
from tmgrade.gold.loading import identify, load_all_gold
from tmgrade.runs.folder import read_prediction
from tmgrade.runs.render.threats import threats_outline


def read(
    file: Annotated[Path, Argument(help="A threat model in any dialect.")],
    system: Annotated[str | None, Option(help="The gold system to place each threat in.")] = None,
    gold: GoldDir = None,
    field: FieldOption = None,
    output: Annotated[
        Literal["text", "json", "md"], Option(help="json is the same as the service's.")
    ] = "text",
) -> None:
    """Show the threats that are read from a file. Exits 1 if a part of it could not be read."""
    from tmgrade.formats.dialects.registry import read_model
    from tmgrade.grading.threats import threat_list

    try:
        model = read_model(read_prediction(file), fields=named_fields(field))
    except UnreadableDocumentError as error:
        raise UnreadableDocumentError(f"{file}: {error.detail}") from None
    systems = load_all_gold(gold)
    against, _ = gold_of_file(file, systems, system)
    named = model.system_id if model.system_id in systems else ""
    listed = threat_list(
        model, against if isinstance(against, Gold) else identify(systems, named, model.system_name)[0]
    )
    if output == "json":
        print(listed.model_dump_json(indent=2))
    elif output == "md":
        print(threats_outline(file.name, listed).markdown(), end="")
    else:
        show_outline(threats_outline(file.name, listed))
    raise Exit(1 if any(remark.kind == "unread" for remark in model.remarks) else 0)
