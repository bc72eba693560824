"""Real servers on a free loopback port: in a thread, or as `tmgrade serve` where the process matters."""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

import httpx
import uvicorn

from tmgrade.gold.loading import load_all_gold
from tmgrade.grading.matchers import fetch_if_needed
from tmgrade.server.app import create_app
from tmgrade.server.logs import JsonFormatter, logger
from tmgrade.server.settings import Settings
from tmgrade.server.store.opening import open_database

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


class _Address:
    """Where a server is. `http` is an httpx client for it, and keywords are its settings."""

    def __init__(self, folder, **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.db = str(settings.get("db", folder / "tmgrade.db"))
        self.settings = {"port": self.port, **settings, "db": self.db}
        self.log = folder / f"server-{self.port}.log"
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)


class Server(_Address):
    """The service in a thread, which starts at once. `log` has the lines of every such server."""

    def __enter__(self):
        settings = Settings(**{"graders": 0, **self.settings})
        fetch_if_needed(load_all_gold(settings.gold).values(), settings.model_dir)
        open_database(self.db, create=True).close()
        self.handler = logging.FileHandler(self.log)
        self.handler.setFormatter(JsonFormatter())
        logger.addHandler(self.handler)
        logger.setLevel(logging.INFO)
        config = uvicorn.Config(create_app(settings), port=self.port, log_config=None, ws="none")
        self.uvicorn = uvicorn.Server(config)
        self.thread = Thread(target=self.uvicorn.run, daemon=True)
        self.thread.start()
        wait_until(lambda: self.uvicorn.started or not self.thread.is_alive())
        assert self.uvicorn.started
        return self

    def __exit__(self, *_):
        self.http.close()
        self.uvicorn.should_exit = True
        self.thread.join(60)
        logger.removeHandler(self.handler)
        self.handler.close()


class ServerProcess(_Address):
    """`tmgrade serve`, with its graders, signals and deadlines. `prefix` wraps the command."""

    def __init__(self, folder, prefix=(), **settings):
        super().__init__(folder, **settings)
        self.prefix = prefix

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
