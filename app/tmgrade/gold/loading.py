"""Reading gold from files, and finding the system that a prediction is about."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from tmgrade.core import bundled
from tmgrade.core.errors import InvalidGoldError, TmgradeError, UnknownSystemError, UnreadableDocumentError
from tmgrade.core.jsonio.validation import read_file, refuse
from tmgrade.core.text.encoding import UNICODE_OR_WINDOWS, decode
from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import listing, nearest, quote
from tmgrade.core.vocabulary import FLOWS
from tmgrade.gold.model import DEFAULT_SUITE, Gold
from tmgrade.gold.validation import contract_faults, inventory_faults, threats_faults

INVENTORY_FILE = "inventory.json"
CONTRACT_FILE = "contract.json"
THREATS_FILE = "threats.json"
DESCRIPTION = "description.md"
MERMAID_FILE = "diagram.mmd"

BUNDLED = "bundled"
# The id of a system that is only a design document. No gold folder can have it.
UNNAMED = "(design)"

GoldSet = Mapping[str, Gold]
GoldPaths = str | PathLike[str] | Sequence[str | PathLike[str]] | None
ResolvedBy = Literal["query", "system_id", "system_name"]


def parse_gold(
    inventory: Any,
    contract: Any = None,
    threats: Any = None,
    task_files: Mapping[str, bytes] | None = None,
    *,
    path: Path = Path(INVENTORY_FILE),
) -> Gold:
    """Check an inventory, its contract and its known threats. `path` only names the file in a refusal."""
    refuse(InvalidGoldError, path, inventory_faults(inventory))
    if contract is not None:
        refuse(InvalidGoldError, path.with_name(CONTRACT_FILE), contract_faults(contract, inventory))
    if threats is not None:
        refuse(InvalidGoldError, path.with_name(THREATS_FILE), threats_faults(threats, inventory))
    texts = {name: task_text((task_files or {}).get(name, b"")) for name in (DESCRIPTION, MERMAID_FILE)}
    diagram = None if texts[DESCRIPTION] or FLOWS in inventory else texts[MERMAID_FILE]
    return Gold(inventory, contract, threats, texts[DESCRIPTION], diagram)


def task_text(data: bytes) -> str | None:
    """A task's file as text, the same however it was saved. `gold check` reports one that is no text."""
    try:
        text = decode(data, UNICODE_OR_WINDOWS)
    except UnreadableDocumentError:
        text = data.decode(errors="replace")
    return "\n".join(text.strip().splitlines()) or None


def gold_of_task(design: bytes) -> Gold:
    """A system of which only the design document is known."""
    try:
        if not decode(design, UNICODE_OR_WINDOWS).strip():
            raise InvalidGoldError("The design document is empty.")
    except UnreadableDocumentError as error:
        raise InvalidGoldError(f"The design document cannot be read. {error.detail}") from None
    return Gold(
        {"system_id": UNNAMED, "system_name": "The system of the design document"},
        description=task_text(design),
    )


def load_gold(path: str | PathLike[str]) -> Gold:
    """One system, from its folder or its `inventory.json`. A `description.md` alone is enough."""
    file = Path(path) / INVENTORY_FILE if Path(path).is_dir() else Path(path)
    folder = file.absolute().parent
    task_files = _read_task_files(folder)
    if file.name == INVENTORY_FILE and not file.exists() and _is_described_only(folder):
        name = folder.resolve().name
        inventory = {"system_id": name, "system_name": name}
        if faults := inventory_faults(inventory):
            raise InvalidGoldError(f"{folder}: the folder's name is its system_id. {faults[0].message}")
    else:
        inventory = read_file(file, InvalidGoldError)
    beside = (file.with_name(name) for name in (CONTRACT_FILE, THREATS_FILE))
    contract, threats = (read_file(each, InvalidGoldError) if each.exists() else None for each in beside)
    gold = parse_gold(inventory, contract, threats, task_files, path=file)
    gold.folder = folder
    return gold


def _is_described_only(folder: Path) -> bool:
    """Whether a folder has a design document and no inventory.

    Any other JSON file may be a misnamed inventory, which must be refused and not passed over.
    """
    others = {file.name for file in folder.glob("[!._]*.json")} - {THREATS_FILE}
    return (folder / DESCRIPTION).is_file() and not others


