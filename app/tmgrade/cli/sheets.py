"""`tmgrade sheets`: blank review sheets for a run folder, with no server."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tmgrade.cli.folders import Folders
from tmgrade.cli.options import (
    FieldOption,
    Formats,
    GoldDir,
    RubricOption,
    Suite,
    Systems,
    Trials,
    named_fields,
    split,
)
from tmgrade.cli.output import printable, warn
from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import listing


def sheets(
    folder: Annotated[Path, Argument(help="A run folder of <system_id>/<format>.json, or of any dialect.")],
    out: Annotated[Path, Option(help="The folder to write to. Nothing in it is overwritten.")],
    reviewer: Annotated[list[str], Option(help="The reviewers' ids, comma-separated.")],
    csv: Annotated[bool, Option("--csv", help="Three CSV files for each reviewer, not a workbook.")] = False,
    gold: GoldDir = None,
    systems: Systems = None,
    formats: Formats = None,
    trials: Trials = None,
    suite: Suite = None,
    rubric: RubricOption = None,
    field: FieldOption = None,
) -> None:
    """Write blank review sheets for a run folder, with one prediction of each system."""
    from tmgrade.review.blank import blank_csv
    from tmgrade.review.rows import SHEETS
    from tmgrade.review.workbook import blank_workbook
    from tmgrade.runs.folder_reviews import entries_of

    reviewers = split(reviewer) or []
    if not reviewers or len(set(map(normalise, reviewers))) < len(reviewers):
        raise TmgradeError("--reviewer takes ids that differ in more than letter case and punctuation.")
    # Sheets show no score, so nothing needs matching.
    run = Folders(
        gold, None, systems, formats, trials, suite, rubric, matcher="none", fields=named_fields(field)
    ).grade(folder)
    entries = entries_of(run)
    if left_out := sorted(run.plan.gold.keys() - {each.subject.system_id for each in entries}):
        warn(f"warning: There is nothing to review for {listing(left_out)}.")

    files: dict[Path, bytes] = {}
    for who in reviewers:
        if csv:
            files |= {out / f"{normalise(who)}-{name}.csv": blank_csv(name, entries, who) for name in SHEETS}
        else:
            files[out / f"{normalise(who)}.xlsx"] = blank_workbook(entries, who)
    if taken := [file.name for file in files if file.exists()]:
        raise TmgradeError(
            f"{out} already has {listing(taken)}, which may hold answers. Choose another --out."
        )
    out.mkdir(parents=True, exist_ok=True)
    for file, content in files.items():
        file.write_bytes(content)
        print(printable(str(file)))
