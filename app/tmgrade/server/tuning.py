"""Interpreter settings for the processes that tmgrade owns. Importing the library changes none."""

import gc
import sys

_M_ARENA_MAX = -8


def tune_for_grading() -> None:
    # Parsing makes thousands of containers and no garbage, yet the default would collect every 700.
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)


def tune_for_serving() -> None:
    import ctypes
    import platform

    tune_for_grading()
    sys.setswitchinterval(0.0005)  # the longest that a busy thread keeps the event loop waiting
    if platform.libc_ver()[0] == "glibc":
        # Each thread would otherwise reserve a heap of 64 MiB, and keep what it had freed there.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
