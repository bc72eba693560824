"""Runs, with the gold that each pins and its tallies."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from tmgrade.core.version import SCORING_VERSION
from tmgrade.core.vocabulary import Rubric
from tmgrade.gold.catalog import Catalog
from tmgrade.gold.loading import GoldSet
from tmgrade.gold.model import Gold, unpack_gold
from tmgrade.runs.evidence import Narrowing
from tmgrade.runs.plan import Plan, choose_formats
from tmgrade.runs.tally import Tally
from tmgrade.server.store import references
from tmgrade.server.store.labels import label_rows, labels_for
from tmgrade.server.store.tables import now, run_labels, run_systems, runs, upsert
from tmgrade.server.store.tables import references as reference_data

# The statements of a POST are built once: building one costs more than running it.
_BY_NAME = select(runs).where(runs.c.name == bindparam("name"))
_LOCKED = _BY_NAME.with_for_update()
_UPDATE = update(runs).where(runs.c.seq == bindparam("run"))
_IN_RUN = run_systems.c.run_seq == bindparam("run")
_OF_SYSTEM = run_systems.c.system_id == bindparam("system")
_GOLD = select(run_systems.c.system_id, reference_data.c.body).join(reference_data).where(_IN_RUN)
_ONE_GOLD = _GOLD.where(_OF_SYSTEM)
_PINS = (
    select(reference_data.c.body, runs)
    .join_from(runs, run_systems)
    .join(reference_data, reference_data.c.sha256 == run_systems.c.gold_sha256)
    .where(runs.c.name == bindparam("name"), _OF_SYSTEM)
)
_TALLIES = select(run_systems.c.system_id, run_systems.c.tally).where(_IN_RUN)
_SYSTEM = select(run_systems.c.gold_sha256, run_systems.c.tally).where(_IN_RUN, _OF_SYSTEM)
_SET_TALLY = update(run_systems).where(_IN_RUN, _OF_SYSTEM)


@dataclass(frozen=True)
class Run:
    seq: int
    name: str
    declared: bool
    sealed: bool
    formats: str
    trials: int
    missing: int
    metadata_json: str
    catalog_sha256: str
    scoring_version: int
    generation: str
    tag: str
    created_at: datetime
    updated_at: datetime
    rubric: Rubric
    matcher: str
    metrics: str
    narrowings_json: str
    declared_by: str | None
    judge: str
    fields_json: str

    @property
    def metadata(self) -> dict[str, Any]:
        loaded: dict[str, Any] = json.loads(self.metadata_json)
        return loaded

    @property
    def fields(self) -> dict[str, str]:
        return dict(json.loads(self.fields_json))

    @property
    def narrowings(self) -> list[Narrowing]:
        return [Narrowing(*each) for each in json.loads(self.narrowings_json)]

    def plan(self, gold: GoldSet) -> Plan:
        formats, metrics = choose_formats(self.formats.split(",")), frozenset(self.metrics.split(","))
        return Plan(gold, formats, self.trials, self.rubric, self.matcher, metrics, self.judge, self.fields)


def columns_of(plan: Plan) -> dict[str, Any]:
    """A plan as a run's row holds it, apart from its gold."""
    return {
        "formats": ",".join(plan.formats),
        "trials": plan.trials,
        "rubric": plan.rubric,
        "matcher": plan.matcher,
        "metrics": ",".join(sorted(plan.metrics)),
        "judge": plan.judge,
        "fields_json": json.dumps(plan.fields),
    }


def new_tag() -> str:
    return secrets.token_hex(8)


def find(conn: Connection, name: str, *, lock: bool = False) -> Run | None:
    row = conn.execute(_LOCKED if lock else _BY_NAME, {"name": name}).first()
    return Run(*row) if row else None


def create(conn: Connection, name: str, plan: Plan, catalog: Catalog, *, declared_by: str | None) -> bool:
    """Insert a run, and return whether it was inserted: another writer may have come first."""
    references.keep(conn, [catalog, *plan.gold.values()])
    moment = now()
    values = {
        "name": name,
        **columns_of(plan),
        "declared": declared_by is not None,
        "declared_by": declared_by,
        "narrowings_json": "[]",
        "sealed": False,
        "missing": len(plan),
        "metadata_json": "{}",
        "catalog_sha256": catalog.sha256,
        "scoring_version": SCORING_VERSION,
        "generation": new_tag(),
        "tag": new_tag(),
        "created_at": moment,
        "updated_at": moment,
    }
    seq = conn.scalar(upsert(conn, runs).on_conflict_do_nothing().returning(runs.c.seq), values)
    if seq is not None:
        set_systems(conn, seq, plan.gold, {})
    return seq is not None


