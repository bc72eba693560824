"""What `run`, `judge` and `score-judge` share: whom to call, within which bounds, and the progress."""

import json
import math
import signal
from collections.abc import Sequence
from dataclasses import dataclass, fields
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Exit, Option

from tmgrade.cli.options import pairs
from tmgrade.cli.output import warn
from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import plural, quote
from tmgrade.runner.calling.options import default_max_tokens

if TYPE_CHECKING:
    from tmgrade.runner.calling.batch import Batch, Job
    from tmgrade.runner.calling.budget import Budget
    from tmgrade.runner.calling.call import Callee, Outcome

_WHO, _BOUNDS = "Who answers", "Bounds"
_INTERRUPTED = 130
CONCURRENCY, TIMEOUT, RETRIES, MAX_TOKENS = 4, 600, 3, None

ModelName = Annotated[
    str | None,
    Option(help="PROVIDER/NAME, as Inspect AI names it. Needs the extra models.", rich_help_panel=_WHO),
]
Command = Annotated[
    str | None,
    Option(help="A tool to run in place of a model, such as 'mytool {task}'.", rich_help_panel=_WHO),
]
BaseUrl = Annotated[
    str | None, Option(help="The model's server, if not its provider's.", rich_help_panel=_WHO)
]
ModelOptions = Annotated[
    list[str] | None,
    Option(help="A key=value, such as temperature=0. May be repeated.", rich_help_panel=_WHO),
]
Concurrency = Annotated[int, Option(min=1, max=256, help="Calls at a time.", rich_help_panel=_BOUNDS)]
Timeout = Annotated[
    float, Option(min=0.001, help="Seconds for a call, with its retries.", rich_help_panel=_BOUNDS)
]
Retries = Annotated[
    int, Option(min=0, help="After a rate limit or a server's error.", rich_help_panel=_BOUNDS)
]
MaxTokens = Annotated[
    int | None,
    Option(
        min=1,
        help="Output tokens for a call. By default 16,000, plus any reasoning asked for.",
        rich_help_panel=_BOUNDS,
    ),
]
PriceOption = Annotated[
    str | None,
    Option(help="Dollars for a million input and output tokens, as 3,15.", rich_help_panel=_BOUNDS),
]
MaxCost = Annotated[
    float | None, Option(min=0, help="Dollars to spend. Needs --price.", rich_help_panel=_BOUNDS)
]
MaxCalls = Annotated[int | None, Option(min=1, help="Stop after this many calls.", rich_help_panel=_BOUNDS)]
DryRun = Annotated[
    bool, Option("--dry-run", help="Say what it would spend, and call nothing.", rich_help_panel=_BOUNDS)
]


