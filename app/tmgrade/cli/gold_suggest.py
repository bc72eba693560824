"""`tmgrade gold suggest`: drafts for gold, from what judges and reviewers said of some runs."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from tmgrade.cli.deciding import Reviews, on_server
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
from tmgrade.grading.matchers import model_dir
from tmgrade.grading.matching.known.files import fetch_matcher
from tmgrade.grading.matching.known.result import Matcher
from tmgrade.reports.judges import MATCHER, MissedThreat, PinnedThreats
from tmgrade.reports.suggestions import Suggestions
from tmgrade.runs.folder import GradedRun, read_prediction
from tmgrade.runs.verdicts import suggestions
from tmgrade.runs.verdicts.checking import pinned_threats
from tmgrade.runs.verdicts.suggestions import JudgedPrediction

if TYPE_CHECKING:
    from tmgrade.client import Client


def suggest(
    runs: Annotated[list[str], Argument(help="Run folders, or with --url runs' names, to pool.")],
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
    """Print drafts of known and ruled-out threats, examples and aliases as JSON. It changes no gold."""
    folders = Folders(gold, None, systems, formats, trials, suite, rubric)
    if reviews and len(runs) > 1:
        raise TmgradeError("A review sheet does not say which run it is about, so --reviews takes one run.")
    read = _Read()
    if on_server(url, runs, folders, reviews):
        with connect(url, token) as client:
            for run in runs:
                read.add_server_run(client, run)
    else:
        for run in runs:
            if not Path(run).is_dir():
                raise TmgradeError(f"{run} is not a folder. For a server's run, give --url and its name.")
            read.add_folder(replace(folders, matcher=matcher).grade(Path(run), reviews))
    is_rated = any(each.ratings or any(it.threats for it in each.verdicts) for each in read.predictions)
    pooling = _matcher() if is_rated and matcher != "none" else None
    drafts = suggestions.suggest(read.runs, read.gold, read.predictions, read.missed, pooling)
    print(drafts.model_dump_json(indent=2, exclude_defaults=True))
    warn(_summary(drafts))
    if not is_rated:
        warn("No answer's threat is drafted until a judge says that it holds. Run `tmgrade judge` first.")


def _matcher() -> Matcher | None:
    try:
        return fetch_matcher(model_dir())
    except TmgradeError as error:
        warn(f"warning: Drafts may repeat each other and known threats. {error.detail}")
        return None


def _summary(drafts: Suggestions) -> str:
    each = drafts.systems.values()
    counts = {
        "known threat": sum(len(it.threats) for it in each),
        "ruled-out threat": sum(len(it.ruled_out) for it in each),
        "example": sum(len(texts) for it in each for texts in it.examples.values()),
        "other name": sum(len(names) for it in each for names in it.aliases.values()),
    }
    *most, last = (plural(count, noun) for noun, count in counts.items())
    return f"Drafted {', '.join(most)} and {last}. Copy those that you accept into gold."


@dataclass
class _Read:
    """What has been read of the runs. Where they pin different gold for a system, the last one's stands."""

    runs: list[str] = field(default_factory=list)
    gold: dict[str, PinnedThreats] = field(default_factory=dict)
    predictions: list[JudgedPrediction] = field(default_factory=list)
    missed: list[MissedThreat] = field(default_factory=list)

    def add_server_run(self, client: "Client", run: str) -> None:
        current = list(client.predictions(run, current=True))[::-1]
        for each in (each for each in current if each.status == "graded"):
            report = client.prediction(each.id, judge=MATCHER)
            verdicts = client.verdicts(each.id).judges if report.judges else []
            reviews = client.reviews(each.id).reviews if report.sme.reviewers else []
            threats = client.threats(each.id).items if verdicts or reviews else []
            ratings = [it for review in reviews for it in review.threats]
            self.predictions.append(JudgedPrediction(report, threats, verdicts, ratings))
        one_of_each = {each.system_id: each.id for each in current}
        self.gold |= {system_id: client.pinned_threats(id) for system_id, id in one_of_each.items()}
        self.missed += client.missed_threats(run)
        self.runs.append(run)

    def add_folder(self, run: GradedRun) -> None:
        from tmgrade.grading.threats import read_threats

        for slot, report in run.reports.items():
            if report.status == "graded":
                data, gold = read_prediction(run.folder.files[slot]), run.plan.gold[slot.system_id]
                threats = read_threats(data, gold, run.plan.rubric, DEFAULT_LIMITS, run.plan.fields).items
                ratings = [
                    it for review in run.reviewed(slot).reviews.values() for it in review.ratings.values()
                ]
                self.predictions.append(JudgedPrediction(report, threats, run.verdicts.read(slot), ratings))
        self.gold |= {system_id: pinned_threats(gold) for system_id, gold in run.plan.gold.items()}
        self.runs.append(run.name)
