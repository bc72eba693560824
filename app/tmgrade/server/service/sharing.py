"""Reports that may leave the service: nothing in them tells a private system's answers."""

from collections.abc import Iterable, Set

from sqlalchemy import Connection

from tmgrade.reports.run import RunReport
from tmgrade.runs.content import recall_by_kind
from tmgrade.server.service import gold, overviews
from tmgrade.server.service.core import Service, get_run
from tmgrade.server.service.overviews import Overview
from tmgrade.server.service.run_reports import report_in
from tmgrade.server.service.verdicts import chosen_judges
from tmgrade.server.store import runs
from tmgrade.server.store.runs import Run


def overview(service: Service, name: str, judge: str | None = None) -> tuple[Overview, set[str]]:
    """Also returns the private systems. It has no notes, since a reviewer may have quoted the gold."""
    with service.db.read() as conn:
        run = get_run(conn, name)
        whole, private = overviews.overview_in(conn, run, judge), private_systems(service, conn, [run])
    return whole._replace(report=_without(whole.report, private), notes=[]), private


def reports(service: Service, *names: str, judge: str | None = None) -> tuple[list[RunReport], set[str]]:
    """Also returns the private systems. One that is private in any of the runs is so in all."""
    with service.db.read() as conn:
        found = [get_run(conn, name) for name in names]
        private = private_systems(service, conn, found)
        judged = zip(found, chosen_judges(conn, judge, *found), strict=True)
        return [_without(report_in(conn, *each), private) for each in judged], private


def private_systems(service: Service, conn: Connection, found: Iterable[Run]) -> set[str]:
    pinned = (each for run in found for each in runs.gold(conn, run).values())
    return {each.system_id for each in pinned if gold.is_private(service, conn, each)}


def _without(report: RunReport, private: Set[str]) -> RunReport:
    """Keeps their figures and which rules failed, as `grading.privacy` does for one prediction."""
    unmet = [each for each in report.contracts.unmet if each.system_id not in private]
    unread = [each for each in report.evidence.unread_expectations if each.system_id not in private]
    known = [each for each in report.known_threats if each.system_id not in private]
    return report.model_copy(
        update={
            "known_threats": known,
            "recall_by": recall_by_kind(known, report.systems),
            "ruled_out": [each for each in report.ruled_out if each.system_id not in private],
            "disagreements": [each for each in report.disagreements if each.system_id not in private],
            "contracts": report.contracts.model_copy(update={"unmet": unmet}),
            "evidence": report.evidence.model_copy(update={"unread_expectations": unread}),
        }
    )
