"""`tmgrade judge` and `tmgrade score-judge`: a model or a tool as a judge, and how good any judge is."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Exit, Option

from tmgrade.cli.calling import (
    CONCURRENCY,
    MAX_TOKENS,
    RETRIES,
    TIMEOUT,
    BaseUrl,
    Calling,
    Command,
    Concurrency,
    DryRun,
    MaxCalls,
    MaxCost,
    MaxTokens,
    ModelName,
    ModelOptions,
    PriceOption,
    Retries,
    Timeout,
)
from tmgrade.cli.deciding import Run, on_server
from tmgrade.cli.folders import Folders
from tmgrade.cli.options import (
    CatalogDir,
    Formats,
    GoldDir,
    RubricOption,
    Suite,
    Systems,
    Token,
    Trials,
    Url,
    connect,
    report_if_allowed,
    split,
)
from tmgrade.cli.output import printable, show_section, warn
from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.numbers import interval, number
from tmgrade.core.text.phrasing import did_you_mean, plural, quote
from tmgrade.grading.matchers import model_dir
from tmgrade.grading.matching.known.files import fetch_matcher
from tmgrade.reports.run import RunReport
from tmgrade.runs.render.outline import Section

if TYPE_CHECKING:
    from tmgrade.runner.calling.batch import Batch
    from tmgrade.runner.judging.predictions import JudgeTarget, JudgeWork


def judge(
    context: Context,
    run: Run,
    name: Annotated[
        str | None, Option(help="The judge's name, as in threat_recall@NAME. By default, the model's.")
    ] = None,
    gold: GoldDir = None,
    catalog: CatalogDir = None,
    systems: Systems = None,
    formats: Formats = None,
    trials: Trials = None,
    suite: Suite = None,
    rubric: RubricOption = None,
    url: Url = None,
    token: Token = None,
    model: ModelName = None,
    command: Command = None,
    base_url: BaseUrl = None,
    model_option: ModelOptions = None,
    concurrency: Concurrency = CONCURRENCY,
    timeout: Timeout = TIMEOUT,
    retries: Retries = RETRIES,
    max_tokens: MaxTokens = MAX_TOKENS,
    price: PriceOption = None,
    max_cost: MaxCost = None,
    max_calls: MaxCalls = None,
    dry_run: DryRun = False,
) -> None:
    """Ask a model or a tool which known threats each prediction states. Run it again to resume."""
    from tmgrade.runner.judging.predictions import folder_targets, server_targets
    from tmgrade.runner.judging.request import PLACEHOLDERS
    from tmgrade.runs.verdicts.checking import enrolled_name

    calling, folders = Calling.of(context), Folders(gold, catalog, systems, formats, trials, suite, rubric)
    batch = calling.batch(PLACEHOLDERS)
    name = enrolled_name(name or batch.callee.name.rpartition("/")[2], "model", {})
    if on_server(url, [run], folders, None):
        with connect(url, token) as client:
            work = _sit(calling, batch, server_targets(client, run, name))
            report = report_if_allowed(client, run)
    elif Path(run).is_dir():
        graded = folders.grade(Path(run))
        work = _sit(calling, batch, folder_targets(graded, name))
        report = graded.report
    else:
        raise TmgradeError(f"{run} is not a folder. For a server's run, give --url and its name.")
    left = work.cells - work.judged
    more = " The rest are unjudged, not misses. Run this again to resume." if left else ""
    print(printable(f"{name} has judged {work.judged} of {plural(work.cells, 'cell')}.{more}"))
    if report:
        _show_judges(report)
    raise Exit(1 if left else 0)


def score_judge(
    context: Context,
    labelled: Annotated[
        Path | None, Argument(help="A labelled set. By default, eval/labelled of tmgrade's checkout.")
    ] = None,
    systems: Annotated[list[str] | None, Option(help="Only these systems, comma-separated.")] = None,
    output: Literal["text", "json"] = "text",
    model: ModelName = None,
    command: Command = None,
    base_url: BaseUrl = None,
    model_option: ModelOptions = None,
    concurrency: Concurrency = CONCURRENCY,
    timeout: Timeout = TIMEOUT,
    retries: Retries = RETRIES,
    max_tokens: MaxTokens = MAX_TOKENS,
    price: PriceOption = None,
    max_cost: MaxCost = None,
    max_calls: MaxCalls = None,
    dry_run: DryRun = False,
) -> None:
    """Score a judge on a labelled set: a model, a tool, or by default the built-in matcher."""
    from tmgrade.runner.judging.labelled import OWN_SET, LabelledSet
    from tmgrade.runner.judging.request import PLACEHOLDERS
    from tmgrade.runner.judging.scorecard import Exam

    if labelled is None and not OWN_SET.is_dir():
        raise TmgradeError(
            "Name a labelled set. tmgrade's own is not installed: it is eval/labelled in a checkout."
        )
    chosen = LabelledSet(labelled or OWN_SET)
    every = chosen.systems()
    for system in sorted(set(split(systems) or ()) - set(every)):
        raise TmgradeError(f"The set has no system {quote(system)}.{did_you_mean(system, every)}")
    exam = Exam(chosen, sorted(set(split(systems) or every)))
    if model is None and command is None:
        matcher = fetch_matcher(model_dir())
        if chosen.folder.resolve() == OWN_SET.resolve():
            warn(
                "warning: The matcher was fitted to this set, so these figures flatter it. Use eval/held-out."
            )
        exam.put_to(matcher)
        card = exam.scorecard(matcher.identity)
    else:
        calling = Calling.of(context)
        batch = calling.batch(PLACEHOLDERS)
        _sit(calling, batch, exam.targets())
        card = exam.scorecard(batch.callee.name)
    if output == "json":
        print(card.model_dump_json(indent=2))
    else:
        figures = {
            "accuracy": card.accuracy,
            "true-positive rate": card.true_positive_rate,
            "false-positive rate": card.false_positive_rate,
            "kappa": card.kappa,
        }
        title = printable(f"{card.judge} judged {card.judged:,} of {plural(card.cells, 'labelled cell')}")
        show_section(Section(title, [(key, number(it)) for key, it in figures.items()], ("figure", "value")))
    raise Exit(0 if card.judged == card.cells else 1)


def _sit(calling: Calling, batch: "Batch", targets: Iterable["JudgeTarget"]) -> "JudgeWork":
    from tmgrade.runner.judging.predictions import JudgeWork

    work = JudgeWork(batch.callee.name)
    for target in targets:
        work.add(target)
    if not work.cells:
        raise TmgradeError(
            "There is nothing to judge: no readable prediction is of a system with known threats."
        )
    calling.announce(batch, work.jobs)
    work.judge_the_empty()
    calling.work(batch, work.jobs)
    return work


def _show_judges(report: RunReport) -> None:
    rows = [
        (name, f"{it.judged}/{it.expected}", number(it.threat_recall.value), interval(it.threat_recall.ci95))
        for name, it in report.judges.items()
    ]
    print()
    show_section(Section("Judges", rows, ("judge", "judged", "threat recall", "95% interval")))
