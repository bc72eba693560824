"""A script that runs a tool, and kills it and all that it started once standard input closes.

Standard input is a pipe from tmgrade, which the system closes however tmgrade ends, even by SIGKILL.
It imports only the standard library, so that it starts quickly.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
_CANNOT_RUN = 126


def supervise(words: list[str]) -> int:
    """Returns the tool's exit status, as a shell would give it."""
    if sys.platform == "linux":
        # Its orphans then become our children, even those that left its process group.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        tool = subprocess.Popen(words, stdin=subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        print(f"{words[0]} cannot be run: {error.strerror}.", file=sys.stderr)
        return _CANNOT_RUN
    signal.signal(signal.SIGTERM, lambda *_: tool.kill())
    threading.Thread(target=_kill_when_input_closes, args=[tool], daemon=True).start()
    status = tool.wait()
    if sys.platform != "win32":
        _kill_descendants(tool.pid)
    return status if status >= 0 else 128 - status


def _kill_when_input_closes(tool: "subprocess.Popen[bytes]") -> None:
    os.read(sys.stdin.fileno(), 1)
    tool.kill()


def _kill_descendants(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    with suppress(PermissionError):
        while children := _children():
            for child in children:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _children() -> list[int]:
    """This process's children, as Linux lists them. Elsewhere there are none to find."""
    children = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # it has just ended
            parent = (process / "stat").read_bytes().rpartition(b")")[2].split()[1]
            if int(parent) == os.getpid():
                children.append(int(process.name))
    return children


if __name__ == "__main__":
    sys.exit(supervise(sys.argv[1:]))
