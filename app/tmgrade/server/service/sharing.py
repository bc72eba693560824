"""Reports that may leave the service: nothing in them tells a private system's answers."""

from collections.abc import Iterable, Set

from sqlalchemy import Connection

from tmgrade.core.text.phrasing import listing
from tmgrade.grading.privacy import without_answers
from tmgrade.reports.prediction import Report
from tmgrade.reports.resources import ThreatList
from tmgrade.reports.run import RunReport
from tmgrade.runs.content import recall_by_kind
from tmgrade.server.service import gold, overviews, predictions
from tmgrade.server.service.core import Service, get_run
from tmgrade.server.service.overviews import Overview
from tmgrade.server.store import runs
from tmgrade.server.store.runs import Run


def overview(service: Service, name: str, judge: str | None = None) -> tuple[Overview, str]:
    """A run, and a sentence on what is left out. Reviewers' words always are: they may quote gold."""
    with service.db.read() as conn:
        run = get_run(conn, name)
        whole, private = overviews.overview_in(conn, run, judge), private_systems(service, conn, [run])
    return whole._replace(report=_without(whole.report, private), notes=[], added=[]), _left_out(private)


def prediction(service: Service, prediction_id: str, judge: str | None = None) -> tuple[Report, str]:
    """A prediction's report, and a sentence on what is left out."""
    report, private = (
        predictions.report(service, prediction_id, judge).value,
        _if_private(service, prediction_id),
    )
    return without_answers(report) if private else report, _left_out(private)


def threats(service: Service, prediction_id: str) -> tuple[ThreatList, str]:
    """The threats as read, and a sentence on what is left out: the gold elements that they are on."""
    read, private = predictions.threats(service, prediction_id), _if_private(service, prediction_id)
    items = [each.model_copy(update={"on": None}) for each in read.items] if private else read.items
    return read.model_copy(update={"items": items}), _left_out(private)


def _if_private(service: Service, prediction_id: str) -> set[str]:
    pinned = predictions.gold(service, prediction_id)
    with service.db.read() as conn:
        return {pinned.system_id} if gold.is_private(service, conn, pinned) else set()


def _left_out(private: Set[str]) -> str:
    if not private:
        return ""
    return (
        "This file leaves out the known threats and other answers of private systems: "
        f"{listing(sorted(private))}. Its scores include them."
    )


def private_systems(service: Service, conn: Connection, found: Iterable[Run]) -> set[str]:
    pinned = (each for run in found for each in runs.gold(conn, run).values())
    return {each.system_id for each in pinned if gold.is_private(service, conn, each)}


def _without(report: RunReport, private: Set[str]) -> RunReport:
    """A run's report without the private systems' answers. Their figures and failed rules stay."""
    unmet = [each for each in report.contracts.unmet if each.system_id not in private]
    unread = [each for each in report.evidence.unread_expectations if each.system_id not in private]
    known = [each for each in report.known_threats if each.system_id not in private]
    return report.model_copy(
        update={
            "private_systems": sorted(private),
            "known_threats": known,
            "recall_by": recall_by_kind(known, report.systems),
            "ruled_out": [each for each in report.ruled_out if each.system_id not in private],
            "disagreements": [each for each in report.disagreements if each.system_id not in private],
            "contracts": report.contracts.model_copy(update={"unmet": unmet}),
            "evidence": report.evidence.model_copy(update={"unread_expectations": unread}),
        }
    )
