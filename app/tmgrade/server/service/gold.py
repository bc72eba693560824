"""The gold that new runs get: the gold folder's, as changed by uploads and retirements."""

from typing import Any

from sqlalchemy import Connection

from tmgrade.core.errors import ForbiddenError, InvalidGoldError, NotFoundError, UnknownSystemError
from tmgrade.core.text.phrasing import quote
from tmgrade.gold import Gold, parse_gold, task
from tmgrade.gold.loading import DESCRIPTION, find_gold, in_suite
from tmgrade.gold.model import with_description
from tmgrade.reports.resources import GoldSummary
from tmgrade.server.service.access import LOCAL, Caller
from tmgrade.server.service.core import Service
from tmgrade.server.store import references


def current(service: Service, conn: Connection) -> dict[str, Gold]:
    uploads = {name: gold and _described(service, gold) for name, gold in references.overrides(conn).items()}
    return {name: gold for name, gold in (service.folder_gold | uploads).items() if gold}


def _described(service: Service, uploaded: Gold) -> Gold:
    """Uploaded gold, given the folder's design document if it has none and the same inventory."""
    return with_description(uploaded, service.folder_gold.get(uploaded.system_id))


def is_private(service: Service, conn: Connection, pinned: Gold) -> bool:
    """Whether a pinned system is private.

    One that became private later is so in the runs that pinned it before, even once it is retired.
    """
    if pinned.private:
        return True
    overridden = references.is_private(conn, pinned.system_id)
    return service.folder_gold.get(pinned.system_id, pinned).private if overridden is None else overridden


def summaries(service: Service, suite: str | None = None, *, every_suite: bool = False) -> list[GoldSummary]:
    with service.db.read() as conn:
        systems = current(service, conn)
    chosen = systems if every_suite else in_suite(systems, suite)
    return [_summary(service, chosen[name]) for name in sorted(chosen)]


def task_file(service: Service, gold: Gold, name: str) -> bytes | None:
    """The file that came with an upload, else the gold folder's if that holds the same inventory."""
    with service.db.read() as conn:
        uploaded = references.task_file(conn, gold.system_id, name)
    in_folder = _in_folder(service, gold)
    return uploaded or (task.task_file(in_folder, name) if in_folder else None)


def description(service: Service, system_id: str) -> bytes:
    if found := task_file(service, get(service, system_id), DESCRIPTION):
        return found
    raise NotFoundError(f"{system_id} has no description.md.", code="no-description")


def _in_folder(service: Service, gold: Gold) -> Gold | None:
    found = service.folder_gold.get(gold.system_id)
    return found if found and found.sha256 == gold.sha256 else None


def known_threats(gold: Gold) -> dict[str, Any]:
    if gold.threats is None:
        raise NotFoundError(f"{gold.system_id} has no known threats.", code="no-known-threats")
    return gold.threats


def get(service: Service, system_id: str) -> Gold:
    with service.db.read() as conn:
        return _found(service, conn, system_id)


def as_document(gold: Gold) -> dict[str, Any]:
    """The inventory with its contract, known threats and hash: what `upload` takes back."""
    known = {"known_threats": gold.threats} if gold.threats else {}
    return gold.inventory | {"contract": gold.contract, **known, "sha256": gold.sha256}


def upload(
    service: Service, system_id: str, document: dict[str, Any], caller: Caller = LOCAL
) -> tuple[GoldSummary, bool]:
    """Add or replace a system. Also returns whether it is new."""
    inventory = {
        key: value
        for key, value in document.items()
        if key not in ("contract", "known_threats", "task_files", "sha256")
    }
    files = task.unpacked_files(document.get("task_files", {}))
    gold = parse_gold(
        {"system_id": system_id} | inventory, document.get("contract"), document.get("known_threats"), files
    )
    if gold.system_id != system_id:
        raise InvalidGoldError(
            f"The inventory's system_id is {quote(gold.system_id)}, not {quote(system_id)}."
        )
    if gold.private and caller is LOCAL:
        raise ForbiddenError(
            f"{system_id} is private, and this service is open to whoever reaches it. Run `tmgrade token "
            "create NAME --scope admin` on its database, then upload with that token.",
            code="open-service",
        )
    with service.db.write() as conn:
        is_new = system_id not in current(service, conn)
        references.override(conn, gold)
        references.set_task_files(conn, system_id, files)
    return _summary(service, gold), is_new


def retire(service: Service, system_id: str) -> None:
    with service.db.write() as conn:
        references.retire(conn, _found(service, conn, system_id))
        references.set_task_files(conn, system_id, {})


def _found(service: Service, conn: Connection, system_id: str) -> Gold:
    try:
        return find_gold(current(service, conn), system_id)
    except UnknownSystemError as error:
        raise NotFoundError(error.detail, code=error.code, **error.extra) from None


def _summary(service: Service, gold: Gold) -> GoldSummary:
    return GoldSummary(
        system_id=gold.system_id,
        system_name=gold.system_name,
        sha256=gold.sha256,
        source="folder" if gold is service.folder_gold.get(gold.system_id) else "upload",
        has_contract=gold.contract is not None,
        has_description=_described(service, gold).description is not None,
        has_inventory=gold.has_inventory,
        known_threats=len(gold.known_threats),
        suite=gold.suite,
        private=gold.private,
    )
