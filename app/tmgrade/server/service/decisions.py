"""Comparing and gating stored runs. Both runs are read from one snapshot."""

from sqlalchemy import Connection

from tmgrade.reports.comparison import Comparison
from tmgrade.reports.gate import Gate, GateResult
from tmgrade.reports.run import RunReport
from tmgrade.runs.decisions import comparison, gating
from tmgrade.runs.verdicts.checking import deciding_judge
from tmgrade.server.service.core import Service, Tagged, get_run
from tmgrade.server.service.run_reports import report_in
from tmgrade.server.service.sharing import private_systems
from tmgrade.server.service.verdicts import chosen_judges
from tmgrade.server.store import verdicts
from tmgrade.server.store.runs import Run


def compare(service: Service, name: str, baseline_name: str, judge: str | None = None) -> Tagged[Comparison]:
    with service.db.read() as conn:
        run, baseline = get_run(conn, name), get_run(conn, baseline_name)
        ours, theirs = chosen_judges(conn, judge, run, baseline)
        reports = _report(service, conn, run, ours), _report(service, conn, baseline, theirs)
    return Tagged(comparison.compare(*reports), _pair_tag(run.tag, baseline.tag))


async def comparison_tag(service: Service, name: str, baseline_name: str) -> str | None:
    """The tag that `compare` would give now, at the cost of two rows."""
    tag, baseline_tag = (
        await service.quick_reads.run_tag(name),
        await service.quick_reads.run_tag(baseline_name),
    )
    return _pair_tag(tag, baseline_tag) if tag and baseline_tag else None


def gate(service: Service, name: str, gate: Gate) -> GateResult:
    with service.db.read() as conn:
        run = _report(service, conn, get_run(conn, name), gate.judge)
        baseline = _report(service, conn, get_run(conn, gate.baseline), gate.judge) if gate.baseline else None
    return gating.gate(run, gate, baseline)


def _report(service: Service, conn: Connection, run: Run, judge: str | None) -> RunReport:
    """A run's report by this judge, if any, marking the systems that became private after it began."""
    report = report_in(conn, run, judge and deciding_judge(judge, verdicts.kinds(conn, run)))
    report.private_systems = sorted(private_systems(service, conn, [run]))
    return report


def _pair_tag(tag: str, baseline_tag: str) -> str:
    return f"{tag}.{baseline_tag}"
