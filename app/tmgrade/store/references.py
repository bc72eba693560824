"""Gold systems and catalogs."""

from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, select

from tmgrade.gold.catalog import Catalog, unpack_catalog
from tmgrade.gold.model import Gold, unpack_gold
from tmgrade.store.tables import gold_overrides, now, references, upsert

_BODY = select(references.c.body).where(references.c.sha256 == bindparam("sha256"))
_OVERRIDES = select(gold_overrides.c.system_id, references.c.body).outerjoin(references)


def keep(conn: Connection, items: Iterable[Gold | Catalog]) -> None:
    # In order of hash, so that two writers cannot each wait for the other.
    rows = [
        {"sha256": item.sha256, "body": item.packed} for item in sorted(items, key=lambda item: item.sha256)
    ]
    conn.execute(upsert(conn, references).on_conflict_do_nothing(), rows)


def catalog(conn: Connection, sha256: str) -> Catalog:
    return unpack_catalog(conn.execute(_BODY, {"sha256": sha256}).scalar_one())


def overrides(conn: Connection) -> dict[str, Gold | None]:
    """Uploaded systems, and None for retired ones."""
    return {system_id: unpack_gold(body) if body else None for system_id, body in conn.execute(_OVERRIDES)}


def override(conn: Connection, system_id: str, gold: Gold | None) -> None:
    if gold:
        keep(conn, [gold])
    values = {"gold_sha256": gold.sha256 if gold else None, "updated_at": now()}
    insert = upsert(conn, gold_overrides).values(system_id=system_id, **values)
    conn.execute(insert.on_conflict_do_update(index_elements=["system_id"], set_=values))
