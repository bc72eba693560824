"""Checking and drawing gold on disk: the work behind `tmgrade gold check` and `tmgrade gold render`."""

import json
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from tmgrade.core.errors import InvalidGoldError, TmgradeError, UnreadableDocumentError
from tmgrade.core.text.encoding import UNICODE_OR_WINDOWS, decode
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.core.vocabulary import BOUNDARIES, FLOWS
from tmgrade.formats.diagrams.picture import Picture, UndrawableError
from tmgrade.formats.diagrams.stamp import stamp_of
from tmgrade.gold.loading import (
    DESCRIPTION,
    INVENTORY_FILE,
    THREATS_FILE,
    gold_folders,
    load_gold,
    require_own_folder,
)
from tmgrade.gold.model import Gold
from tmgrade.gold.render import KINDS, diagram_file, draw
from tmgrade.gold.task import quotes
from tmgrade.gold.wording import given_away, weak_wordings

_REDRAW = "Run `tmgrade gold render`."


@dataclass(frozen=True)
class Source:
    """One system's inventory file. If it is `in_set`, a folder of systems, its folder must bear its id."""

    file: Path
    in_set: bool = False

    def load(self) -> Gold:
        gold = load_gold(self.file)
        if self.in_set:
            require_own_folder(gold, self.file.parent)
        return gold


@dataclass(frozen=True)
class GoldCheck:
    """What `gold check` found, as `file:pointer message`. Errors make gold unfit; notes are advice."""

    errors: list[str]
    notes: list[str]


def sources(paths: Iterable[Path]) -> list[Source]:
    """The systems at these paths, each an inventory file, a system's folder, or a folder of systems."""
    return [source for path in paths for source in _sources(path)]


def _sources(path: Path) -> list[Source]:
    if not path.exists():
        raise InvalidGoldError(f"{path}: no such file or folder.")
    if path.is_file():
        return [Source(path)]
    return [Source(folder / INVENTORY_FILE, in_set=folder != path) for folder in gold_folders(path)]


def check(source: Source) -> GoldCheck:
    try:
        gold = source.load()
    except InvalidGoldError as error:
        return GoldCheck(error.detail.splitlines(), [])
    folder = source.file.parent
    notes = [
        f"{source.file}:{pointer} {message}" for pointer, message in (*_unread(gold), *_unanswerable(gold))
    ]
    notes += [f"{folder / THREATS_FILE}:/threats/{n} {message}" for n, message in weak_wordings(gold)]
    parts = [
        _check_description(gold, folder / DESCRIPTION),
        GoldCheck([f"{folder / THREATS_FILE}:{fault}" for fault in _misquoted(gold)], []),
        _check_drawing(gold, source.file) if gold.has_inventory else _check_without_inventory(gold, folder),
    ]
    return GoldCheck(
        [error for part in parts for error in part.errors],
        notes + [note for part in parts for note in part.notes],
    )


def _misquoted(gold: Gold) -> Iterator[str]:
    for key, threats in (("threats", gold.known_threats), ("ruled_out", gold.ruled_out)):
        for n, threat in enumerate(threats):
            for m, sentence in enumerate(threat.rests_on):
                if not quotes(gold.task or "", sentence):
                    yield f"/{key}/{n}/rests_on/{m} The task does not say {quote(sentence)}."


def fix_crossings(source: Source) -> list[str]:
    """Make each flow's `crosses_boundary` agree with its arrow, and say what changed.

    Gold that cannot be read or drawn is left for `check` to report.
    """
    try:
        gold = source.load()
        picture = Picture(gold.inventory) if gold.has_inventory else None
    except (InvalidGoldError, UndrawableError):
        return []
    if picture is None:
        return []
    changes = []
    for n, (flow, arrow) in enumerate(zip(gold.flows, picture.arrows, strict=True)):
        if flow.crosses != picture.crosses(arrow):
            boundary = gold.inventory[FLOWS][n]["crosses_boundary"] = picture.boundary_crossed(arrow)
            crossed = quote(boundary) if boundary else "no boundary"
            changes.append(f"{source.file}:/{FLOWS}/{n} {quote(flow.title)} now crosses {crossed}.")
    if changes:
        _replace(source.file, json.dumps(gold.inventory, indent=2, ensure_ascii=False) + "\n")
    return changes


def _replace(file: Path, text: str) -> None:
    """Replace a file atomically, keeping its permissions."""
    target = file.resolve()
    spare = target.with_name(f".{target.name}.new")
    try:
        spare.write_bytes(text.encode())
        shutil.copymode(target, spare)
        spare.replace(target)
    except OSError as error:
        raise TmgradeError(f"{file}: {error.strerror}.", code="unwritable-file") from None


def write_diagrams(source: Source) -> Iterator[str]:
    """Draw a system beside its inventory, and say what was done. A person's own work is moved aside."""
    gold = source.load()
    if not gold.has_inventory:
        yield f"{source.file.parent}: no nodes, so nothing to draw."
        return
    for kind in KINDS:
        file = diagram_file(source.file.parent, kind)
        try:
            diagram = draw(gold.inventory, kind)
            if file.exists() and not ((stamp := stamp_of(_read(file))) and stamp.intact):
                yield f"{file}: not as tmgrade drew it, so kept as {file.rename(_spare_name(file)).name}."
            file.write_bytes(diagram)
        except UndrawableError as error:
            raise UndrawableError(f"{file}: {error.detail}", code=error.code) from None
        except OSError as error:
            raise TmgradeError(f"{file}: {error.strerror}.", code="unwritable-file") from None
        yield f"{file}: written."


