"""Checking and drawing gold on disk: the work behind `tmgrade gold check` and `tmgrade gold render`."""

import codecs
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from tmgrade.diagrams.picture import Picture, UndrawableError
from tmgrade.diagrams.stamp import stamp_of
from tmgrade.errors import InvalidGoldError, TmgradeError
from tmgrade.gold.loading import INVENTORY_FILE, gold_folders, load_gold, require_own_folder
from tmgrade.gold.model import Gold
from tmgrade.gold.render import KINDS, diagram_file, draw
from tmgrade.text.phrasing import listing, quote
from tmgrade.vocabulary import BOUNDARIES, FLOWS

_REDRAW = "Run `tmgrade gold render`."


@dataclass(frozen=True)
class Source:
    """One system's inventory file. In a folder of systems, its own folder must bear its id."""

    file: Path
    in_set: bool = False

    def load(self) -> Gold:
        gold = load_gold(self.file)
        if self.in_set:
            require_own_folder(gold, self.file.parent)
        return gold


@dataclass(frozen=True)
class Verdict:
    """Lines of `file:pointer message`. Errors make gold unfit to use; notes are for its author to judge."""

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


def check(source: Source) -> Verdict:
    try:
        gold = source.load()
    except InvalidGoldError as error:
        return Verdict(error.detail.splitlines(), [])
    notes = [
        f"{source.file}:{pointer} {message}" for pointer, message in (*_unread(gold), *_unanswerable(gold))
    ]
    try:
        picture = Picture(gold.inventory)
    except UndrawableError as error:
        return Verdict([], [*notes, f"{source.file}: {error.detail}"])
    notes += [f"{source.file}:{pointer} {message}" for pointer, message in _not_as_drawn(gold, picture)]
    diagrams = _check_diagrams(picture, source.file.parent)
    return Verdict(diagrams.errors, notes + diagrams.notes)


def write_diagrams(source: Source) -> Iterator[str]:
    """Draw a system beside its inventory, and say what was done. A person's own work is moved aside."""
    inventory = source.load().inventory
    for kind in KINDS:
        file = diagram_file(source.file.parent, kind)
        try:
            diagram = draw(inventory, kind)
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
    if file.suffix == ".png":
        return data
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    return data.decode(encoding, "replace").encode()


def _unread(gold: Gold) -> Iterator[tuple[str, str]]:
    for key in gold.unread_keys:
        pointer = key.replace("workflow_expectations.", "workflow_expectations/")
        yield f"/{pointer}", "No check reads this key."


def _unanswerable(gold: Gold) -> Iterator[tuple[str, str]]:
    """A model never sees gold ids, so it can match an element only by the name that is drawn."""
    for kind, elements in gold.elements.items():
        what = "label" if kind == FLOWS else "name"
        for n, element in enumerate(elements):
            if not element.name_key:
                yield f"/{kind}/{n}", f"{quote(element.id)} has no {what}, so no model can match it."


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


def _check_diagrams(picture: Picture, folder: Path) -> Verdict:
    files = {kind: diagram_file(folder, kind) for kind in KINDS}
    try:
        found = {kind: _read(file) for kind, file in files.items() if file.exists()}
    except OSError as error:
        return Verdict([f"{error.filename}: {error.strerror}."], [])
    if not found:
        return Verdict([], [f"{folder}: no diagrams yet. {_REDRAW}"])
    if not any(map(stamp_of, found.values())):
        return Verdict([], [f"{files[kind]}: not drawn by tmgrade, so not checked." for kind in found])
    faults = {kind: _diagram_fault(picture, found.get(kind)) for kind in KINDS}
    return Verdict([f"{files[kind]}: {fault} {_REDRAW}" for kind, fault in faults.items() if fault], [])


def _diagram_fault(picture: Picture, diagram: bytes | None) -> str | None:
    if diagram is None:
        return "missing."
    stamp = stamp_of(diagram)
    if stamp is None or stamp.fingerprint != picture.fingerprint:
        return "stale: it was not drawn from this inventory."
    return None if stamp.intact else "stale: it was changed after it was drawn."
