"""Running Graphviz."""

import struct
import subprocess
import sys
import threading
from importlib.util import find_spec
from typing import Literal

from tmgrade.core.errors import UnavailableError
from tmgrade.core.text.phrasing import snippet
from tmgrade.formats.diagrams.picture import UndrawableError

MOST_SECONDS = 60
MOST_PIXELS = 16_000
_PIXELS_AN_INCH = 96

# Graphviz is not thread-safe, cannot be interrupted and can crash, so it gets a process of its own.
_PROGRAM = """
import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
graph.graph_attr["size"] = sys.argv[2]
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))
"""
# One at a time, so that a burst of requests cannot take every core.
_LOCK = threading.Lock()


def run_dot(source: str, kind: Literal["svg", "png"]) -> bytes:
    if find_spec("pygraphviz") is None:
        raise UnavailableError(
            f"Drawing {kind.upper()} needs the extra tmgrade[diagrams], which is not installed.",
            code="diagrams-not-installed",
        )
    # Graphviz shrinks a drawing to `size`. That bounds a PNG's memory, but makes its text unreadable.
    size = str(MOST_PIXELS / _PIXELS_AN_INCH) if kind == "png" else ""
    command = [sys.executable, "-P", "-c", _PROGRAM, kind, size]
    try:
        with _LOCK:
            done = subprocess.run(command, input=source.encode(), capture_output=True, timeout=MOST_SECONDS)
    except subprocess.TimeoutExpired:
        raise UndrawableError(
            f"Graphviz found no layout in {MOST_SECONDS} seconds. Split the system, or use Mermaid."
        ) from None
    if done.returncode or not done.stdout:
        errors = [line for line in done.stderr.decode(errors="replace").splitlines() if "Error" in line]
        cause = snippet(errors[-1], 200) if errors else f"it ended with status {done.returncode}"
        if cause.startswith("ImportError"):
            raise UnavailableError(f"Graphviz lacks a system library: {cause}", code="diagrams-not-installed")
        raise UndrawableError(f"Graphviz could not draw the system: {cause}", code="diagram-failed")
    if kind == "png" and max(struct.unpack_from(">II", done.stdout, 16)) >= MOST_PIXELS - 1:
        raise UndrawableError(f"The PNG would be over {MOST_PIXELS:,} pixels across. Split the system.")
    return done.stdout
