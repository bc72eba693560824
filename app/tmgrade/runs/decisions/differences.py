"""What sets two runs apart other than their predictions, so that a delta may not be the model's doing."""

from collections.abc import Iterator

from tmgrade.core.text.phrasing import listing, plural
from tmgrade.reports.comparison import Difference
from tmgrade.reports.run import RunReport


def differences(run: RunReport, baseline: RunReport) -> list[Difference]:
    return [*_in_slots(run, baseline), *_in_provenance(run, baseline), *_in_content(run, baseline)]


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
    if missing := _missing(baseline, among=baseline) or _mostly_unreadable(baseline):
        message = f"The baseline has {missing}. Each counts as 0, which flatters the run."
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


def _mostly_unreadable(run: RunReport) -> str:
    """Outside `full`, which is strict about shape, that is a failed harness rather than a weak model."""
    mostly = run.rubric != "full" and 2 * run.slots.unreadable > run.slots.expected
    return unreadable_answers(run) if mostly else ""


def unreadable_answers(run: RunReport) -> str:
    return f"{plural(run.slots.unreadable, 'failed or unreadable answer')} of {run.slots.expected:,}"


def _systems(run: RunReport) -> set[str]:
    return {each.system_id for each in run.systems}


def _in_content(run: RunReport, baseline: RunReport) -> Iterator[Difference]:
    ours, theirs = run.provenance, baseline.provenance
    if not (ours.threats_sha256 and theirs.threats_sha256):
        return  # one has no known threats, so there is no change in recall to explain
    shared = sorted(_systems(run) & _systems(baseline))
    if changed := [
        each for each in shared if ours.threats_sha256.get(each) != theirs.threats_sha256.get(each)
    ]:
        message = f"The runs have different known threats for {listing(changed)}."
        yield Difference(code="known_threats", message=message)
    if ours.matcher != theirs.matcher:
        message = f"The run has the matcher {ours.matcher}, the baseline {theirs.matcher}."
        yield Difference(code="matcher", message=message)


def _in_provenance(run: RunReport, baseline: RunReport) -> Iterator[Difference]:
    ours, theirs = run.provenance, baseline.provenance
    changed = [
        system for system, sha in ours.gold_sha256.items() if theirs.gold_sha256.get(system, sha) != sha
    ]
    if changed:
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