@dataclass(frozen=True)
class Calling:
    """The options above, which each of the commands declares under these names."""

    model: str | None = None
    command: str | None = None
    base_url: str | None = None
    model_option: list[str] | None = None
    concurrency: int = CONCURRENCY
    timeout: float = TIMEOUT
    retries: int = RETRIES
    max_tokens: int | None = MAX_TOKENS
    price: str | None = None
    max_cost: float | None = None
    max_calls: int | None = None
    dry_run: bool = False

    @classmethod
    def of(cls, context: Context) -> "Calling":
        return cls(**{each.name: context.params[each.name] for each in fields(cls)})

    @property
    def options(self) -> dict[str, Any]:
        return {key: _value(text) for key, text in pairs(self.model_option, "--model-option").items()}

    @property
    def options_in_words(self) -> str | None:
        """Without objects, such as extra headers, which may hold a key."""
        plain = (f"{key}={it}" for key, it in sorted(self.options.items()) if not isinstance(it, dict))
        return " ".join(plain) or None

    @property
    def output_limit(self) -> int:
        return self.max_tokens or default_max_tokens(self.options)

    def batch(self, placeholders: Sequence[str]) -> "Batch":
        from tmgrade.runner.calling.batch import Batch

        budget = self._budget()
        return Batch(
            self._callee(placeholders),
            self.concurrency,
            self.timeout,
            budget,
            retries=self.retries if self.model else 0,
            starts_alone=self.max_cost is not None or bool(self.model_option),
        )

    def announce(self, batch: "Batch", jobs: Sequence["Job"]) -> None:
        """Say what the calls will spend. A dry run ends here."""
        from tmgrade.runner.calling.budget import likely_tokens

        calls = [job.call for job in jobs[: self.max_calls]]
        words = f"{plural(len(calls), 'call')} to make to {batch.callee.name}."
        if calls and self.model:
            tokens = sum(map(likely_tokens, calls))
            words += f" About {tokens:,} tokens in, and at most {len(calls) * self.output_limit:,} out."
            if budget := batch.budget:
                most = min(budget.most, sum(map(budget.ceiling, calls)))
                words += f" About {_dollars(budget.price.of(tokens, 0))} for the input;"
                words += f" at most {_dollars(most)} in all."
            else:
                words += " Give --price to see dollars."
        warn(words)
        if self.dry_run:
            raise Exit

    def work(self, batch: "Batch", jobs: Sequence["Job"]) -> None:
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        chosen, stderr = jobs[: self.max_calls], Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        bar = Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal)
        task = bar.add_task("Calling", total=len(chosen))

        def done(job: "Job", outcome: "Outcome") -> None:
            bar.advance(task)
            if outcome.failure or bar.disable:
                told = f"{outcome.failure}. {outcome.detail}" if outcome.failure else "answered"
                warn(f"[{batch.made}/{len(chosen)}] {job.label}: {told}")

        # SIGTERM does as Ctrl-C does, so that the totals are shown. A script's `&` leaves SIGINT ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        try:
            with bar:
                batch.work(chosen, done)
        except KeyboardInterrupt:
            warn("Interrupted.")
            raise Exit(_INTERRUPTED) from None
        finally:
            if batch.made or batch.out_of_money or (batch.budget and batch.budget.spent):
                warn(_totals(batch, len(jobs)))

    def _callee(self, placeholders: Sequence[str]) -> "Callee":
        if self.command is not None and self.model is None:
            from tmgrade.runner.calling.command import CommandCallee

            if self.base_url or self.model_option or self.price:
                raise TmgradeError("--base-url, --model-option and --price are for --model, not --command.")
            return CommandCallee(self.command, placeholders)
        if self.model is None or self.command is not None:
            raise TmgradeError("Give either --model PROVIDER/NAME or --command 'mytool {task}'.")
        if find_spec("inspect_ai") is None:
            raise TmgradeError(
                "--model needs inspect-ai. In tmgrade's checkout, run: pip install '.[models]'"
            )
        from tmgrade.runner.calling.model import open_model

        bounds = {"max_tokens": self.output_limit, "at_once": self.concurrency}
        return open_model(self.model, self.base_url, self.options, **bounds)

    def _budget(self) -> "Budget | None":
        from tmgrade.runner.calling.budget import Budget, Price

        if self.price is None:
            if self.max_cost is not None:
                raise TmgradeError("--max-cost needs --price, since tmgrade knows no provider's prices.")
            return None
        try:
            rates = [float(part) for part in self.price.split(",")]
        except ValueError:
            rates = []
        if len(rates) != len(Price._fields) or not all(0 <= rate <= 1e6 for rate in rates):
            raise TmgradeError(f"--price takes two amounts, such as 3,15, not {quote(self.price)}.")
        if math.isnan(most := math.inf if self.max_cost is None else self.max_cost):
            raise TmgradeError("--max-cost takes an amount, such as 5.")
        return Budget(Price(*rates), self.output_limit, most)


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.4f}"


def _totals(batch: "Batch", wanted: int) -> str:
    failures = ", ".join(f"{count} {failure}" for failure, count in batch.failures.most_common())
    words = [f"Made {batch.made} of {plural(wanted, 'call')}{': ' if failures else ''}{failures}."]
    if batch.input_tokens:
        words.append(f"{batch.input_tokens:,} tokens in and {batch.output_tokens:,} out.")
    if batch.budget:
        words.append(f"Spent at most {_dollars(batch.budget.spent)}.")
    elif batch.cost_usd:
        words.append(f"The command reported {_dollars(batch.cost_usd)}.")
    if batch.budget and batch.budget.spent > batch.budget.most:
        words.append("That is past --max-cost, as the provider billed more output than --max-tokens.")
    elif batch.out_of_money:
        words.append("Another call could have passed --max-cost.")
    return " ".join(words)
