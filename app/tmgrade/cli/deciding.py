"""What `compare` and `gate` share: where their runs are, and how they print."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tmgrade.cli.folders import Folders
from tmgrade.cli.output import show_outline
from tmgrade.core.errors import TmgradeError
from tmgrade.reports.base import Model
from tmgrade.reports.run import RunReport
from tmgrade.runs.render.outline import Outline


class Output(StrEnum):
    TEXT = "text"
    JSON = "json"
    MD = "md"


Run = Annotated[str, Argument(help="A run folder, or with --url a run's name.")]
Reviews = Annotated[list[Path] | None, Option(help="The run folder's review sheets, or a folder of them.")]
OutputOption = Annotated[Output, Option(help="json is the service's. md leaves out private answers.")]


def folder_report(folders: Folders, run: str, reviews: list[Path] | None = None) -> RunReport:
    if not Path(run).is_dir():
        raise TmgradeError(f"{run} is not a folder. For a server's runs, give --url and their names.")
    return folders.grade(Path(run), reviews).report


def on_server(
    url: str | None, runs: Sequence[str | None], folders: Folders, reviews: list[Path] | None
) -> bool:
    """Whether the runs are a server's. No run's name has a slash, so ./run is always a folder."""
    if not url or any(Path(run).name != run for run in runs if run):
        return False
    if (
        folders.systems
        or folders.formats
        or folders.trials
        or folders.suite
        or folders.rubric
        or folders.fields
        or folders.matcher
        or reviews
    ):
        raise TmgradeError(
            "A server knows its runs' slots and reviews. For run folders, write them with a slash, as ./run."
        )
    return True


def show(result: Model, outline: Outline, output: Output) -> None:
    if output is Output.JSON:
        print(result.model_dump_json(indent=2))
    elif output is Output.MD:
        print(outline.markdown(), end="")
    else:
        show_outline(outline)
