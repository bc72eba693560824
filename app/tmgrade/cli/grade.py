"""`tmgrade grade`: one file or a run folder, with no server."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from tmgrade.cli.calling import MAX_TOKENS, TIMEOUT, Calling, MaxCalls, MaxTokens, Timeout
from tmgrade.cli.folders import Folders, checked_gold, gold_of_file, ready_matcher, with_sheets
from tmgrade.cli.judging import JUDGE_PANEL, Judge, JudgeCommand, JudgeModel
from tmgrade.cli.options import (
    CatalogDir,
    FieldOption,
    Formats,
    GoldDir,
    JudgeOption,
    MatcherOption,
    RubricOption,
    Suite,
    Systems,
    Trials,
    named_fields,
)
from tmgrade.cli.output import show_findings, show_outline, warn
from tmgrade.core.errors import TmgradeError
from tmgrade.core.vocabulary import Rubric
from tmgrade.gold import Gold
from tmgrade.gold.catalog import Catalog, load_catalog
from tmgrade.gold.loading import GoldSet, gold_of_task, in_suite
from tmgrade.grading.matchers import choose_matcher
from tmgrade.grading.method import Method, choose_rubric, fitting_rubric
from tmgrade.grading.prediction import Grading, grade_slot, systems_in
from tmgrade.reports.judges import MATCHER
from tmgrade.reports.prediction import Report
from tmgrade.review.model import reviewer_key
from tmgrade.runs.files import RunFolder
from tmgrade.runs.folder import GradedRun, read_prediction
from tmgrade.runs.plan import Plan, Slot
from tmgrade.runs.render.outline import prediction_outline, run_outline
from tmgrade.runs.render.tables import prediction_csv, run_csv

_FINDINGS_PER_FILE_OF_A_RUN = 5


class ReportOutput(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    MD = "md"


def grade(
    context: Context,
    path: Annotated[Path, Argument(help="A threat model, or a run folder of <system_id>/<format>.json.")],
    gold: GoldDir = None,
    catalog: CatalogDir = None,
    system: Annotated[
        str | None, Option(help="The gold system that the file, or the folder, is about.")
    ] = None,
    task: Annotated[
        Path | None, Option(help="The design document that the file is about, in place of gold.")
    ] = None,
    systems: Systems = None,
    formats: Formats = None,
    trials: Trials = None,
    suite: Suite = None,
    rubric: RubricOption = None,
    field: FieldOption = None,
    matcher: MatcherOption = None,
    judge: JudgeOption = None,
    judge_model: JudgeModel = None,
    judge_command: JudgeCommand = None,
    judge_base_url: Annotated[
        str | None,
        Option("--judge-base-url", "--base-url", help="The judge's server.", rich_help_panel=JUDGE_PANEL),
    ] = None,
    timeout: Timeout = TIMEOUT,
    max_tokens: MaxTokens = MAX_TOKENS,
    max_calls: MaxCalls = None,
    reviews: Annotated[list[Path] | None, Option(help="A filled review sheet, or a folder of them.")] = None,
    closure: Annotated[
        bool, Option("--closure", help="List what closure lacks, even before any review.")
    ] = False,
    output: Annotated[ReportOutput, Option(help="json is the same as the service's.")] = ReportOutput.TEXT,
) -> None:
    """Grade a prediction or a run folder, with no server."""
    expected = [*(systems or []), *([system] if system else [])] or None
    options = Folders(
        gold, catalog, expected, formats, trials, suite, rubric, matcher, judge, fields=named_fields(field)
    )
    if task and (path.is_dir() or system or suite or reviews):
        raise TmgradeError(
            "--task takes one file, and no --system, --suite or --reviews. "
            "For a run, put the design document in a gold folder, as <system_id>/description.md."
        )
    if path.is_dir() and (judge_model or judge_command):
        raise TmgradeError("Here a model judges one file. For a run folder, use `tmgrade judge`.")
    asked = Judge.beside(Calling(timeout=timeout, max_tokens=max_tokens, max_calls=max_calls), context)
    if path.is_dir():
        sound = _show_run(options.grade(path, reviews), output, closure)
    elif systems or formats or trials:
        raise TmgradeError(
            "--systems, --formats and --trials describe a run folder. For one file, use --system."
        )
    elif judge and reviewer_key(judge) != MATCHER and not asked:
        raise TmgradeError(
            "--judge names a judge of a run folder. To have one file judged, use --judge-model."
        )
    else:
        report, judged = _grade_file(path, options, system, task, reviews, asked)
        sound = _show_file(path, report, output, closure) and judged
    raise Exit(0 if sound else 1)


def _grade_file(
    file: Path,
    options: Folders,
    system: str | None,
    task: Path | None,
    reviews: list[Path] | None,
    judge: Judge | None,
) -> tuple[Report, bool]:
    """The file's report, and whether a judge that was asked has answered everything."""
    against: Gold | GoldSet
    if task:
        against, slot, gold = gold_of_task(task.read_bytes()), None, {}
    else:
        gold = dict(checked_gold(options.gold))
        gold = in_suite(gold, options.suite) if options.suite else gold
        against, slot = gold_of_file(file, gold, system)
    systems, data = systems_in(against), read_prediction(file)
    rubric = choose_rubric(options.rubric, systems)
    if options.rubric is None and rubric == "full":
        rubric = "threats" if options.fields else _fitting_rubric(file, data)
    matcher = choose_matcher(ready_matcher(options.matcher, systems), systems)
    method = Method(rubric, matcher, load_catalog(options.catalog), fields=options.fields or {})
    graded = grade_slot(data, against, slot.format if slot else None, method)
    if reviews:
        reviewed = _reviewed_file(graded, gold, method.catalog, slot.trial if slot else 1, reviews)
        graded = replace(graded, report=reviewed)
    if judge is None:
        return graded.report, True
    return judge.report_on(
        data, graded, next((it for it in systems if it.system_id == graded.report.system_id), None)
    )


