"""`tmgrade grade`: one file or a run folder, with no server."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from tmgrade.cli.folders import Folders, checked_gold, with_sheets
from tmgrade.cli.options import CatalogDir, Formats, GoldDir, Systems, Trials
from tmgrade.cli.output import show_findings, show_outline
from tmgrade.errors import TmgradeError
from tmgrade.gold.catalog import Catalog, load_catalog
from tmgrade.gold.loading import GoldSet, find_gold
from tmgrade.grade import Graded, grade_slot
from tmgrade.limits import DEFAULT_LIMITS
from tmgrade.render.outline import prediction_outline, run_outline
from tmgrade.reports.prediction import Report
from tmgrade.reports.tables import prediction_csv, run_csv
from tmgrade.runs.folder import GradedRun, RunFolder, read_prediction, slot_of
from tmgrade.runs.plan import Plan, Slot

_FINDINGS_PER_FILE_OF_A_RUN = 5


class Output(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    MD = "md"


def grade(
    path: Annotated[Path, Argument(help="A prediction, or a run folder of <system_id>/<format>.json.")],
    gold: GoldDir = None,
    catalog: CatalogDir = None,
    system: Annotated[
        str | None, Option(help="The gold system that the file, or the folder, is about.")
    ] = None,
    systems: Systems = None,
    formats: Formats = None,
    trials: Trials = None,
    reviews: Annotated[list[Path] | None, Option(help="A filled review sheet, or a folder of them.")] = None,
    output: Annotated[Output, Option(help="json is the same as the service's.")] = Output.TEXT,
) -> None:
    """Grade a prediction or a run folder, with no server."""
    if path.is_dir():
        expected = [*(systems or []), *([system] if system else [])]
        sound = _show_run(Folders(gold, catalog, expected, formats, trials).grade(path, reviews), output)
    elif systems or formats or trials:
        raise TmgradeError(
            "--systems, --formats and --trials describe a run folder. For one file, use --system."
        )
    else:
        sound = _show_file(
            path, _grade_file(path, checked_gold(gold), load_catalog(catalog), system, reviews), output
        )
    raise Exit(0 if sound else 1)


def _grade_file(
    file: Path, gold: GoldSet, catalog: Catalog, system: str | None, reviews: list[Path] | None
) -> Report:
    # A file that lies in a run folder is graded as that slot, as it would be with the rest.
    slot = slot_of(file.absolute())
    if slot and slot.system_id not in gold:
        slot = None
    system = system or (slot.system_id if slot else None)
    against = find_gold(gold, system) if system else gold
    graded = grade_slot(
        read_prediction(file), against, catalog, slot.format if slot else None, DEFAULT_LIMITS
    )
    return (
        _reviewed_file(graded, gold, catalog, slot.trial if slot else 1, reviews)
        if reviews
        else graded.report
    )


def _reviewed_file(
    graded: Graded, gold: GoldSet, catalog: Catalog, trial: int, reviews: list[Path]
) -> Report:
    report = graded.report
    if not (report.system_id and report.format and graded.score):
        raise TmgradeError("Reviews are keyed by system and format, and this file does not say both.")
    slot = Slot(report.system_id, report.format, trial)
    plan = Plan({slot.system_id: gold[slot.system_id]}, (slot.format,), trial)
    run = GradedRun(str(slot), plan, RunFolder(), {slot: report}, {slot: graded.score}, catalog)
    return with_sheets(run, reviews).prediction(slot)


def _show_file(file: Path, report: Report, output: Output) -> bool:
    if output is Output.JSON:
        print(report.model_dump_json(indent=2))
    elif output is Output.CSV:
        print(prediction_csv(report), end="")
    elif output is Output.MD:
        print(prediction_outline(report).markdown(), end="")
    else:
        show_findings(file, report)
        if report.findings:
            print()
        show_outline(prediction_outline(report, with_findings=False))
    return report.sound


def _show_run(run: GradedRun, output: Output) -> bool:
    report = run.report
    if output is Output.JSON:
        print(report.model_dump_json(indent=2))
    elif output is Output.CSV:
        print(run_csv(run.plan, run.scores.items()), end="")
    elif output is Output.MD:
        print(run_outline(report).markdown(), end="")
    else:
        for slot, each in run.reports.items():
            show_findings(run.folder.files[slot], each, _FINDINGS_PER_FILE_OF_A_RUN)
        if report.top_findings:
            print()
        show_outline(run_outline(report))
    return report.sound