def _spare_name(file: Path) -> Path:
    return next(spare for n in count(1) if not (spare := file.with_stem(f"original-{n}")).exists())


def _read(file: Path) -> bytes:
    """A diagram as it was written, whatever an editor or a checkout has since done to its encoding."""
    data = file.read_bytes()
    try:
        return data if file.suffix == ".png" else decode(data, UNICODE_OR_WINDOWS).encode()
    except UnreadableDocumentError:
        return data  # not what tmgrade drew, which its stamp then shows


def _unread(gold: Gold) -> Iterator[tuple[str, str]]:
    for key in gold.unread_keys:
        pointer = key.replace("workflow_expectations.", "workflow_expectations/")
        yield f"/{pointer}", "No check reads this key."


def _unanswerable(gold: Gold) -> Iterator[tuple[str, str]]:
    """Elements that no model could match: those with no name, since a model never sees gold ids.

    A flow needs none, as it is matched by its ends.
    """
    for kind, elements in gold.elements.items():
        for n, element in enumerate(elements):
            if kind != FLOWS and not element.name_key:
                yield f"/{kind}/{n}", f"{quote(element.id)} has no name, so no model can match it."


def _not_as_drawn(gold: Gold, picture: Picture) -> Iterator[tuple[str, str]]:
    for n, (flow, arrow) in enumerate(zip(gold.flows, picture.arrows, strict=True)):
        if flow.crosses != picture.crosses(arrow):
            said, drawn = ("is", "no") if flow.crosses else ("is not", "a")
            message = (
                f"{quote(flow.title)} {said} marked as crossing, but its arrow crosses {drawn} boundary."
            )
            yield f"/{FLOWS}/{n}", message
    for zone, nodes in picture.left_outside.items():
        names = listing(node.name for node in nodes)
        yield f"/{BOUNDARIES}", f"{quote(zone.name)} overlaps another boundary, so is drawn without {names}."


def _check_description(gold: Gold, file: Path) -> GoldCheck:
    try:
        text = decode(file.read_bytes(), UNICODE_OR_WINDOWS)
    except FileNotFoundError:
        return GoldCheck([], [])
    except OSError as error:
        return GoldCheck([f"{file}: {error.strerror}."], [])
    except UnreadableDocumentError as error:
        return GoldCheck([f"{file}: {error.detail}"], [])
    if not text.strip():
        return GoldCheck([f"{file}: empty, so a model would be shown nothing."], [])
    copied = given_away(gold, text)
    return GoldCheck([], [f"{file}: gives away {quote(each.id)} in its own words." for each in copied])


def _check_without_inventory(gold: Gold, folder: Path) -> GoldCheck:
    notes = []
    if not gold.needs_matcher:
        notes.append(f"{folder}: no nodes, known threats or {DESCRIPTION}, so nothing to grade.")
    tasks = [folder / DESCRIPTION, *(diagram_file(folder, kind) for kind in KINDS)]
    if not any(map(Path.exists, tasks)):
        notes.append(f"{folder}: no {DESCRIPTION} or diagram, so no task to give a model.")
    drawn = [file for file in tasks[1:] if file.is_file() and stamp_of(_read(file))]
    return GoldCheck(
        [f"{file}: stale: it was drawn from an inventory that is gone." for file in drawn], notes
    )


def _check_drawing(gold: Gold, file: Path) -> GoldCheck:
    try:
        picture = Picture(gold.inventory)
    except UndrawableError as error:
        return GoldCheck([], [f"{file}: {error.detail}"])
    notes = [f"{file}:{pointer} {message}" for pointer, message in _not_as_drawn(gold, picture)]
    diagrams = _check_diagrams(picture, file.parent)
    return GoldCheck(diagrams.errors, notes + diagrams.notes)


def _check_diagrams(picture: Picture, folder: Path) -> GoldCheck:
    files = {kind: diagram_file(folder, kind) for kind in KINDS}
    try:
        found = {kind: _read(file) for kind, file in files.items() if file.exists()}
    except OSError as error:
        return GoldCheck([f"{error.filename}: {error.strerror}."], [])
    if not found:
        has_task = (folder / DESCRIPTION).exists()
        return GoldCheck([], [] if has_task else [f"{folder}: no diagrams yet. {_REDRAW}"])
    if not any(map(stamp_of, found.values())):
        return GoldCheck([], [f"{files[kind]}: not drawn by tmgrade, so not checked." for kind in found])
    faults = {kind: _diagram_fault(picture, found.get(kind)) for kind in KINDS}
    return GoldCheck([f"{files[kind]}: {fault} {_REDRAW}" for kind, fault in faults.items() if fault], [])


def _diagram_fault(picture: Picture, diagram: bytes | None) -> str | None:
    if diagram is None:
        return "missing."
    stamp = stamp_of(diagram)
    if stamp is None or stamp.fingerprint != picture.fingerprint:
        return "stale: it was not drawn from this inventory."
    return None if stamp.intact else "stale: it was changed after it was drawn."
