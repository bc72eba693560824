"""`tmgrade retest`: how often a tool that re-checks findings gives the right verdict."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from tmgrade.cli.drafts import Force, write_draft
from tmgrade.cli.output import warn
from tmgrade.core.jsonio.validation import read_file

app = Typer(no_args_is_help=True, help="Score a retest tool's verdicts against ground truth.")

Export = Annotated[Path, Argument(help="The tool's JSON export of findings and verdicts.")]


class RetestOutput(StrEnum):
    TEXT = "text"
    JSON = "json"


@app.command()
def score(
    export: Export,
    ground_truth: Annotated[Path, Argument(help="The right verdict on each finding.")],
    allow_unmatched: Annotated[
        bool, Option("--allow-unmatched", help="Pass even if the export lacks findings of the ground truth.")
    ] = False,
    output: Annotated[RetestOutput, Option(help="json is the same as the service's.")] = RetestOutput.TEXT,
) -> None:
    """Print each finding's bucket, then PASS or FAIL. Exits 1 on FAIL."""
    from tmgrade.retest import score_retest
    from tmgrade.retest.inputs import read_export, read_ground_truth
    from tmgrade.retest.table import objections, retest_table

    report = score_retest(
        read_export(read_file(export), export), read_ground_truth(read_file(ground_truth), ground_truth)
    )
    against = objections(report, allow_unmatched=allow_unmatched)
    if output is RetestOutput.JSON:
        print(report.model_dump_json(indent=2))
        for objection in against:
            warn(objection)
    else:
        print(retest_table(report, allow_unmatched=allow_unmatched))
    raise Exit(1 if against else 0)


@app.command()
def skeleton(
    export: Export,
    out: Annotated[Path | None, Option(help="The file to write. By default, stdout.")] = None,
    target: Annotated[str, Option(help="What was retested.")] = "",
    source_report: Annotated[str, Option(help="The report that the findings came from.")] = "",
    force: Force = False,
) -> None:
    """Write ground truth with the export's titles. It will not load until every TODO is filled in."""
    from tmgrade.retest import retest_skeleton
    from tmgrade.retest.inputs import read_export

    checked = read_export(read_file(export), export)
    write_draft(retest_skeleton(checked, target=target, source_report=source_report), out, force=force)
    warn("Replace each TODO with still_open, fixed or inconclusive.")
