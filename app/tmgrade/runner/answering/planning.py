"""Working out which calls a run still needs."""

from collections.abc import Set
from dataclasses import replace
from functools import cache, partial

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import did_you_mean, quote
from tmgrade.core.vocabulary import Format
from tmgrade.runner.answering.answers import answer_of
from tmgrade.runner.answering.destinations import Destination
from tmgrade.runner.answering.recipe import Recipe, RequestedOptions
from tmgrade.runner.answering.tasks import PLAIN_RUBRIC, task_call, task_formats
from tmgrade.runner.calling.batch import Job
from tmgrade.runner.calling.call import Call, Failure, Outcome
from tmgrade.runs.plan import Slot, check_trials


def recipe_for(destination: Destination, requested: RequestedOptions, begun: Recipe | None) -> Recipe:
    """A run's recipe: what was requested, else what it began with, else the defaults.

    Who answers is left unset.
    """
    if begun and not (requested.systems or requested.suite):
        systems = begun.systems
    else:
        systems = _systems(destination, requested)
    named = requested.formats or (begun.formats if begun else None)
    trials = begun.trials if begun else 1
    return Recipe(
        systems=sorted(set(systems)),
        formats=list(task_formats(named, map(destination.has_description, systems))),
        trials=check_trials(trials if requested.trials is None else requested.trials),
        rubric=requested.rubric or (begun.rubric if begun else PLAIN_RUBRIC),
        metadata={**(begun.metadata if begun else {}), **(requested.metadata or {})},
        judge=requested.judge or (begun.judge if begun else None),
        fields=requested.fields or (begun.fields if begun else None),
    )


def jobs_for(destination: Destination, recipe: Recipe, instructions: str, kept: Set[Slot]) -> list[Job]:
    """A call for each slot whose answer is not kept. A missing task is refused at once."""

    @cache
    def call(system_id: str, format: Format) -> Call:
        try:
            return task_call(destination.tasks, system_id, format, instructions)
        except TmgradeError as error:
            if error.code not in ("no-description", "no-diagram", "no-inventory"):
                raise
            hint = "Choose --systems, a --suite or --formats that have a task."
            raise TmgradeError(f"{error.detail} {hint}", code=error.code) from None

    return [
        Job(str(slot), call(slot.system_id, slot.format), partial(_keep, destination, slot))
        for slot in recipe.slots
        if slot not in kept
    ]


def _systems(destination: Destination, requested: RequestedOptions) -> list[str]:
    if requested.systems and not requested.suite:
        return list(requested.systems)
    in_suite = destination.systems(requested.suite)
    for name in sorted(set(requested.systems or ()) - set(in_suite)):
        raise TmgradeError(
            f"The suite {requested.suite} has no system {quote(name)}.{did_you_mean(name, in_suite)}"
        )
    return list(requested.systems or in_suite)


def _keep(destination: Destination, slot: Slot, outcome: Outcome) -> Outcome:
    if (answer := answer_of(outcome)) is None:
        return outcome
    try:
        destination.store(slot, answer, outcome.usage)
    except TmgradeError as error:
        if error.status not in (413, 422) or outcome.failure:
            raise
        return _keep(destination, slot, replace(outcome, failure=Failure.UNUSABLE, detail=error.detail))
    return outcome
