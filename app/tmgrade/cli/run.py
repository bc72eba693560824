"""`tmgrade run`: each system's task to a model or a tool, and the answers to a folder or a server."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
from tmgrade.cli.folders import Folders
from tmgrade.cli.judging import Judge, JudgeBaseUrl, JudgeCommand, JudgeModel, JudgePrice
from tmgrade.cli.options import (
    CatalogDir,
    FieldOption,
    GoldDir,
    Metadata,
    Suite,
    Systems,
    Token,
    Trials,
    Url,
    connect,
    named_fields,
    pairs,
    report_if_allowed,
    split,
)
from tmgrade.cli.output import show_outline, warn
from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import plural
from tmgrade.core.vocabulary import Rubric
from tmgrade.reports.run import RunReport
from tmgrade.runs.render.outline import run_outline

if TYPE_CHECKING:
    from tmgrade.runner.answering.destinations import Destination
    from tmgrade.runner.answering.recipe import RequestedOptions


def run(
    context: Context,
    run: Annotated[str, Argument(help="A run folder, or with --url a run's name. ./run is always a folder.")],
    suite: Suite = None,
    systems: Systems = None,
    formats: Annotated[
        list[str] | None,
        Option(help="Comma-separated. By default text if every system has a description, else mermaid."),
    ] = None,
    trials: Trials = None,
    rubric: Annotated[
        Rubric | None, Option(help="By default, threats. The plain prompt meets inventory too, but not full.")
    ] = None,
    prompt: Annotated[
        Path | None, Option(help="Instructions in place of the plain prompt. The task follows them.")
    ] = None,
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Also ask again after a refusal or a token limit.")
    ] = False,
    field: FieldOption = None,
    metadata: Metadata = None,
    gold: GoldDir = None,
    catalog: CatalogDir = None,
    url: Url = None,
    token: Token = None,
    model: ModelName = None,
    command: Command = None,
    base_url: BaseUrl = None,
    model_option: ModelOptions = None,
    judge: Annotated[
        str | None, Option(help="The run's judge. By default --judge-model's name, else the matcher.")
    ] = None,
    judge_model: JudgeModel = None,
    judge_command: JudgeCommand = None,
    judge_base_url: JudgeBaseUrl = None,
    judge_price: JudgePrice = None,
    concurrency: Concurrency = CONCURRENCY,
    timeout: Timeout = TIMEOUT,
    retries: Retries = RETRIES,
    max_tokens: MaxTokens = MAX_TOKENS,
    price: PriceOption = None,
    max_cost: MaxCost = None,
    max_calls: MaxCalls = None,
    dry_run: DryRun = False,
) -> None:
    """Give each system's task to a model or a tool, and grade the answers. Run it again to resume."""
    from tmgrade.runner.answering.destinations import FolderDestination, ServerDestination
    from tmgrade.runner.answering.recipe import RequestedOptions
    from tmgrade.runner.judging.predictions import folder_targets

    calling = Calling.of(context)
    asked = Judge.beside(calling, context)
    if judge_model and command:  # what only a model takes is then the judge's
        calling = replace(calling, base_url=None, price=None, max_cost=None)
    labels, judge = pairs(metadata, "--metadata"), asked.name if asked else judge
    requested = RequestedOptions(
        split(systems), suite, split(formats), trials, rubric, labels, judge, named_fields(field)
    )
    report: RunReport | None
    if url and Path(run).name == run:
        if (source := context.get_parameter_source("gold")) and source.name == "COMMANDLINE":
            raise TmgradeError(
                "A server has its own gold. Upload yours, and name it with --suite or --systems."
            )
        with connect(url, token) as client:
            answered = _fill(ServerDestination(client, run), calling, requested, prompt, retry_failed, asked)
            judged = asked is None or asked.judge_if_allowed(client, run)
            if (report := report_if_allowed(client, run)) is None:
                warn("This token may not read the run's report.")
                raise Exit(0 if answered and judged else 1)
    else:
        destination = FolderDestination(Path(run), gold)
        _fill(destination, calling, requested, prompt, retry_failed, asked)
        graded = Folders(gold, catalog, None, None, None).grade(Path(run))
        judged = asked is None or asked.judge(folder_targets(graded, asked.name)).is_done
        report = (graded.by(judge) if judge else graded).report
    if report.slots.missing < report.slots.expected:
        show_outline(run_outline(report))
    raise Exit(0 if report.sound and judged else 1)


def _fill(
    destination: "Destination",
    calling: Calling,
    requested: "RequestedOptions",
    prompt: Path | None,
    retry: bool,
    judge: Judge | None,
) -> bool:
    """Make the calls that the run needs, and return whether every slot then has an answer."""
    from tmgrade.runner.answering.planning import jobs_for, recipe_for
    from tmgrade.runner.answering.stored import kept_in_words, kept_of
    from tmgrade.runner.answering.tasks import PLACEHOLDERS, prompt_version

    batch, begun = calling.batch(PLACEHOLDERS), destination.begun()
    recipe = recipe_for(destination, requested, begun)
    instructions = _instructions(calling, prompt, recipe.rubric)
    recipe.model, recipe.model_options = batch.callee.name, calling.options_in_words
    recipe.prompt_version = prompt_version(instructions) if instructions else None
    if begun:
        recipe.require_continues(begun, kept_of(destination.filled(begun), retry=retry).keys())
    kept = kept_of(destination.filled(recipe), retry=retry)
    jobs = jobs_for(destination, recipe, instructions, kept.keys())
    recipe.begun_at = begun.begun_at if begun and kept else datetime.now(UTC)
    if kept:
        warn(kept_in_words(kept.values(), recipe.begun_at))
    if judge:
        warn(f"{judge.model} then judges each answer, in a call or more, within the same bounds.")
    calling.announce(batch, jobs)
    destination.begin(recipe)
    calling.work(batch, jobs)
    if judge:
        judge.charge(batch)
    failed = sum(each.is_failed_call for each in kept.values())
    failed += sum(count for failure, count in batch.failures.items() if failure.is_the_models)
    if failed:
        warn(f"{plural(failed, 'failed call')} stored, counting 0. To ask again, add --retry-failed.")
    if lost := sum(count for failure, count in batch.failures.items() if not failure.is_the_models):
        warn(
            f"{plural(lost, 'slot')} left empty, through no fault of the model. The same command asks again."
        )
    return batch.made == len(jobs) and not failed and not lost


def _instructions(calling: Calling, prompt: Path | None, rubric: Rubric) -> str:
    from tmgrade.gold.prompts import plain_prompt
    from tmgrade.runner.answering.tasks import read_prompt

    if calling.command is None or "{prompt}" in calling.command:
        return read_prompt(prompt) if prompt else plain_prompt(rubric)
    if prompt:
        raise TmgradeError(
            "The command would never see --prompt. Give it {prompt}, the path of the whole text."
        )
    return ""
