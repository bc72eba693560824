"""Runs `tmgrade` and returns a `CompletedProcess`. Keywords are settings, such as `gold=`."""

import io
import os
import signal
import subprocess
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest

from servers import COMMAND, environment
from tmgrade.cli import run_command


def as_process(*words, cwd=None, **settings):
    words = [COMMAND, *map(str, words)]
    return subprocess.run(
        words, env=environment(**settings), cwd=cwd, capture_output=True, text=True, timeout=120
    )


def in_process(*words, cwd=None, **settings):
    words = [*map(str, words)]
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", errors="replace") for _ in range(2))
    on_sigterm = signal.getsignal(signal.SIGTERM)
    with (
        patch.dict(os.environ, environment(**settings), clear=True),
        chdir(cwd or "."),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as stopped,
    ):
        run_command(words)
    signal.signal(signal.SIGTERM, on_sigterm)
    out.seek(0)
    err.seek(0)
    return subprocess.CompletedProcess(words, stopped.value.code or 0, out.read(), err.read())
