"""The stamp in a diagram file: a fingerprint of what it shows, and a checksum of the rest of the file.

With it a stale or edited diagram is found without drawing again, so on any machine and without Graphviz.
"""

import re
import struct
import zlib
from typing import NamedTuple

_TEXT = rb"tmgrade-drawing ([0-9a-f]{64}) ([0-9a-f]{8})"
_STAMP = re.compile(
    rb"%% " + _TEXT + rb"|<!-- " + _TEXT + rb" -->|....tEXtComment\0" + _TEXT + rb"....", re.DOTALL
)
_PNG_HEADER_BYTES = 33


class Stamp(NamedTuple):
    fingerprint: str
    intact: bool


def stamped(diagram: bytes, kind: str, fingerprint: str) -> bytes:
    text = f"tmgrade-drawing {fingerprint} {_checksum(diagram)}".encode()
    if kind == "mmd":
        return diagram + b"%% " + text + b"\n"
    if kind == "svg":
        return diagram.replace(b"</svg>", b"<!-- " + text + b" -->\n</svg>")
    body = b"tEXtComment\0" + text
    chunk = struct.pack(">I", len(body) - len(b"tEXt")) + body + struct.pack(">I", zlib.crc32(body))
    return diagram[:_PNG_HEADER_BYTES] + chunk + diagram[_PNG_HEADER_BYTES:]


def stamp_of(diagram: bytes) -> Stamp | None:
    """The stamp in a diagram of any kind, or None if tmgrade did not draw it."""
    if (found := _STAMP.search(diagram)) is None:
        return None
    fingerprint, checksum = (part.decode() for part in found.groups() if part)
    return Stamp(fingerprint, checksum == _checksum(diagram[: found.start()] + diagram[found.end() :]))


def _checksum(diagram: bytes) -> str:
    """Blind to indentation and line ends, which editors and checkouts change."""
    return f"{zlib.crc32(b' '.join(diagram.split())):08x}"
