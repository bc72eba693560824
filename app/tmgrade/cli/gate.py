"""`tmgrade gate`: may a run ship?"""

from pathlib import Path
from typing import Annotated, get_args

from typer import Exit, Option

from tmgrade.cli.deciding import Output, OutputOption, Reviews, Run, folder_report, on_server, show
from tmgrade.cli.folders import Folders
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
    Token,
    Trials,
    Url,
    connect,
    named_fields,
    pairs,
    split,
)
from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import quote
from tmgrade.reports.comparison import Mismatch
from tmgrade.reports.gate import Gate, Requirement

_LIMIT = "METRIC=NUMBER"


def gate(
    run: Run,
    file: Annotated[Path | None, Option(help="A gate in TOML or JSON. The other options add to it.")] = None,
    floors: Annotated[list[str] | None, Option("--min", metavar=_LIMIT, help="A floor.")] = None,
    ceilings: Annotated[
        list[str] | None, Option("--max", metavar=_LIMIT, help="A ceiling; for usage, on the mean.")
    ] = None,
    baseline: Annotated[str | None, Option(help="The folder, or the run, to compare with.")] = None,
    max_drop: Annotated[
        list[str] | None, Option(metavar=_LIMIT, help="How far a metric may fall below the baseline.")
    ] = None,
    not_worse: Annotated[
        list[str] | None,
        Option(metavar="METRIC", help="Fail if it is worse, or fell in runs too small to tell."),
    ] = None,
    require: Annotated[list[str] | None, Option(help=f"Any of {', '.join(get_args(Requirement))}.")] = None,
    allow: Annotated[
        list[str] | None,
        Option(help=f"Differences to accept: {', '.join(get_args(Mismatch))}."),
    ] = None,
    junit: Annotated[Path | None, Option(help="Also write JUnit XML here.")] = None,
    markdown: Annotated[Path | None, Option(help="Also write a summary for a pull request here.")] = None,
    output: OutputOption = Output.TEXT,
    url: Url = None,
    token: Token = None,
    gold: GoldDir = None,
    catalog: CatalogDir = None,
    systems: Systems = None,
    formats: Formats = None,
    trials: Trials = None,
    suite: Suite = None,
    rubric: RubricOption = None,
    field: FieldOption = None,
    matcher: MatcherOption = None,
    judge: JudgeOption = None,
    reviews: Reviews = None,
) -> None:
    """Hold a run to floors, ceilings, drops and requirements. Exits 1 if any check fails."""
    from tmgrade.runs.decisions import gating
    from tmgrade.runs.decisions.gate_reader import parse_gate, read_gate
    from tmgrade.runs.render.decisions import gate_junit, gate_outline

    filed = read_gate(file) if file else Gate()
    wanted = parse_gate(
        {
            "min": filed.min | _limits(floors, "--min"),
            "max": filed.max | _limits(ceilings, "--max"),
            "max_drop": filed.max_drop | _limits(max_drop, "--max-drop"),
            # An empty --baseline, as from an unset variable, is refused and not dropped.
            "baseline": filed.baseline if baseline is None else baseline,
            "judge": filed.judge if judge is None else judge,
            "not_worse": [*filed.not_worse, *(split(not_worse) or [])],
            "require": [*filed.require, *(split(require) or [])],
            "allow": [*filed.allow, *(split(allow) or [])],
        }
    )
    folders = Folders(
        gold,
        catalog,
        systems,
        formats,
        trials,
        suite,
        rubric,
        matcher,
        wanted.judge,
        fields=named_fields(field),
    )
    if on_server(url, [run, wanted.baseline], folders, reviews):
        with connect(url, token) as client:
            result = client.gate(run, wanted)
    else:
        report = folder_report(folders, run, reviews)
        result = gating.gate(
            report, wanted, folder_report(folders, wanted.baseline) if wanted.baseline else None
        )

    outline = gate_outline(result)
    # The files come first: a pipe that closes early must not cost CI its report.
    for path, text in ((junit, gate_junit(result)), (markdown, outline.markdown())):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", errors="replace")
    show(result, outline, output)
    raise Exit(0 if result.passed else 1)


def _limits(values: list[str] | None, option: str) -> dict[str, float]:
    limits = {}
    for name, text in pairs(values, option).items():
        try:
            limits[name] = float(text)
        except ValueError:
            raise TmgradeError(f"{option} {name} takes a number such as 0.85, not {quote(text)}.") from None
    return limits
