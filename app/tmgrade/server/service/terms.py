"""What a document is graded against: what its run pins, or what a new run would."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from tmgrade.core.errors import ConflictError
from tmgrade.core.vocabulary import Format, Rubric
from tmgrade.gold import Gold
from tmgrade.gold.loading import GoldSet, find_gold
from tmgrade.grading.matching.known.absent import UNAVAILABLE, absence
from tmgrade.grading.method import Method
from tmgrade.runs.plan import Plan, make_plan
from tmgrade.server.service import gold
from tmgrade.server.service.core import Service, is_name
from tmgrade.server.store import references, runs
from tmgrade.server.store.runs import Run


@dataclass(frozen=True)
class Terms:
    """The gold and method by which a submitted document is graded.

    `systems` are those that it may be about. `plan` holds gold only if the run `is_new`.
    """

    systems: GoldSet
    plan: Plan
    method: Method
    is_new: bool = False

    def are_those_of(self, run: Run, system_id: str, gold_key: str) -> bool:
        ours = self.systems[system_id].key, self.method.catalog.sha256, self.plan.rubric, self.plan.matcher
        return (
            ours == (gold_key, run.catalog_sha256, run.rubric, run.matcher) and self.plan.fields == run.fields
        )

    def require_matcher(self, name: str, system: Gold) -> None:
        """Refuse to grade with another matcher than the run's, whose verdicts would not add up."""
        if system.needs_matcher and self.plan.matcher != self.method.matcher.identity:
            remedy = (
                "Run `tmgrade model fetch` on the server"
                if self.method.matcher is UNAVAILABLE
                else "Regrade it first"
            )
            raise ConflictError(
                f"The run {name} pins the matcher {self.plan.matcher}, and this server's is "
                f"{self.method.matcher.identity}. {remedy}, or start another run.",
                code="matcher-differs",
            )


def terms_for(
    service: Service,
    conn: Connection,
    name: str,
    system_id: str | None,
    format: Format | None,
    rubric: Rubric | None,
) -> Terms:
    if system_id and is_name(system_id) and (pinned := runs.with_system(conn, name, system_id)):
        return _of_run(service, conn, pinned[0], {system_id: pinned[1]}, rubric)
    today = gold.current(service, conn)
    if run := runs.find(conn, name):
        # With today's gold beneath, a system that the run does not expect is told apart from a mistyped one.
        return _of_run(service, conn, run, today | runs.gold(conn, run), rubric)
    suite = find_gold(today, system_id).suite if system_id else None
    plan = make_plan(today, suite=suite, rubric=rubric, matcher=service.matcher.identity)
    if format and format not in plan.formats:
        plan = replace(plan, formats=(format,))
    return Terms(
        today, plan, Method(plan.rubric, service.matcher, service.catalog, service.limits), is_new=True
    )


def _of_run(service: Service, conn: Connection, run: Run, systems: GoldSet, rubric: Rubric | None) -> Terms:
    if rubric and rubric != run.rubric:
        raise ConflictError(
            f"The run {run.name} has the rubric {run.rubric}, not {rubric}. Start another run.",
            code="rubric-differs",
        )
    is_ours = run.catalog_sha256 == service.catalog.sha256
    catalog = service.catalog if is_ours else references.catalog(conn, run.catalog_sha256)
    method = Method(run.rubric, absence(run.matcher) or service.matcher, catalog, service.limits, run.fields)
    return Terms(systems, run.plan({}), method)