def _read_task_files(folder: Path) -> dict[str, bytes]:
    try:
        return {
            name: (folder / name).read_bytes()
            for name in (DESCRIPTION, MERMAID_FILE)
            if (folder / name).is_file()
        }
    except OSError as error:
        raise InvalidGoldError(f"{error.filename}: {error.strerror}.") from None


def gold_folders(path: str | PathLike[str] | None = None) -> list[Path]:
    """Each system's folder under `path`, which may itself be one. By default, the bundled gold."""
    root = bundled.GOLD_DIR if path is None else Path(path)
    if (root / INVENTORY_FILE).exists():
        return [root]
    if not any(any(root.glob(f"*/{name}")) for name in (INVENTORY_FILE, DESCRIPTION)):
        if (root / DESCRIPTION).exists():
            return [root]
        raise InvalidGoldError(
            f"{root}: no gold here. Expected <system_id>/{INVENTORY_FILE} or <system_id>/{DESCRIPTION}."
        )
    # A folder with JSON but no inventory is kept, so that a misnamed file is refused and not skipped.
    return sorted({file.parent for name in ("*.json", DESCRIPTION) for file in root.glob(f"[!._]*/{name}")})


def load_gold_set(path: GoldPaths = None, *, suite: str | None = None) -> dict[str, Gold]:
    """The systems of one suite under `path`, by id. By default, the bundled gold's default suite."""
    return in_suite(load_all_gold(path), suite)


def gold_roots(path: GoldPaths) -> list[Path]:
    """The paths given, or else the bundled gold, for which `bundled` stands unless a folder has that name."""
    if not path:
        return [bundled.GOLD_DIR]
    roots = [Path(path)] if isinstance(path, str | PathLike) else map(Path, path)
    return [bundled.GOLD_DIR if root == Path(BUNDLED) and not root.exists() else root for root in roots]


def load_all_gold(path: GoldPaths = None) -> dict[str, Gold]:
    """The systems of every suite, in one folder or in several."""
    systems: dict[str, Gold] = {}
    for root in gold_roots(path):
        for folder in gold_folders(root):
            gold = load_gold(folder)
            if folder != root:
                require_own_folder(gold, folder)
            if (other := systems.setdefault(gold.system_id, gold)).key != gold.key:
                raise InvalidGoldError(
                    f"{other.folder} and {gold.folder} are both {gold.system_id}. Keep one."
                )
    return systems


def in_suite(systems: GoldSet, suite: str | None = None) -> dict[str, Gold]:
    """The systems of a suite. By default those that name none, or all if each names one."""
    chosen = {name: gold for name, gold in systems.items() if gold.suite == (suite or DEFAULT_SUITE)}
    if suite and not chosen:
        suites = listing(sorted({gold.suite for gold in systems.values()}))
        raise TmgradeError(f"There is no suite {quote(suite)}. Suites: {suites}.", code="unknown-suite")
    return chosen or dict(systems)


def require_own_folder(gold: Gold, folder: Path) -> None:
    if gold.system_id != folder.name:
        raise InvalidGoldError(
            f"{folder / INVENTORY_FILE}:/system_id {quote(gold.system_id)} is not the name of its folder."
        )


def find_gold(systems: GoldSet, system_id: str) -> Gold:
    """The system with this id, or a refusal that suggests near ones."""
    if system_id in systems:
        return systems[system_id]
    near = nearest(system_id.lower(), sorted(systems), limit=3)
    advice = (
        f"Did you mean {' or '.join(near)}?" if near else f"Known systems: {listing(sorted(systems), 20)}."
    )
    raise UnknownSystemError(f"There is no gold system {quote(system_id)}. {advice}", suggestions=near)


def identify(systems: GoldSet, system_id: str, system_name: str) -> tuple[Gold | None, ResolvedBy | None]:
    """The system that a document says it is about: by its id, else by its name."""
    if system_id:
        return find_gold(systems, system_id), "system_id"
    name = normalise(system_name)
    named = [gold for gold in systems.values() if name and normalise(gold.system_name) == name]
    return (named[0], "system_name") if len(named) == 1 else (None, None)
