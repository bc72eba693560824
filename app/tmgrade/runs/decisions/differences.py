"""What sets two runs apart other than their predictions, so that a delta may not be the model's doing."""

from collections.abc import Iterator, Mapping

from tmgrade.core.text.phrasing import listing, plural
from tmgrade.grading.metrics.registry import CONTENT_METRICS
from tmgrade.reports.comparison import Difference
from tmgrade.reports.judges import MATCHER, judge_words
from tmgrade.reports.run import RunReport
from tmgrade.review.model import reviewer_key
from tmgrade.runs.decisions.figures import Figures, split_name

# These count the threats that the matcher marks as stock or repeated, whoever judges.
_FROM_MARKS = ("specific_fraction", "sound_fraction")


def differences(run: Figures, baseline: Figures) -> list[Difference]:
    reports = run.report, baseline.report
    return [*_in_slots(*reports), *_in_provenance(*reports), *_in_content(run, baseline)]


def is_about_content(code: str) -> bool:
    """Whether a difference bears only on some of the metrics of content."""
    return code in ("known_threats", "description", "matcher", "judge")


def bears_on(code: str, name: str, run: Figures, baseline: Figures) -> bool:
    """Whether a difference about content could move the figure of this name."""
    metric, named_judge = split_name(name)
    judges = run.judge_of(name), baseline.judge_of(name)
    if code == "matcher":
        return metric in _FROM_MARKS or MATCHER in judges
    if code == "judge":
        return any(judges) and named_judge is None
    return metric in CONTENT_METRICS


def _in_slots(run: RunReport, baseline: RunReport) -> Iterator[Difference]:
    omitted = _expected_beyond(baseline, run)
    if missing := _missing(run, among=baseline):
        omitted.append(missing)
    if omitted:
        message = f"The run omits what the baseline expects: {'; '.join(omitted)}."
        yield Difference(code="slots", message=message)
    if extra := _expected_beyond(run, baseline):
        message = f"The run expects more than the baseline: {'; '.join(extra)}."
        yield Difference(code="extra_slots", message=message)
    if lacking := [*filter(None, (_missing(baseline, among=baseline), _failed(baseline)))]:
        message = f"The baseline has {', and '.join(lacking)}. Each counts as 0, which flatters the run."
        yield Difference(code="baseline_missing", message=message)


def _expected_beyond(run: RunReport, other: RunReport) -> list[str]:
    """The systems, formats and trials that only `run` expects."""
    beyond = {
        "system": sorted(_systems(run) - _systems(other)),
        "format": [str(each) for each in run.formats if each not in other.formats],
        "trial": [str(each) for each in range(other.trials + 1, run.trials + 1)],
    }
    return [f"{what}{'s' * (len(names) > 1)} {listing(names)}" for what, names in beyond.items() if names]


def _missing(run: RunReport, among: RunReport) -> str:
    """The slots that `run` lacks in the systems that `among` expects, if any."""
    expected = _systems(among)
    short = [each for each in run.systems if each.slots.missing and each.system_id in expected]
    count = plural(sum(each.slots.missing for each in short), "missing slot")
    return f"{count} in {listing(each.system_id for each in short)}" if short else ""


def _failed(run: RunReport) -> str:
    """The slots whose 0 is, or may be, the harness's and not the model's."""
    slots = run.slots
    if slots.failed_calls:
        systems = listing(each.system_id for each in run.systems if each.slots.failed_calls)
        return f"{plural(slots.failed_calls, 'failed call')} in {systems}"
    # Outside `full`, which is strict about shape, no working pipeline is unreadable half of the time.
    is_broken = run.rubric != "full" and 2 * slots.unreadable >= slots.expected
    is_unknown = slots.unreadable and slots.failed_calls is None
    return unreadable_answers(run) if is_broken or is_unknown else ""


def unreadable_answers(run: RunReport) -> str:
    """A run's unreadable slots in words: `2 failed calls and 1 unreadable answer in 9 slots`."""
    failed = run.slots.failed_calls or 0
    other = "failed or unreadable answer" if run.slots.failed_calls is None else "unreadable answer"
    counts = [
        plural(n, what) for n, what in ((failed, "failed call"), (run.slots.unreadable - failed, other)) if n
    ]
    return f"{' and '.join(counts)} in {plural(run.slots.expected, 'slot')}"


def _systems(run: RunReport) -> set[str]:
    return {each.system_id for each in run.systems}


def _in_content(run: Figures, baseline: Figures) -> Iterator[Difference]:
    """The differences that bear on figures about content.

    A run that had no known threats, design document or matcher does not differ from another in that part.
    """
    ours, theirs = run.report.provenance, baseline.report.provenance
    shared = sorted(run.systems.keys() & baseline.systems.keys())
    changed = [each for each in shared if ours.threats_sha256.get(each) != theirs.threats_sha256.get(each)]
    if changed and ours.threats_sha256 and theirs.threats_sha256:
        message = f"The runs have different known threats for {listing(changed)}."
        yield Difference(code="known_threats", message=message)
    if changed := _changed(ours.description_sha256, theirs.description_sha256):
        message = f"The runs have different design documents for {listing(changed)}."
        yield Difference(code="description", message=message)
    if ours.matcher and theirs.matcher and ours.matcher != theirs.matcher:
        message = f"The run has the matcher {ours.matcher}, the baseline {theirs.matcher}."
        yield Difference(code="matcher", message=message)
    if reviewer_key(run.judge) != reviewer_key(baseline.judge):
        message = (
            f"The run is judged by {judge_words(run.judge)}, the baseline by {judge_words(baseline.judge)}."
        )
        yield Difference(code="judge", message=message)


def _changed(ours: Mapping[str, str], theirs: Mapping[str, str]) -> list[str]:
    """The systems for which both runs have a hash, and not the same one."""
    return [system for system, sha in ours.items() if theirs.get(system, sha) != sha]


def _in_provenance(run: RunReport, baseline: RunReport) -> Iterator[Difference]:
    ours, theirs = run.provenance, baseline.provenance
    if changed := _changed(ours.gold_sha256, theirs.gold_sha256):
        yield Difference(code="gold", message=f"The runs have different gold for {listing(changed)}.")
    if run.rubric != baseline.rubric:
        message = f"The run has the rubric {run.rubric}, the baseline {baseline.rubric}."
        yield Difference(code="rubric", message=message)
    if ours.catalog_sha256 != theirs.catalog_sha256:
        yield Difference(code="catalog", message="The runs have different catalogs.")
    if ours.scoring_version != theirs.scoring_version:
        message = (
            f"The run has scoring version {ours.scoring_version}, the baseline {theirs.scoring_version}."
        )
        yield Difference(code="scoring_version", message=message)
