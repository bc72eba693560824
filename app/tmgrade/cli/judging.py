"""What the commands that ask a judge share: its options, its name, and its calls within their bounds."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from tmgrade.cli.calling import Calling
from tmgrade.cli.output import warn
from tmgrade.core.errors import TmgradeError

if TYPE_CHECKING:
    from tmgrade.client import Client
    from tmgrade.runner.calling.batch import Batch
    from tmgrade.runner.judging.predictions import JudgeTarget, JudgeWork

_PANEL = "Who judges"

JudgeModel = Annotated[
    str | None, Option(help="PROVIDER/NAME of a model that judges the answers.", rich_help_panel=_PANEL)
]
JudgeCommand = Annotated[
    str | None, Option(help="A tool that judges them, such as 'mytool {prompt}'.", rich_help_panel=_PANEL)
]
JudgeBaseUrl = Annotated[
    str | None,
    Option(help="The judge's server. With the model's provider, --base-url.", rich_help_panel=_PANEL),
]
JudgePrice = Annotated[
    str | None, Option(help="The judge's price, if it is not --price.", rich_help_panel=_PANEL)
]


class Judge:
    """A model or a tool that judges under a name. All of its calls share one set of bounds."""

    def __init__(self, calling: Calling, name: str | None) -> None:
        from tmgrade.runs.verdicts.checking import enrolled_name

        self.calling = calling
        # Opened at once, so that a wrong option is refused before anything is paid for.
        self.model = self._batch().callee.name
        self.name = enrolled_name(name or self.model.rpartition("/")[2], "model", {})

    @classmethod
    def beside(cls, answering: Calling, context: Context) -> "Judge | None":
        """The judge that the options above and --judge name, if any, under the bounds of `answering`."""
        model, command, base_url, price = (
            context.params[f"judge_{key}"] for key in ("model", "command", "base_url", "price")
        )
        if model is not None and command is not None:
            raise TmgradeError("Give either --judge-model or --judge-command.")
        if model is None and (base_url or price):
            raise TmgradeError("--judge-base-url and --judge-price are for --judge-model.")
        if model is None and command is None:
            return None
        if model is not None:
            price = price or answering.price
            # Another provider's key must not be sent to this model's server.
            if _provider(model) == _provider(answering.model or model):
                base_url = base_url or answering.base_url
        who = {"model": model, "command": command, "base_url": base_url, "model_option": None}
        bounds = {"price": price, "max_cost": answering.max_cost if model else None}
        return cls(replace(answering, **who, **bounds), context.params["judge"])

    def judge(self, targets: Iterable["JudgeTarget"]) -> "JudgeWork":
        """Ask for all that is open on these predictions, and store the answers as they arrive."""
        from tmgrade.runner.judging.predictions import JudgeWork

        work, batch = JudgeWork(self.model), self._batch()
        for target in targets:
            work.add(target)
        self.calling.announce(batch, work.jobs)
        work.judge_the_empty()
        self.calling.work(batch, work.jobs)
        self.charge(batch)
        if left := work.cells - work.judged:
            warn(f"{left:,} of {work.cells:,} cells are unjudged, not misses. Run this again to resume.")
        return work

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

    def _batch(self) -> "Batch":
        from tmgrade.runner.judging.request import PLACEHOLDERS

        return self.calling.batch(PLACEHOLDERS)


def _provider(model: str) -> list[str]:
    """Inspect's `openai-api/SERVICE/NAME` has a key for each service."""
    return model.split("/")[: 2 if model.startswith("openai-api/") else 1]
