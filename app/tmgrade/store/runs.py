"""Runs, with the gold that each pins and its tallies."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from tmgrade.gold.catalog import Catalog
from tmgrade.gold.loading import GoldSet
from tmgrade.gold.model import Gold, unpack_gold
from tmgrade.runs.plan import Plan, choose_formats
from tmgrade.runs.tally import Tally
from tmgrade.store import references
from tmgrade.store.tables import now, run_labels, run_systems, runs, upsert
from tmgrade.store.tables import references as reference_data
from tmgrade.version import SCORING_VERSION

# The statements of a POST are built once: building one costs more than running it.
_BY_NAME = select(runs).where(runs.c.name == bindparam("name"))
_LOCKED = _BY_NAME.with_for_update()
_UPDATE = update(runs).where(runs.c.seq == bindparam("run"))
_IN_RUN = run_systems.c.run_seq == bindparam("run")
_OF_SYSTEM = run_systems.c.system_id == bindparam("system")
_GOLD = select(run_systems.c.system_id, reference_data.c.body).join(reference_data).where(_IN_RUN)
_ONE_GOLD = _GOLD.where(_OF_SYSTEM)
_PINS = (
    select(reference_data.c.body, runs.c.catalog_sha256)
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

    @property
    def metadata(self) -> dict[str, Any]:
        loaded: dict[str, Any] = json.loads(self.metadata_json)
        return loaded

    def plan(self, gold: GoldSet) -> Plan:
        return Plan(gold, choose_formats(self.formats.split(",")), self.trials)


def new_tag() -> str:
    return secrets.token_hex(8)


def find(conn: Connection, name: str, *, lock: bool = False) -> Run | None:
    row = conn.execute(_LOCKED if lock else _BY_NAME, {"name": name}).first()
    return Run(*row) if row else None


def create(conn: Connection, name: str, plan: Plan, catalog: Catalog, *, declared: bool) -> bool:
    """False if another writer got there first."""
    references.keep(conn, [catalog, *plan.gold.values()])
    moment = now()
    values = {
        "name": name,
        "declared": declared,
        "sealed": False,
        "formats": ",".join(plan.formats),
        "trials": plan.trials,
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
        {"system_id": name, "gold_sha256": each.sha256, "tally": tallies.get(name, Tally()).pack()}
        for name, each in gold.items()
    ]
    conn.execute(insert(run_systems).values(run_seq=run_seq), rows)


def set_metadata(conn: Connection, run: Run, metadata: Mapping[str, Any]) -> None:
    change(conn, run, metadata_json=json.dumps(metadata))
    conn.execute(delete(run_labels).where(run_labels.c.run_seq == run.seq))
    if rows := [
        {"key_json": json.dumps(key), "value_json": _label(value)} for key, value in metadata.items()
    ]:
        conn.execute(insert(run_labels).values(run_seq=run.seq), rows)


def _label(value: Any) -> str:
    """A value as a query string would spell it, so that `metadata.build=7` finds 7 and "7"."""
    return json.dumps(value if isinstance(value, str) else json.dumps(value))


def remove(conn: Connection, run: Run) -> None:
    conn.execute(delete(runs).where(runs.c.seq == run.seq))


def gold(conn: Connection, run: Run, only: str | None = None) -> dict[str, Gold]:
    rows = conn.execute(_GOLD if only is None else _ONE_GOLD, {"run": run.seq, "system": only})
    return {system_id: unpack_gold(body) for system_id, body in rows}


def pins(conn: Connection, name: str, system_id: str) -> tuple[Gold, str] | None:
    """A system's gold and the catalog's hash, if there is such a run and it has the system."""
    row = conn.execute(_PINS, {"name": name, "system": system_id}).first()
    return (unpack_gold(row.body), row.catalog_sha256) if row else None


def tallies(conn: Connection, run: Run) -> dict[str, Tally]:
    return {system_id: Tally.unpack(packed) for system_id, packed in conn.execute(_TALLIES, {"run": run.seq})}


def system(conn: Connection, run: Run, system_id: str) -> tuple[str, Tally] | None:
    """The hash of a system's pinned gold, and its tally."""
    row = conn.execute(_SYSTEM, {"run": run.seq, "system": system_id}).first()
    return (row.gold_sha256, Tally.unpack(row.tally)) if row else None


def set_tallies(conn: Connection, run: Run, tallies: Mapping[str, Tally]) -> None:
    rows = [{"run": run.seq, "system": name, "tally": tally.pack()} for name, tally in tallies.items()]
    conn.execute(_SET_TALLY, rows)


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
        label = (run_labels.c.key_json == json.dumps(key), run_labels.c.value_json == _label(value))
        query = query.where(exists().where(run_labels.c.run_seq == runs.c.seq, *label))
    return [Run(*row) for row in conn.execute(query)]
