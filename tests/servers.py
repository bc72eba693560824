"""Real servers for tests and benchmarks: `tmgrade serve` on a free loopback port."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

COMMAND = Path(sys.executable).with_name("tmgrade")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def environment(**settings):
    """This process's environment with only the given tmgrade settings."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("TMGRADE_")}
    return clean | {
        f"TMGRADE_{name.upper()}": str(value) for name, value in settings.items() if value is not None
    }


def wait_until(condition, seconds=60):
    """Poll until `condition()` is true, and return it."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


class Server:
    """A `tmgrade serve` process. `http` is an httpx client for it; `prefix` wraps the command."""

    def __init__(self, folder, prefix=(), **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {"db": folder / "tmgrade.db", "port": self.port, **settings}
        self.db = str(self.settings["db"])
        self.log = folder / f"server-{self.port}.log"
        self.prefix = prefix
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)

    def launch(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.prefix, COMMAND, "serve"],
                env=environment(**self.settings),
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self

    def ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return self.http.get("/healthz").is_success

    def start(self):
        self.launch()
        wait_until(self.ready)
        return self

    def kill(self):
        """As a power cut would, with every process that it started."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.kill()
