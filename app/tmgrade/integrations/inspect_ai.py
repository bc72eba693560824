"""The task and the scorer that Inspect AI finds: `inspect eval tmgrade/threat_model`."""

import math
from contextlib import suppress
from pathlib import Path

import anyio
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from tmgrade.core.errors import ProviderFailedError
from tmgrade.core.version import SCORING_VERSION
from tmgrade.gold.loading import find_gold, load_all_gold
from tmgrade.gold.prompts import plain_prompt
from tmgrade.gold.task import has_description
from tmgrade.grading.method import choose_rubric
from tmgrade.grading.metrics.registry import DEFINITIONS, METRICS
from tmgrade.integrations.scoring import explanation, graded
from tmgrade.runner.answering.answers import answer_of
from tmgrade.runner.answering.tasks import PLAIN_RUBRIC, GoldTasks, read_prompt, task_call, task_formats
from tmgrade.runner.calling.model import message_of, notice_errors_sent_as_replies, redactor_of
from tmgrade.runner.calling.options import default_max_tokens
from tmgrade.runner.calling.outcomes import outcome_of
from tmgrade.runs.plan import choose_systems


@task
def threat_model(
    suite: str | None = None,
    systems: str | list[str] | None = None,
    formats: str | list[str] | None = None,
    rubric: str = PLAIN_RUBRIC,
    prompt: str | None = None,
    gold: str | list[str] | None = None,
) -> Task:
    """Write a threat model of each system. The arguments are those of `tmgrade run`; trials are epochs."""
    chosen = choose_systems(load_all_gold(gold), _listed(systems), suite)
    instructions = read_prompt(Path(prompt)) if prompt else plain_prompt(choose_rubric(rubric, ()))
    samples = [
        Sample(
            [message_of(task_call(GoldTasks(chosen), system_id, format, instructions))],
            id=f"{system_id}/{format}",
            metadata={"system_id": system_id, "format": format},
        )
        for format in task_formats(_listed(formats), map(has_description, chosen.values()))
        for system_id in sorted(chosen)
    ]
    options = {}
    with suppress(ValueError):  # no model has been chosen yet
        options = get_model().config.model_dump()
    config = GenerateConfig(max_tokens=default_max_tokens(options))
    return Task(samples, solver=_ask(), scorer=grader(rubric, gold), config=config, version=SCORING_VERSION)


@solver
def _ask() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        notice_errors_sent_as_replies(get_model())
        return await generate(state, cache=False)

    return solve


@scorer(metrics={"*": [mean(), stderr(cluster="system_id")]})
def grader(rubric: str = PLAIN_RUBRIC, gold: str | list[str] | None = None) -> Scorer:
    """The rubric's metrics, for any sample whose metadata has a `system_id`. A null one is unscored.

    A failure that is not the model's own is the sample's error, so `inspect eval-retry` asks again.
    """
    systems, applying = load_all_gold(gold), choose_rubric(rubric, ())
    names = [name for name in METRICS if DEFINITIONS[name].is_in(applying)]

    async def score(state: TaskState, target: Target) -> Score:
        system = find_gold(systems, state.metadata["system_id"])
        outcome = outcome_of(state.output, redactor_of(get_model()))
        if (answer := answer_of(outcome)) is None:
            raise ProviderFailedError(outcome.detail)
        report = await anyio.to_thread.run_sync(graded, answer, system, applying)
        values = {name: report.metrics[name].value for name in names}
        return Score(
            value={name: math.nan if value is None else value for name, value in values.items()},
            explanation=explanation(report),
            metadata={"report": report.model_dump(mode="json")},
        )

    return score


def _listed(named: str | list[str] | None) -> list[str] | None:
    """Inspect makes a list of `-T formats=svg,image`, and a string of `-T formats=svg`."""
    return named.split(",") if isinstance(named, str) else named
