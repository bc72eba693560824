"""The requirements that a gate may name. Each gives whether it is met, and why."""

from collections.abc import Callable, Collection

from tmgrade.core.text.phrasing import listing, plural, snippet
from tmgrade.core.vocabulary import SEVERE
from tmgrade.reports.gate import GateCheck, Requirement
from tmgrade.reports.run import KnownThreatCount, RunReport
from tmgrade.runs.decisions.figures import Figures

NOT_A_PASS = "Nothing to check is not a pass."


def requirement(name: Requirement, run: Figures, baseline: Figures | None) -> GateCheck:
    if name == "no_lost_threats" and baseline:
        passed, message = _no_lost_threats(run, baseline)
    else:
        passed, message = _OF_ONE_RUN[name](run.report)
    return GateCheck(kind="require", name=name, passed=passed, message=message)


def _no_lost_threats(run: Figures, baseline: Figures) -> tuple[bool, str]:
    """No high or critical known threat that the baseline always found is now never found."""
    if reason := run.absence("threat_recall") or baseline.absence("threat_recall"):
        return False, f"{reason} {NOT_A_PASS}"
    ours, theirs = run.known_threats(), baseline.known_threats()
    pairs = [(now, theirs[key]) for key, now in ours.items() if key in theirs and now.severity in SEVERE]
    if not pairs:
        return False, f"The runs have no verdicts on the same high or critical known threat. {NOT_A_PASS}"
    # Those that the baseline never missed, and that the run has not found.
    at_stake = [
        (now, then)
        for now, then in pairs
        if not now.found and then.found == then.judged and baseline.systems[then.system_id].slots.graded
    ]
    lost = [now for now, then in at_stake if _is_settled(now, run) and _is_settled(then, baseline)]
    if lost:
        private = {*run.report.private_systems, *baseline.report.private_systems}
        named = [_or_private(each.system_id, f"“{snippet(each.title, 50)}”", private) for each in lost]
        count = plural(len(lost), "high or critical known threat")
        return False, f"The run never finds {count} that the baseline always found: {listing(named, 2)}."
    if at_stake:
        systems = listing(dict.fromkeys(now.system_id for now, _ in at_stake))
        return False, f"Answers or verdicts are missing in {systems}, so threats may be lost. {NOT_A_PASS}"
    always = sum(bool(then.found) and then.found == then.judged for _, then in pairs)
    return True, f"The baseline always found {plural(always, 'high or critical known threat')}. None is lost."


def _is_settled(known: KnownThreatCount, run: Figures) -> bool:
    """Whether its system has readable answers, and each has a verdict."""
    return bool(known.judged) and known.judged == run.systems[known.system_id].slots.graded


def _or_private(system_id: str, answer: str, private: Collection[str]) -> str:
    return f"{system_id} {'(private, left out)' if system_id in private else answer}"


def _complete(run: RunReport) -> tuple[bool, str]:
    if run.complete:
        return True, "No slot is missing."
    short = listing(each.system_id for each in run.systems if each.slots.missing)
    return False, f"The run lacks {run.slots.missing:,} of {plural(run.slots.expected, 'slot')}, in {short}."


def _closure(run: RunReport) -> tuple[bool, str]:
    if run.closure:
        return True, "Expert review is complete."
    return (
        False,
        f"Closure still lacks: {_by_code([(gap.code, gap.system_id) for gap in run.closure_missing])}.",
    )


def _contracts(run: RunReport) -> tuple[bool, str]:
    if run.rubric != "full":
        return False, f"The rubric {run.rubric} checks no contract. {NOT_A_PASS}"
    if run.contracts.met is None:
        return False, f"No gold of this run has a contract. {NOT_A_PASS}"
    if run.contracts.met:
        return True, "Every expectation of every contract is met."
    failures = [
        f"{kind.capitalize()} failures: {listing(dict.fromkeys(unmet))}."
        for kind in ("recall", "precision")
        if (
            unmet := [
                _or_private(it.system_id, it.id, run.private_systems)
                for it in run.contracts.unmet
                if it.kind == kind
            ]
        )
    ]
    return False, " ".join(failures) or "A system with a contract has a missing or unreadable slot."


def _no_evidence_warnings(run: RunReport) -> tuple[bool, str]:
    if not run.slots.graded:
        return False, f"The run has no graded prediction. {NOT_A_PASS}"
    found: list[tuple[str, str | None]] = [(each.code, each.system_id) for each in run.evidence.warnings]
    if run.evidence.suspect_narrowings:
        found.append(("narrowed", None))
    if found:
        return False, f"Evidence warnings: {_by_code(found)}."
    return True, "Nothing suggests that the harness is scoring itself."


def _by_code(found: list[tuple[str, str | None]]) -> str:
    """Codes with their systems, in words: `gold-echo in shop, wiki; no-threats in wiki`."""
    systems: dict[str, dict[str, None]] = {}
    for code, system_id in found:
        systems.setdefault(code, {})[system_id or "the run"] = None
    return "; ".join(f"{code} in {listing(names)}" for code, names in systems.items())


_OF_ONE_RUN: dict[Requirement, Callable[[RunReport], tuple[bool, str]]] = {
    "complete": _complete,
    "closure": _closure,
    "contracts": _contracts,
    "no_evidence_warnings": _no_evidence_warnings,
}