def change(conn: Connection, run: Run, **values: Any) -> None:
    """Set columns of a locked run, and mark its reports as changed."""
    conn.execute(_UPDATE, {"run": run.seq, "tag": new_tag(), "updated_at": now(), **values})


def set_systems(conn: Connection, run_seq: int, gold: GoldSet, tallies: Mapping[str, Tally]) -> None:
    """Pin exactly these systems, whose gold is already kept."""
    conn.execute(delete(run_systems).where(run_systems.c.run_seq == run_seq))
    rows = [
        {"system_id": name, "gold_sha256": each.key, "tally": tallies.get(name, Tally()).pack()}
        for name, each in gold.items()
    ]
    conn.execute(insert(run_systems).values(run_seq=run_seq), rows)


def set_metadata(conn: Connection, run: Run, metadata: Mapping[str, Any]) -> None:
    change(conn, run, metadata_json=json.dumps(metadata))
    conn.execute(delete(run_labels).where(run_labels.c.run_seq == run.seq))
    if rows := label_rows(run.seq, metadata):
        conn.execute(insert(run_labels), rows)


def remove(conn: Connection, run: Run) -> None:
    conn.execute(delete(runs).where(runs.c.seq == run.seq))


def gold(conn: Connection, run: Run, only: str | None = None) -> dict[str, Gold]:
    rows = conn.execute(_GOLD if only is None else _ONE_GOLD, {"run": run.seq, "system": only})
    return {system_id: unpack_gold(body) for system_id, body in rows}


def with_system(conn: Connection, name: str, system_id: str) -> tuple[Run, Gold] | None:
    """A run and one system's pinned gold, if there is such a run and it has the system."""
    row = conn.execute(_PINS, {"name": name, "system": system_id}).first()
    return (Run(*row[1:]), unpack_gold(row.body)) if row else None


def tallies(conn: Connection, run: Run) -> dict[str, Tally]:
    return {system_id: Tally.unpack(packed) for system_id, packed in conn.execute(_TALLIES, {"run": run.seq})}


def system(conn: Connection, run: Run, system_id: str) -> tuple[str, Tally] | None:
    """The key of a system's pinned gold, and its tally."""
    row = conn.execute(_SYSTEM, {"run": run.seq, "system": system_id}).first()
    return (row.gold_sha256, Tally.unpack(row.tally)) if row else None


def set_tallies(conn: Connection, run: Run, tallies: Mapping[str, Tally]) -> None:
    rows = [{"run": run.seq, "system": name, "tally": tally.pack()} for name, tally in tallies.items()]
    conn.execute(_SET_TALLY, rows)


def judges(conn: Connection) -> list[str]:
    """The judges that runs name, in each spelling."""
    return list(conn.scalars(select(runs.c.judge).distinct()))


def tags(conn: Connection, judges: list[str]) -> list[tuple[str, str]]:
    """The name and tag of each run that names one of these judges, oldest first."""
    query = select(runs.c.name, runs.c.tag).where(runs.c.judge.in_(judges)).order_by(runs.c.seq)
    return [(name, tag) for name, tag in conn.execute(query)]


def newest(
    conn: Connection,
    limit: int,
    before: int | None,
    since: datetime | None,
    complete: bool | None,
    labels: Mapping[str, str],
) -> list[Run]:
    query = select(runs).order_by(runs.c.seq.desc()).limit(limit)
    if before is not None:
        query = query.where(runs.c.seq < before)
    if since is not None:
        query = query.where(runs.c.created_at >= since)
    if complete is not None:
        query = query.where(runs.c.missing == 0 if complete else runs.c.missing > 0)
    for key, value in labels.items():
        label = (run_labels.c.key_json == json.dumps(key), run_labels.c.value_json.in_(labels_for(value)))
        query = query.where(exists().where(run_labels.c.run_seq == runs.c.seq, *label))
    return [Run(*row) for row in conn.execute(query)]
