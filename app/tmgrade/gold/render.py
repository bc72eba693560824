"""The three diagrams of a gold system, each stamped with a fingerprint of what it shows."""

import re
import struct
import zlib
from collections.abc import Mapping
from typing import Any, Literal, get_args

from tmgrade import bundled
from tmgrade.gold.dot import dot_source
from tmgrade.gold.graphviz import run_dot
from tmgrade.gold.mermaid import flowchart
from tmgrade.gold.model import Gold
from tmgrade.gold.picture import Mark, Marks, Picture, UndrawableError

__all__ = ["KINDS", "Kind", "Mark", "draw", "fingerprint_of", "render"]

Kind = Literal["mmd", "svg", "png"]
KINDS: tuple[Kind, ...] = get_args(Kind)

MOST_ELEMENTS = 500
MOST_CHARACTERS = 1000

_STAMP = "tmgrade-drawing "
_STAMPED = re.compile(rb"(?:^%% |<!-- |tEXtComment\0)" + _STAMP.encode() + rb"([0-9a-f]{64})", re.MULTILINE)
_PNG_HEADER_BYTES = 33


def render(gold: Gold, kind: Kind) -> bytes:
    """The diagram to give a pipeline.

    A bundled system gets its bundled file, so that every installation sets the same task, whatever its fonts.
    """
    file = bundled.GOLD_DIR / gold.system_id / f"diagram.{kind}"
    if file.is_file() and fingerprint_of(data := file.read_bytes()) == Picture(gold.inventory).fingerprint:
        return data
    return draw(gold.inventory, kind)


def draw(inventory: Mapping[str, Any], kind: Kind, *, marks: Marks | None = None) -> bytes:
    """A new drawing of an inventory whose references resolve. SVG and PNG show the `marks`.

    To show more nodes or arrows, add them to a copy of the inventory and mark them.
    """
    picture = Picture(inventory, marks)
    stamp = _STAMP + picture.fingerprint
    if kind == "mmd":
        return f"{flowchart(picture)}%% {stamp}\n".encode()
    _refuse_if_too_large(picture, inventory)
    drawn = run_dot(dot_source(picture), kind)
    return _finished_svg(drawn, stamp) if kind == "svg" else _finished_png(drawn, stamp)


def fingerprint_of(diagram: bytes) -> str | None:
    """The fingerprint that `draw` left in a diagram of any kind."""
    found = _STAMPED.search(diagram)
    return found[1].decode() if found else None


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


def _finished_svg(drawn: bytes, stamp: str) -> bytes:
    """Without the prolog, so that it can stand in a page, or the titles, which give some arrows backwards."""
    svg = re.sub(rb"<!--.*?-->\n|<title>.*?</title>\n", b"", drawn[drawn.index(b"<svg") :], flags=re.DOTALL)
    return svg.replace(b"</svg>", f"<!-- {stamp} -->\n</svg>".encode())


def _finished_png(drawn: bytes, stamp: str) -> bytes:
    text = b"Comment\0" + stamp.encode()
    chunk = struct.pack(">I", len(text)) + b"tEXt" + text + struct.pack(">I", zlib.crc32(b"tEXt" + text))
    return drawn[:_PNG_HEADER_BYTES] + chunk + drawn[_PNG_HEADER_BYTES:]
