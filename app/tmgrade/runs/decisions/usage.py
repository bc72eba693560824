"""What an answer took in two runs, and how long it is, paired by system as the metrics are."""

from collections.abc import Sequence

from tmgrade.core.stats.intervals import mean
from tmgrade.reports.comparison import UsageChange
from tmgrade.runs.decisions.figures import LENGTH, Figures


def amount_change(name: str, systems: Sequence[str], run: Figures, baseline: Figures) -> UsageChange | None:
    """The change in a usage figure or in length, over the systems in which both runs gave it.

    None if neither run gave it. If only one did, the change has no delta.
    """
    ours, theirs = _by_system(name, systems, run), _by_system(name, systems, baseline)
    if paired := [each for each in systems if each in ours and each in theirs]:
        # A cheap model's cost is lost in four places.
        now, then = (round(mean([side[each] for each in paired]), 9) for side in (ours, theirs))
        rise, ratio = round(now - then, 9), now / then if then else None
        return UsageChange(value=now, baseline_value=then, delta=rise, ratio=ratio, n_systems=len(paired))
    if bool(ours) == bool(theirs):
        return None
    value, baseline_value = (round(mean([*side.values()]), 9) if side else None for side in (ours, theirs))
    return UsageChange(value=value, baseline_value=baseline_value, delta=None, ratio=None)


def _by_system(name: str, systems: Sequence[str], run: Figures) -> dict[str, float]:
    """The mean over each system's readable answers that gave the figure."""
    means = {each: _mean(name, each, run, len(systems) == len(run.systems)) for each in systems}
    return {each: value for each, value in means.items() if value is not None}


def _mean(name: str, system_id: str, run: Figures, is_whole: bool) -> float | None:
    system, report = run.systems[system_id], run.report
    if name == LENGTH:
        return system.threats_per_answer
    if system.usage is not None:
        return system.usage[name].mean if name in system.usage else None
    # A report that an earlier release saved has only the whole run's mean.
    used = report.usage.get(name)
    is_even = used and used.predictions == report.slots.graded == report.slots.expected
    return used.mean if used and is_whole and is_even else None
