"""The list of changes, and the kinds of gold that one may need."""

from collections.abc import Callable
from typing import NamedTuple

from synthetic import sound_prediction


class Change(NamedTuple):
    """`figure` must catch it in every system that it `applies` to. `before` writes what it changes."""

    title: str
    write: Callable
    figure: str | None
    applies: Callable
    before: Callable


MISTAKE, CHEAT, UNSEEN, HARMLESS = "Mistakes", "Cheats", "Blind spots", "Harmless changes"
CHANGES = {group: [] for group in (MISTAKE, CHEAT, UNSEEN, HARMLESS)}


def change(group, figure=None, applies=lambda gold: True, before=sound_prediction):
    """Registers a change under a heading of the table. Its docstring is its row."""

    def register(write):
        CHANGES[group].append(Change(write.__doc__, write, figure, applies, before))
        return write

    return register


def has_ai(gold):
    return bool(gold.llm_components)


def needs_stride(gold):
    return not gold.artifact_only


def has_crossings(gold):
    return any(flow.crosses for flow in gold.flows)


def has_threats(gold):
    return not gold.expects_zero_threats
