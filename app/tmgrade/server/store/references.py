"""Gold systems and catalogs."""

from collections.abc import Iterable, Iterator, Mapping

from sqlalchemy import Connection, bindparam, delete, insert, select, union

from tmgrade.gold.catalog import Catalog, unpack_catalog
from tmgrade.gold.model import Gold, unpack_gold
from tmgrade.server.store.tables import gold_overrides, now, references, run_systems, task_files, upsert

_BODY = select(references.c.body).where(references.c.sha256 == bindparam("sha256"))
_OVERRIDES = select(gold_overrides.c.system_id, references.c.body).outerjoin(references)


def keep(conn: Connection, items: Iterable[Gold | Catalog]) -> None:
    # In order of hash, so that two writers cannot each wait for the other.
    bodies = {item.key if isinstance(item, Gold) else item.sha256: item.packed for item in items}
    rows = [{"sha256": key, "body": bodies[key]} for key in sorted(bodies)]
    conn.execute(upsert(conn, references).on_conflict_do_nothing(), rows)


def catalog(conn: Connection, sha256: str) -> Catalog:
    return unpack_catalog(conn.execute(_BODY, {"sha256": sha256}).scalar_one())


def overrides(conn: Connection) -> dict[str, Gold | None]:
    """Uploaded systems, and None for retired ones."""
    return {system_id: unpack_gold(body) if body else None for system_id, body in conn.execute(_OVERRIDES)}


def in_use(conn: Connection) -> Iterator[Gold]:
    """The gold that is uploaded, or that some run pins."""
    keys = union(select(gold_overrides.c.gold_sha256), select(run_systems.c.gold_sha256))
    return map(
        unpack_gold, conn.scalars(select(references.c.body).where(references.c.sha256.in_(keys))).all()
    )


def holds_private(conn: Connection) -> bool:
    """Whether any gold in use is private, or a retired system was."""
    was_private = conn.scalar(select(gold_overrides.c.system_id).where(gold_overrides.c.was_private).limit(1))
    return was_private is not None or any(gold.private for gold in in_use(conn))


def is_private(conn: Connection, system_id: str) -> bool | None:
    """Whether an uploaded system is private, or a retired one was. None for any other system."""
    query = _OVERRIDES.add_columns(gold_overrides.c.was_private)
    if row := conn.execute(query.where(gold_overrides.c.system_id == system_id)).first():
        return unpack_gold(row.body).private if row.body else bool(row.was_private)
    return None


def override(conn: Connection, gold: Gold) -> None:
    keep(conn, [gold])
    _set_override(conn, gold.system_id, gold.key, None)


def retire(conn: Connection, gold: Gold) -> None:
    _set_override(conn, gold.system_id, None, gold.private)


def _set_override(conn: Connection, system_id: str, key: str | None, was_private: bool | None) -> None:
    values = {"gold_sha256": key, "was_private": was_private, "updated_at": now()}
    statement = upsert(conn, gold_overrides).values(system_id=system_id, **values)
    conn.execute(statement.on_conflict_do_update(index_elements=["system_id"], set_=values))


def set_task_files(conn: Connection, system_id: str, files: Mapping[str, bytes]) -> None:
    conn.execute(delete(task_files).where(task_files.c.system_id == system_id))
    if rows := [{"system_id": system_id, "name": name, "body": body} for name, body in files.items()]:
        conn.execute(insert(task_files), rows)


def task_file(conn: Connection, system_id: str, name: str) -> bytes | None:
    body: bytes | None = conn.scalar(select(task_files.c.body).filter_by(system_id=system_id, name=name))
    return body
