"""`tmgrade run`: each system's task to a model or a tool, and the answers to a folder or a server."""

import os
from dataclasses import replace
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
    GoldDir,
    Metadata,
    Suite,
    Systems,
    Token,
    Trials,
    Url,
    connect,
    pairs,
    report_if_allowed,
    split,
)
from tmgrade.cli.output import show_outline, warn
from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.encoding import UNICODE_OR_WINDOWS, decode
from tmgrade.core.vocabulary import Rubric
from tmgrade.gold.loading import load_all_gold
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
        bool, Option("--retry-failed", help="Call again where a call failed. Poor answers stay.")
    ] = False,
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
    requested = RequestedOptions(split(systems), suite, split(formats), trials, rubric, labels, judge)
    report: RunReport | None
    if url and Path(run).name == run:
        if gold and gold != [*map(Path, os.environ.get("TMGRADE_GOLD", "").split(os.pathsep))]:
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
        destination = FolderDestination(Path(run), load_all_gold(gold))
        _fill(destination, calling, requested, prompt, retry_failed, asked)
        graded = Folders(gold, catalog, None, None, None).grade(Path(run))
        judged = asked is None or asked.judge(folder_targets(graded, asked.name)).is_done
        report = (graded.by(judge) if judge else graded).report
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
    """Returns whether every call that the run needed was answered."""
    from tmgrade.runner.answering.planning import jobs_for, recipe_for
    from tmgrade.runner.answering.tasks import PLACEHOLDERS, prompt_version

    batch, begun = calling.batch(PLACEHOLDERS), destination.begun()
    recipe = recipe_for(destination, requested, begun)
    instructions = _instructions(calling, prompt, recipe.rubric)
    recipe.model, recipe.model_options = batch.callee.name, calling.options_in_words
    recipe.prompt_version = prompt_version(instructions) if instructions else None
    if begun:
        recipe.require_continues(begun, destination.filled(begun, count_failures=True))
    jobs = jobs_for(destination, recipe, instructions, retry=retry)
    if judge:
        warn(f"{judge.model} then judges each answer, in a call or more, within the same bounds.")
    calling.announce(batch, jobs)
    destination.begin(recipe)
    calling.work(batch, jobs)
    if judge:
        judge.charge(batch)
    if batch.failures:
        warn("A failed call is stored as unreadable, and counts 0. To call again, add --retry-failed.")
    return batch.made == len(jobs) and not batch.failures


def _instructions(calling: Calling, prompt: Path | None, rubric: Rubric) -> str:
    from tmgrade.gold.prompts import plain_prompt

    if calling.command is None or "{prompt}" in calling.command:
        return _read_prompt(prompt) if prompt else plain_prompt(rubric)
    if prompt:
        raise TmgradeError(
            "The command would never see --prompt. Give it {prompt}, the path of the whole text."
        )
    return ""


def _read_prompt(file: Path) -> str:
    try:
        instructions = decode(file.read_bytes(), UNICODE_OR_WINDOWS)
    except TmgradeError as error:
        raise TmgradeError(f"{file}: {error.detail}") from None
    if not instructions.strip():
        raise TmgradeError(f"{file} is empty, so it is no prompt.")
    return instructions
