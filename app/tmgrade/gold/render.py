"""The three diagrams of a gold system, each stamped with a fingerprint of what it shows."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from tmgrade.core import bundled
from tmgrade.formats.diagrams.dot import dot_source
from tmgrade.formats.diagrams.graphviz import run_dot
from tmgrade.formats.diagrams.mermaid import flowchart
from tmgrade.formats.diagrams.picture import Mark, Marks, Picture, UndrawableError
from tmgrade.formats.diagrams.stamp import Stamp, stamp_of, stamped
from tmgrade.gold.model import Gold

__all__ = ["KINDS", "Kind", "Mark", "diagram_file", "draw", "is_stale", "render"]

Kind = Literal["mmd", "svg", "png"]
KINDS: tuple[Kind, ...] = get_args(Kind)

MOST_ELEMENTS = 500
MOST_CHARACTERS = 1000


def render(gold: Gold, kind: Kind) -> bytes:
    """The diagram to give a pipeline.

    A bundled system gets its bundled file, so that every installation sets the same task, whatever its fonts.
    """
    if not gold.has_inventory:
        raise UndrawableError(f"{gold.system_id} has no inventory, so nothing to draw.", code="no-inventory")
    file = diagram_file(bundled.GOLD_DIR / gold.system_id, kind)
    current = Stamp(Picture(gold.inventory).fingerprint, intact=True)
    if file.is_file() and stamp_of(diagram := file.read_bytes()) == current:
        return diagram
    return draw(gold.inventory, kind)


def draw(inventory: Mapping[str, Any], kind: Kind, *, marks: Marks | None = None, key: bool = True) -> bytes:
    """A new drawing of an inventory whose references resolve. SVG and PNG show the `marks` and the `key`.

    To show more nodes or arrows, add them to a copy of the inventory and mark them.
    """
    picture = Picture(inventory, marks)
    if kind == "mmd":
        diagram = flowchart(picture).encode()
    else:
        _refuse_if_too_large(picture, inventory)
        diagram = run_dot(dot_source(picture, key=key), kind)
    return stamped(_bare(diagram) if kind == "svg" else diagram, kind, picture.fingerprint)


def is_stale(diagram: bytes, gold: Gold) -> bool:
    """Whether tmgrade drew this from an inventory that showed something else."""
    stamp = stamp_of(diagram)
    return stamp is not None and not (
        gold.has_inventory and stamp.fingerprint == Picture(gold.inventory).fingerprint
    )


def diagram_file(folder: Path, kind: Kind) -> Path:
    return folder / f"diagram.{kind}"


def _refuse_if_too_large(picture: Picture, inventory: Mapping[str, Any]) -> None:
    advice = "The Mermaid diagram has no such limit."
    if (count := len(picture.nodes) + len(picture.arrows)) > MOST_ELEMENTS:
        raise UndrawableError(
            f"The system has {count:,} nodes and flows; a picture holds {MOST_ELEMENTS}. {advice}"
        )
    texts = [node.name for node in picture.nodes.values()] + [arrow.label for arrow in picture.arrows]
    texts += [boundary["name"] for boundary in inventory["trust_boundaries"]]
    if (longest := max(map(len, texts), default=0)) > MOST_CHARACTERS:
        raise UndrawableError(
            f"A name or label has {longest:,} characters; a picture holds {MOST_CHARACTERS:,}. {advice}"
        )


def _bare(svg: bytes) -> bytes:
    """An SVG without its prolog, so that it fits in a page, or its titles, which reverse some arrows."""
    return re.sub(rb"<!--.*?-->\n|<title>.*?</title>\n", b"", svg[svg.index(b"<svg") :], flags=re.DOTALL)
