"""`tmgrade compare`: is a run better than its baseline?"""

from pathlib import Path
from typing import Annotated

from typer import Option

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
)


def compare(
    run: Run,
    baseline: Run,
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
    baseline_reviews: Annotated[list[Path] | None, Option(help="The same, for the baseline.")] = None,
    output: OutputOption = Output.TEXT,
) -> None:
    """Compare a run with a baseline, system by system. To fail a build on the result, use gate."""
    from tmgrade.runs.decisions import comparison
    from tmgrade.runs.render.decisions import comparison_outline

    folders = Folders(
        gold, catalog, systems, formats, trials, suite, rubric, matcher, judge, fields=named_fields(field)
    )
    if on_server(url, [run, baseline], folders, reviews or baseline_reviews):
        with connect(url, token) as client:
            result = client.compare(run, baseline, judge=judge)
    else:
        result = comparison.compare(
            folder_report(folders, run, reviews), folder_report(folders, baseline, baseline_reviews)
        )
    if output is Output.MD:
        result = comparison.for_sharing(result)
    show(result, comparison_outline(result), output)
