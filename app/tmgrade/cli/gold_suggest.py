"""`tmgrade gold suggest`: what a run's reviewers and judges teach, as drafts for gold."""

from pathlib import Path
from typing import TYPE_CHECKING

from tmgrade.cli.deciding import Reviews, Run, on_server
from tmgrade.cli.folders import Folders
from tmgrade.cli.options import (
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
)
from tmgrade.cli.output import warn
from tmgrade.core.errors import TmgradeError
from tmgrade.core.limits import DEFAULT_LIMITS
from tmgrade.core.text.phrasing import plural
from tmgrade.reports.suggestions import Suggestions
from tmgrade.runs.folder import GradedRun, read_prediction
from tmgrade.runs.verdicts import suggestions
from tmgrade.runs.verdicts.checking import pinned_threats
from tmgrade.runs.verdicts.suggestions import JudgedPrediction

if TYPE_CHECKING:
    from tmgrade.client import Client


def suggest(
    run: Run,
    url: Url = None,
    token: Token = None,
    gold: GoldDir = None,
    systems: Systems = None,
    formats: Formats = None,
    trials: Trials = None,
    suite: Suite = None,
    rubric: RubricOption = None,
    matcher: MatcherOption = None,
    reviews: Reviews = None,
) -> None:
    """Print drafts of known threats, examples and aliases as JSON, for you to accept. It changes no gold."""
    folders = Folders(gold, None, systems, formats, trials, suite, rubric, matcher)
    if on_server(url, [run], folders, reviews):
        with connect(url, token) as client:
            drafts = _from_server(client, run)
    elif Path(run).is_dir():
        drafts = _from_folder(folders.grade(Path(run), reviews))
    else:
        raise TmgradeError(f"{run} is not a folder. For a server's run, give --url and its name.")
    print(drafts.model_dump_json(indent=2, exclude_defaults=True))
    each = drafts.systems.values()
    threats = sum(len(it.threats) for it in each)
    examples = sum(len(texts) for it in each for texts in it.examples.values())
    aliases = sum(len(names) for it in each for names in it.aliases.values())
    warn(
        f"Drafted {plural(threats, 'known threat')}, {plural(examples, 'example')} and "
        f"{plural(aliases, 'other name')}. Copy those that you accept into gold."
    )


def _from_server(client: "Client", run: str) -> Suggestions:
    known, predictions = {}, []
    for each in reversed(list(client.predictions(run, current=True))):
        if each.system_id not in known:
            known[each.system_id] = client.pinned_threats(each.id).items
        if each.status != "graded":
            continue
        report = client.prediction(each.id)
        verdicts = client.verdicts(each.id).judges if report.judges else []
        reviews = client.reviews(each.id).reviews if report.sme.reviewers else []
        threats = client.threats(each.id).items if verdicts or reviews else []
        predictions.append(
            JudgedPrediction(report, threats, verdicts, [it for review in reviews for it in review.threats])
        )
    return suggestions.suggest(run, known, predictions, client.missed_threats(run))


def _from_folder(run: GradedRun) -> Suggestions:
    from tmgrade.grading.threats import read_threats

    predictions = []
    for slot, report in run.reports.items():
        if report.status == "graded":
            data, gold = read_prediction(run.folder.files[slot]), run.plan.gold[slot.system_id]
            threats = read_threats(data, gold, run.plan.rubric, DEFAULT_LIMITS).items
            ratings = [it for review in run.reviewed(slot).reviews.values() for it in review.ratings.values()]
            predictions.append(JudgedPrediction(report, threats, run.verdicts.read(slot), ratings))
    known = {system_id: pinned_threats(gold).items for system_id, gold in run.plan.gold.items()}
    return suggestions.suggest(run.name, known, predictions)
