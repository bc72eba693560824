"""A comparison in plain sentences: what changed, by how much, how surely, and at what cost."""

from collections.abc import Sequence

from tmgrade.core.text.phrasing import listing, plural
from tmgrade.grading.metrics.registry import DEFINITIONS
from tmgrade.reports.comparison import TRIALS_ONLY, Comparison, MetricChange
from tmgrade.reports.run import RunReport
from tmgrade.runs.decisions.changes import FEWEST_SYSTEMS
from tmgrade.runs.decisions.differences import unreadable_answers

# The first of these that both runs gave stands for the cost.
_COSTS = {"cost_usd": "cost ${}", "output_tokens": "took {} output tokens", "seconds": "took {} seconds"}
_FEWEST_PLACES, _MOST_PLACES = 2, 9


def summary(comparison: Comparison, *runs: RunReport) -> str:
    if comparison.lead is None:
        what = "no metric has a value in both" if comparison.systems else "they share no system"
        return f"{comparison.run} and {comparison.baseline} have nothing in common: {what}."
    change = comparison.metrics[comparison.lead]
    sentences = (
        *map(mostly_missing, runs),
        *map(_unreadable, runs),
        _sentence(comparison, comparison.lead),
        _trials(comparison, change),
        _others(comparison, change),
        _cost(comparison, runs),
        _caveat(comparison),
    )
    return " ".join(filter(None, sentences))


def mostly_missing(report: RunReport) -> str:
    """A warning to put before any mean of a run that lacks over half its slots, or nothing."""
    slots = report.slots
    if 2 * slots.missing <= slots.expected:
        return ""
    return (
        f"{report.run} is mostly missing: it lacks {slots.missing:,} of {plural(slots.expected, 'slot')}, "
        "so its means say little about the model."
    )


def _unreadable(report: RunReport) -> str:
    """A rate limit looks like a weak model, so it is said before any verdict."""
    return f"{report.run} has {unreadable_answers(report)}, counted as 0." if report.slots.unreadable else ""


def amount(value: float) -> str:
    """A figure of usage, which may be millions of tokens or a hundredth of a cent."""
    if value >= 100:
        return f"{value:,.0f}"
    return f"{value:.2f}" if value >= 0.1 or not value else f"{float(f'{value:.2g}'):.9f}".rstrip("0")


def _title(name: str) -> str:
    return DEFINITIONS[name].title if name in DEFINITIONS else name


def _sentence(comparison: Comparison, name: str) -> str:
    change = comparison.metrics[name]
    return f"{_title(name)} {_movement(change)}{_certainty(comparison, change)}."


def _movement(change: MetricChange) -> str:
    now, then, rise = change.value or 0, change.baseline_value or 0, change.delta or 0
    systems = plural(change.n_systems, "system")
    # As many places as it takes to show the change.
    places = next((n for n in range(_FEWEST_PLACES, _MOST_PLACES) if abs(rise) >= 10**-n), 0)
    if not places:
        return f"stayed at {now:.2f} over {systems}"
    span = " to ".join(f"{end:+.{places}f}" for end in change.ci95 or ())
    size = f"{rise:+.{places}f}" + (f", 95% interval {span}" if span else "")
    way = "rose" if rise > 0 else "fell"
    return f"{way} from {then:.{places}f} to {now:.{places}f} over {systems} ({size})"


def _certainty(comparison: Comparison, change: MetricChange) -> str:
    match change.outcome:
        case "better" | "worse":
            return f": {comparison.run} is clearly {change.outcome} than {comparison.baseline}"
        case "too_few_systems":
            moved = change.n_better + change.n_worse
            few = "that is" if change.n_systems < FEWEST_SYSTEMS else f"only {moved} moved, which is"
            return f", but {few} too few systems to say whether it would hold on others"
        case "no_clear_change":
            return f", which is no clear change: {change.n_better} got better and {change.n_worse} worse"
        case _:
            return ", with no change in any"


def _trials(comparison: Comparison, change: MetricChange) -> str:
    trials = change.on_these_systems
    if trials is None or trials.verdict in ("inconclusive", change.verdict):
        return ""
    return f"By the trials alone, {comparison.run} is {trials.verdict}. {TRIALS_ONLY}"


def _others(comparison: Comparison, lead: MetricChange) -> str:
    """So that a steady lead hides no collapse elsewhere."""
    others = {name: each for name, each in comparison.metrics.items() if each is not lead}
    worse = [name for name, each in others.items() if each.is_worse]
    if worse and lead.outcome != "no_change":
        return f"{'Also worse' if lead.is_worse else 'But worse'}: {listing(map(_title, worse), 3)}."
    if lead.outcome != "no_change":
        return ""
    moved = worse or [name for name, each in others.items() if each.n_better or each.n_worse]
    if not moved:
        return "No other metric changed either."
    most = max(moved, key=lambda name: abs(others[name].delta or 0))
    return f"{_sentence(comparison, most)} {_trials(comparison, others[most])}".rstrip()


def _cost(comparison: Comparison, runs: Sequence[RunReport]) -> str:
    for name, phrase in _COSTS.items():
        used = comparison.usage.get(name)
        if used is None or used.value is None or used.baseline_value is None:
            continue
        before = ("$" if "$" in phrase else "") + amount(used.baseline_value)
        against = f", against {before}{_times(used.ratio)}" if used.delta else " in both"
        doubts = "".join(_partly_given(run, name) for run in runs)
        return f"A prediction {phrase.format(amount(used.value))}{against}.{doubts}"
    return ""


def _partly_given(run: RunReport, name: str) -> str:
    given, received = run.usage[name].predictions, run.slots.graded + run.slots.unreadable
    return f" {run.run} gave that for only {given:,} of {received:,}." if given < received else ""


def _times(ratio: float | None) -> str:
    if ratio is None or abs(ratio - 1) < 0.005:
        return ""
    if ratio >= 2:
        return f" ({ratio:,.1f} times as much)"
    if 0 < ratio < 0.01:
        return " (over 99% less)"
    return f" ({abs(ratio - 1):.0%} {'more' if ratio > 1 else 'less'})"


def _caveat(comparison: Comparison) -> str:
    codes = listing(each.code.replace("_", " ") for each in comparison.differences)
    return codes and f"Take care: the runs differ in more than their predictions ({codes})."
