"""A comparison in plain sentences: what changed, by how much, how surely, and at what cost."""

from collections.abc import Collection, Iterator, Sequence
from math import floor, log10

from tmgrade.core.text.phrasing import listing, plural
from tmgrade.grading.metrics.registry import CONTENT_METRICS, DEFINITIONS
from tmgrade.reports.comparison import TRIALS_ONLY, Comparison, MetricChange
from tmgrade.reports.judges import judge_words
from tmgrade.reports.run import RunReport
from tmgrade.runs.decisions.changes import FEWEST_SYSTEMS
from tmgrade.runs.decisions.differences import unreadable_answers
from tmgrade.runs.decisions.figures import distinct, split_name

# The first of these that both runs gave stands for the cost.
_COSTS = {
    "cost_usd": ("An answer cost {}", "$"),
    "output_tokens": ("An answer took {} output tokens", ""),
    "seconds": ("An answer took {} seconds", ""),
}
_TRUTH = {
    "ruled_out_avoided": "It avoids {} of the ruled-out threats",
    "sound_fraction": "{} of its specific threats are true to the design",
}
_DIFFERENCES = {
    "slots": "the run lacks answers that the baseline expects",
    "extra_slots": "the run covers more than the baseline",
    "baseline_missing": "answers that the baseline lacks count as 0",
    "gold": "the gold has changed",
    "known_threats": "the known threats have changed",
    "description": "a design document has changed",
    "rubric": "the runs have different rubrics",
    "catalog": "the runs have different catalogs",
    "scoring_version": "the runs were scored by different rules",
    "matcher": "the runs have different matchers",
}
_MUCH_LONGER = 1.5
# Amounts that are within this share of each other are said to be the same.
_SAME = 0.005
_FEWEST_PLACES, _MOST_PLACES = 2, 9


def summary(comparison: Comparison, *runs: RunReport) -> str:
    if comparison.lead is None:
        what = "no metric has a value in both" if comparison.systems else "they share no system"
        return f"{comparison.run} and {comparison.baseline} have nothing in common: {what}."
    change = comparison.metrics[comparison.lead]
    sentences = (
        *map(mostly_missing, runs),
        *map(_unreadable, runs),
        *(each.message for each in comparison.differences if each.code == "judge"),
        _unjudged(comparison),
        _sentence(comparison, comparison.lead),
        _trials(comparison, change),
        *(_beside_recall(comparison) if _is_content(comparison.lead) else ()),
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
    """A sentence on a run's unreadable answers. It comes first, as a rate limit looks like a weak model."""
    return f"{report.run} has {unreadable_answers(report)}, counted as 0." if report.slots.unreadable else ""


def _unjudged(comparison: Comparison) -> str:
    """A sentence saying that a judge has not finished, so that no lesser metric is taken for the result."""
    for name in ("threat_recall", "sound_fraction"):
        if name == comparison.lead:
            break
        if (change := comparison.metrics.get(name)) and change.unjudged:
            return f"{_title(name)} cannot be compared yet: {change.reason}"
    return ""


def amounts(first: float, second: float) -> tuple[str, str]:
    """Two figures of usage, with enough digits to show how they differ."""
    gap = abs(first - second)
    if gap <= _SAME * second:
        return amount(second), amount(second)
    shown = amount(first), amount(second)
    if all(
        abs(float(text.replace(",", "")) - it) <= gap / 20
        for text, it in zip(shown, (first, second), strict=True)
    ):
        return shown
    places = max(0, 1 - floor(log10(gap)))
    return f"{first:,.{places}f}", f"{second:,.{places}f}"


def amount(value: float) -> str:
    """A usage figure as text, whether it is millions of tokens or a hundredth of a cent."""
    if value >= 100:
        return f"{value:,.0f}"
    return f"{value:.2f}" if value >= 0.1 or not value else f"{float(f'{value:.2g}'):.9f}".rstrip("0")


def _title(name: str) -> str:
    metric, judge = split_name(name)
    title = DEFINITIONS[metric].title if metric in DEFINITIONS else metric
    return f"{title} by {judge_words(judge)}" if judge else title


def _is_content(name: str) -> bool:
    return split_name(name)[0] in CONTENT_METRICS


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
        case "better" | "worse" if any(each.code == "judge" for each in comparison.differences):
            return ", which may be the judges' doing"
        case "better" if _is_content(comparison.lead or "") and _has_a_price(comparison):
            return ": a clear gain, but at a price"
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
    return f"By the trials alone, {comparison.run} is {trials.verdict} in this. {TRIALS_ONLY}"


def _others(comparison: Comparison, lead: MetricChange) -> str:
    """A sentence on the metrics besides the lead, so that a steady lead hides no collapse elsewhere."""
    others = {name: each for name, each in distinct(comparison).items() if each is not lead}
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


def _beside_recall(comparison: Comparison) -> Iterator[str]:
    """The length of the answers and what is false in them, since writing more raises recall."""
    length = comparison.threats_per_answer
    if length and length.value is not None and length.baseline_value is not None:
        yield _against(
            "An answer has {} threats",
            *(f"{it:,.1f}".removesuffix(".0") for it in (length.value, length.baseline_value)),
        )
    for name, phrase in _TRUTH.items():
        change = comparison.metrics.get(name)
        if change and change.delta is not None and name != comparison.lead:
            yield _against(phrase, f"{change.value:.0%}", f"{change.baseline_value:.0%}")
        elif change and change.unjudged and comparison.lead == "threat_recall":
            yield f"{_title(name)}: not judged yet."
    if comparison.judge == comparison.baseline_judge:
        yield f"Judged by {judge_words(comparison.judge)}."


def _against(phrase: str, now: str, then: str, note: str = "") -> str:
    return phrase.format(now) + (" in both." if now == then else f", against {then}{note}.")


def _has_a_price(comparison: Comparison) -> bool:
    """Whether the run's answers are also less true, or much longer."""
    length = comparison.threats_per_answer
    is_less_true = any(
        (comparison.metrics[name].delta or 0) < 0 for name in _TRUTH if name in comparison.metrics
    )
    return is_less_true or bool(length and (length.ratio or 0) >= _MUCH_LONGER)


def _cost(comparison: Comparison, runs: Sequence[RunReport]) -> str:
    for name, (phrase, unit) in _COSTS.items():
        used = comparison.usage.get(name)
        if used and used.value is not None and used.baseline_value is not None:
            now, then = (unit + each for each in amounts(used.value, used.baseline_value))
            doubts = (_partly_given(run, name, comparison.systems) for run in runs)
            return _against(phrase, now, then, _times(used.ratio)) + "".join(doubts)
    return ""


def _partly_given(run: RunReport, name: str, shared: Collection[str]) -> str:
    systems = [each for each in run.systems if each.system_id in shared and each.usage is not None]
    given = sum(each.usage[name].predictions for each in systems if each.usage and name in each.usage)
    answers = sum(each.slots.graded for each in systems)
    return f" {run.run} gave that for only {given:,} of {answers:,}." if given < answers else ""


def _times(ratio: float | None) -> str:
    if ratio is None:
        return ""
    if ratio >= 2:
        return f" ({ratio:,.1f} times as much)"
    if 0 < ratio < 0.01:
        return " (over 99% less)"
    return f" ({abs(ratio - 1):.0%} {'more' if ratio > 1 else 'less'})"


def _caveat(comparison: Comparison) -> str:
    """A sentence on how the runs differ, other than in their judge, which is said before any figure."""
    reasons = [_DIFFERENCES[each.code] for each in comparison.differences if each.code in _DIFFERENCES]
    return f"Take care: {'; '.join(reasons)}." if reasons else ""
