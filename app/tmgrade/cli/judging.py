"""What the commands that ask a judge share: its options, its name, and its calls within their bounds."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from tmgrade.cli.calling import Calling
from tmgrade.cli.output import warn
from tmgrade.core.errors import TmgradeError
from tmgrade.core.limits import DEFAULT_LIMITS
from tmgrade.core.text.phrasing import plural
from tmgrade.gold import Gold
from tmgrade.grading.prediction import Grading
from tmgrade.grading.rejudging import report_by
from tmgrade.reports.prediction import Report
from tmgrade.runs.verdicts.checking import enrolled_name, prediction_judges

if TYPE_CHECKING:
    from tmgrade.client import Client
    from tmgrade.runner.calling.batch import Batch, Job
    from tmgrade.runner.judging.predictions import JudgeTarget
    from tmgrade.runner.judging.work import JudgeWork

JUDGE_PANEL = "Who judges"

JudgeModel = Annotated[
    str | None, Option(help="PROVIDER/NAME of a model that judges the answers.", rich_help_panel=JUDGE_PANEL)
]
JudgeCommand = Annotated[
    str | None,
    Option(help="A tool that judges them, such as 'mytool {prompt}'.", rich_help_panel=JUDGE_PANEL),
]
JudgeBaseUrl = Annotated[
    str | None,
    Option(help="The judge's server. With the model's provider, --base-url.", rich_help_panel=JUDGE_PANEL),
]
JudgePrice = Annotated[
    str | None, Option(help="The judge's price, as for --price.", rich_help_panel=JUDGE_PANEL)
]


class Judge:
    """A model or a tool that judges under a name. All of its calls share one set of bounds."""

    def __init__(self, calling: Calling, name: str | None) -> None:
        from tmgrade.runner.judging.work import SHORT_FORM

        self.calling, self.has_called = calling, False
        self._shown, self._out_of_money = SHORT_FORM, False
        # Opened at once, so that a wrong option is refused before anything is paid for.
        self.model = self._batch().callee.name
        self.name = enrolled_name(name or self.model.rpartition("/")[2], "model", {})

    @classmethod
    def beside(cls, answering: Calling, context: Context) -> "Judge | None":
        """The judge that the options above and --judge name, if any, under the bounds of `answering`."""
        model, command, base_url, price = (
            context.params.get(f"judge_{key}") for key in ("model", "command", "base_url", "price")
        )
        if model is not None and command is not None:
            raise TmgradeError("Give either --judge-model or --judge-command.")
        if model is None and (base_url or price):
            raise TmgradeError("--judge-base-url and --judge-price are for --judge-model.")
        if model is None and command is None:
            return None
        if model is not None:
            if answering.model in (None, model):
                price = price or answering.price
            elif answering.max_cost is not None and not price:
                raise TmgradeError("--max-cost bounds the judge too, so it needs --judge-price IN,OUT.")
            # Another provider's key must not be sent to this model's server.
            if _provider(model) == _provider(answering.model or model):
                base_url = base_url or answering.base_url
        calling = replace(answering, model=model, command=command, base_url=base_url, model_option=None)
        max_cost = answering.max_cost if model else None
        return cls(replace(calling, price=price, max_cost=max_cost), context.params["judge"])

    @property
    def is_spent(self) -> bool:
        """Whether a bound allows no more calls."""
        return self.calling.max_calls == 0 or self._out_of_money

    def judge(self, targets: Iterable["JudgeTarget"]) -> "JudgeWork":
        """Ask for all that is open on these predictions, and store the answers as they arrive."""
        from tmgrade.runner.judging.work import JudgeWork

        work = JudgeWork(self.model, targets, self._shown)
        self._call(work.jobs())
        work.judge_the_empty()
        if (again := work.second_jobs()) and not self.is_spent:
            warn("Asking once more about threats that were called contradicted with no quote from the task.")
            self._call(again)
        self._shown = work.shown
        if left := work.unjudged:
            warn(f"{left:,} of {plural(work.cells, 'cell')} are unjudged. They do not count as misses.")
        if not work.form.standings_and_ruled_out:
            warn(f"{self.name} answers only on known threats, so the figures on what is false stay null.")
        return work

    def report_on(self, data: bytes, graded: Grading, gold: Gold | None) -> tuple[Report, bool]:
        """One file's report by this judge, and whether it answered everything. Nothing is stored."""
        from tmgrade.grading.threats import read_threats
        from tmgrade.runner.judging.predictions import unstored_target

        if gold is None or graded.score is None or not (gold.task or gold.known_threats or gold.ruled_out):
            raise TmgradeError("The judge has nothing to hold the file against. Give --task or --system.")
        if graded.refusal:
            return graded.report, True
        threats = read_threats(data, None, graded.report.rubric, DEFAULT_LIMITS, graded.score.fields)
        target = unstored_target(gold.system_id, gold, threats, self.name)
        is_done = self.judge([target]).is_done
        report = report_by(target.given, graded.report, graded.score, gold, lambda: data)
        report.judges = prediction_judges([target.given], gold, graded.score)
        return report, is_done

    def judge_if_allowed(self, client: "Client", run: str) -> bool:
        """Judge a server's run, and return whether nothing is left. A pipeline's token may not."""
        from tmgrade.runner.judging.predictions import server_targets

        try:
            return self.judge(server_targets(client, run, self.name)).is_done
        except TmgradeError as error:
            if error.status != 403:
                raise
            warn(f"Not judged. {error.detail} The run waits for `tmgrade judge --name {self.name}`.")
            return False

    def charge(self, batch: "Batch") -> None:
        """Take what these calls spent off the bounds."""
        calls, cost = self.calling.max_calls, self.calling.max_cost
        spent = batch.budget.spent if batch.budget else 0
        self.calling = replace(
            self.calling,
            max_calls=None if calls is None else calls - batch.made,
            max_cost=None if cost is None else max(cost - spent, 0),
        )

    def _call(self, jobs: Sequence["Job"]) -> None:
        batch = self._batch()
        self.calling.announce(batch, jobs)
        try:
            self.calling.work(batch, jobs)
        finally:
            self.charge(batch)
            self.has_called |= batch.made > 0
            self._out_of_money = batch.out_of_money

    def _batch(self) -> "Batch":
        from tmgrade.runner.judging.request import PLACEHOLDERS

        return self.calling.batch(PLACEHOLDERS)


def _provider(model: str) -> list[str]:
    """Inspect's `openai-api/SERVICE/NAME` has a key for each service."""
    return model.split("/")[: 2 if model.startswith("openai-api/") else 1]
