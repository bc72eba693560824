"""`tmgrade judge` and `tmgrade score-judge`: a model or a tool as a judge, and how good any judge is."""

import shlex
import time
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
from tmgrade.cli.deciding import on_server
from tmgrade.cli.folders import Folders
from tmgrade.cli.judging import Judge
from tmgrade.cli.options import (
    CatalogDir,
    FieldOption,
    Formats,
    GoldDir,
    MatcherOption,
    RubricOption,
    Suite,
    Systems,
    Token,
    Trials,
    Url,
    connect,
    named_fields,
    report_if_allowed,
    split,
)
from tmgrade.cli.output import printable, show_section, warn
from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.numbers import interval, number
from tmgrade.core.text.phrasing import did_you_mean, plural, quote
from tmgrade.grading.matchers import model_dir
from tmgrade.grading.matching.known.files import fetch_matcher
from tmgrade.reports.judges import UnjudgedPrediction
from tmgrade.reports.run import RunReport
from tmgrade.review.model import reviewer_key
from tmgrade.runs.render.outline import Section

if TYPE_CHECKING:
    from tmgrade.client import Client
    from tmgrade.runner.judging.work import JudgeWork

_BESIDE_RECALL = {
    "mitigated_recall": "mitigated recall",
    "ruled_out_avoided": "ruled out avoided",
    "sound_fraction": "sound threats",
}
_RATES = {
    "accuracy": "accuracy",
    "true_positive_rate": "true-positive rate",
    "false_positive_rate": "false-positive rate",
    "kappa": "kappa",
}


def judge(
    context: Context,
    run: Annotated[str | None, Argument(help="A run folder, or with --url a run's name.")] = None,
    follow: Annotated[
        bool, Option("--follow", help="Keep judging the server's runs that name this judge. Needs a bound.")
    ] = False,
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
    field: FieldOption = None,
    matcher: MatcherOption = None,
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
    """Ask a model or a tool what each prediction found, and what in it is false. Run it again to resume."""
    from tmgrade.runner.judging.predictions import folder_targets, server_targets

    folders = Folders(
        gold, catalog, systems, formats, trials, suite, rubric, matcher, fields=named_fields(field)
    )
    if follow == (run is not None):
        raise TmgradeError("Give either a run, or --follow for all of a server's runs that name this judge.")
    asked = Judge(Calling.of(context), name)
    if run is None:
        if not on_server(url, [], folders, None) or dry_run:
            raise TmgradeError("--follow needs --url, and takes no --dry-run.")
        if max_calls is None and max_cost is None:
            raise TmgradeError("--follow needs a bound. Give --max-calls, or --max-cost with --price.")
        with connect(url, token) as client:
            raise Exit(0 if _follow(client, asked) else 1)
    if on_server(url, [run], folders, None):
        with connect(url, token) as client:
            work = asked.judge(server_targets(client, run, asked.name))
            report = report_if_allowed(client, run)
    elif Path(run).is_dir():
        graded = folders.grade(Path(run))
        work = asked.judge(folder_targets(graded, asked.name))
        report = graded.report
    else:
        raise TmgradeError(f"{run} is not a folder. For a server's run, give --url and its name.")
    if not work.cells:
        raise TmgradeError("There is nothing to judge: no readable prediction has known threats or a task.")
    print(printable(_progress(asked, work) + ("" if work.is_done else " Run this again to resume.")))
    if report:
        _show_judges(report, asked.name)
    raise Exit(0 if work.is_done else 1)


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
        card = exam.scorecard(matcher.identity, with_standings=False)
    else:
        asked = Judge(Calling.of(context), None)
        work = asked.judge(exam.targets)
        card = exam.scorecard(asked.model, with_standings=work.form.standings_and_ruled_out)
    parts = {"known threats": card} | ({"false threats": card.standings} if card.standings else {})
    if output == "json":
        print(card.model_dump_json(indent=2))
    else:
        rows = [("judged", *(f"{it.judged:,} of {it.cells:,}" for it in parts.values()))]
        rows += [
            (words, *(number(getattr(it, key)) for it in parts.values())) for key, words in _RATES.items()
        ]
        show_section(Section(printable(card.judge), rows, ("figure", *parts)))
    raise Exit(0 if all(it.judged == it.cells for it in parts.values()) else 1)


def _follow(client: "Client", asked: Judge) -> bool:
    """Judge until a bound is reached. Returns whether the last turn was finished."""
    from tmgrade.runner.judging.following import POLL_SECONDS, Backlog

    backlog, is_away = Backlog(client, asked.name), False
    client.runs_to_judge(asked.name)  # a wrong address or token ends it now
    warn(f"Following the runs that name the judge {asked.name}. Ctrl-C ends it.")
    while True:
        try:
            for run, predictions in backlog.turns():
                finished = _take_turn(client, asked, run, predictions)
                if asked.is_spent:
                    warn("The bound is reached. Start again to go on.")
                    return finished
            is_away = False
        except TmgradeError as error:
            if error.status < 500 and error.code != "http-error":
                raise
            if not is_away:
                warn(f"{error.detail} Waiting for the server.")
            is_away = True
        time.sleep(POLL_SECONDS)


def _take_turn(client: "Client", asked: Judge, run: str, predictions: list[UnjudgedPrediction]) -> bool:
    from tmgrade.runner.judging.predictions import server_target

    try:
        work = asked.judge(server_target(client, each, asked.name) for each in predictions)
    except TmgradeError as error:
        # What is wrong with one run, such as its deletion or a regrade, must not stop the others.
        # Nor must a provider's outage, once a call has shown that the options are right.
        is_misconfigured = error.code == "model-unavailable" and not asked.has_called
        if error.status not in (404, 409, 413, 422) or is_misconfigured:
            raise
        warn(f"{run}: {error.detail}")
        return False
    print(printable(f"{run}: {_progress(asked, work)}"), flush=True)
    return work.is_done


def _progress(asked: Judge, work: "JudgeWork") -> str:
    return f"{asked.name} has judged {work.cells - work.unjudged:,} of {plural(work.cells, 'cell')}."


def _show_judges(report: RunReport, name: str) -> None:
    rows = [
        (
            judge,
            number(it.threat_recall.value),
            interval(it.threat_recall.ci95),
            *(number(it.metrics[key].value if key in it.metrics else None) for key in _BESIDE_RECALL),
        )
        for judge, it in report.judges.items()
    ]
    print()
    show_section(
        Section("Judges", rows, ("judge", "threat recall", "95% interval", *_BESIDE_RECALL.values()))
    )
    if reviewer_key(report.judge) != reviewer_key(name):
        print(
            printable(
                f"\nFor every figure by {name}, give --judge {shlex.quote(name)} to the other commands."
            )
        )