def _fitting_rubric(file: Path, data: bytes) -> Rubric:
    """Only one file, which is stored nowhere, is graded under the rubric that suits its shape."""
    rubric = fitting_rubric(data, is_json=file.suffix.lower() == ".json")
    if rubric != "full":
        warn(f"{file} is no prompt pack document, so it is graded under the rubric {rubric}.")
    return rubric


def _reviewed_file(
    graded: Grading, gold: GoldSet, catalog: Catalog, trial: int, reviews: list[Path]
) -> Report:
    report = graded.report
    if not (report.system_id and report.format and graded.score):
        raise TmgradeError("Reviews are keyed by system and format, and this file does not say both.")
    slot = Slot(report.system_id, report.format, trial)
    plan = Plan({slot.system_id: gold[slot.system_id]}, (slot.format,), trial, report.rubric)
    run = GradedRun(str(slot), plan, RunFolder(), {slot: report}, {slot: graded.score}, catalog)
    return with_sheets(run, reviews).prediction(slot)


def _show_file(file: Path, report: Report, output: ReportOutput, to_do: bool) -> bool:
    if output is ReportOutput.JSON:
        print(report.model_dump_json(indent=2))
    elif output is ReportOutput.CSV:
        print(prediction_csv(report), end="")
    elif output is ReportOutput.MD:
        print(prediction_outline(report, to_do=to_do).markdown(), end="")
    else:
        show_findings(file, report)
        if report.findings:
            print()
        show_outline(prediction_outline(report, with_findings=False, to_do=to_do))
    return report.sound


def _show_run(run: GradedRun, output: ReportOutput, to_do: bool) -> bool:
    report = run.report
    if output is ReportOutput.JSON:
        print(report.model_dump_json(indent=2))
    elif output is ReportOutput.CSV:
        print(run_csv(run.plan, run.judged_scores()), end="")
    elif output is ReportOutput.MD:
        print(run_outline(report, to_do=to_do).markdown(), end="")
    else:
        for slot, each in run.reports.items():
            show_findings(run.folder.files[slot], each, _FINDINGS_PER_FILE_OF_A_RUN)
        if report.top_findings:
            print()
        show_outline(run_outline(report, to_do=to_do))
    return report.sound
