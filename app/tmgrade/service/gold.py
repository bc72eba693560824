"""The gold that new runs get: the folder's, under what was uploaded or retired."""

from contextlib import suppress
from typing import Any, Literal

from sqlalchemy import Connection

from tmgrade import bundled
from tmgrade.errors import InvalidGoldError, NotFoundError, UnknownSystemError
from tmgrade.gold import Gold, parse_gold
from tmgrade.gold.loading import INVENTORY_FILE, find_gold
from tmgrade.gold.render import diagram_file, is_stale, render
from tmgrade.reports.resources import GoldSummary
from tmgrade.service.core import Service
from tmgrade.store import references
from tmgrade.text.phrasing import quote


def current(service: Service, conn: Connection) -> dict[str, Gold]:
    return {name: gold for name, gold in (service.folder_gold | references.overrides(conn)).items() if gold}


def summaries(service: Service) -> list[GoldSummary]:
    with service.db.read() as conn:
        return [_summary(service, gold) for _, gold in sorted(current(service, conn).items())]


def get(service: Service, system_id: str) -> Gold:
    with service.db.read() as conn:
        return _found(service, conn, system_id)


def as_document(gold: Gold) -> dict[str, Any]:
    """The inventory with its contract and hash: what `upload` takes back."""
    return gold.inventory | {"contract": gold.contract, "sha256": gold.sha256}


def diagram(service: Service, gold: Gold, kind: Literal["mmd", "svg", "png"]) -> bytes:
    """The diagram in the gold's folder, if this is that gold and it has a fresh one. Else it is drawn."""
    in_folder = service.folder_gold.get(gold.system_id)
    if in_folder and in_folder.sha256 == gold.sha256:
        root = service.settings.gold or bundled.GOLD_DIR
        folder = root if (root / INVENTORY_FILE).exists() else root / gold.system_id
        with suppress(FileNotFoundError):
            if not is_stale(found := diagram_file(folder, kind).read_bytes(), gold):
                return found
    return render(gold, kind)


def upload(service: Service, system_id: str, document: dict[str, Any]) -> tuple[GoldSummary, bool]:
    """Add or replace a system. Also returns whether it is new."""
    inventory = {key: value for key, value in document.items() if key not in ("contract", "sha256")}
    gold = parse_gold({"system_id": system_id} | inventory, document.get("contract"))
    if gold.system_id != system_id:
        raise InvalidGoldError(
            f"The inventory's system_id is {quote(gold.system_id)}, not {quote(system_id)}."
        )
    with service.db.write() as conn:
        is_new = system_id not in current(service, conn)
        references.override(conn, system_id, gold)
    return _summary(service, gold), is_new


def retire(service: Service, system_id: str) -> None:
    with service.db.write() as conn:
        references.override(conn, _found(service, conn, system_id).system_id, None)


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
    )
