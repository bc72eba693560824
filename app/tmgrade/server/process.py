"""Starting the service: everything that can be refused is checked before a worker starts."""

import logging.config
import os
import signal
import socket
import sqlite3
import sys
from contextlib import closing
from functools import partial
from tempfile import TemporaryDirectory

import uvicorn
from uvicorn.supervisors import Multiprocess

from tmgrade.core.errors import TmgradeError
from tmgrade.gold.catalog import load_catalog
from tmgrade.gold.loading import GoldSet, load_all_gold
from tmgrade.grading.matchers import fetch_if_needed
from tmgrade.runs.evidence import unread_expectations
from tmgrade.server.api.observe import SHARED_METRICS_DIR
from tmgrade.server.logs import logger, logging_config
from tmgrade.server.protocol import DeadlineProtocol
from tmgrade.server.service.access import first_token
from tmgrade.server.service.core import needs_tokens
from tmgrade.server.settings import Settings
from tmgrade.server.store.opening import open_database


def serve(settings: Settings) -> None:
    """Run until SIGINT or SIGTERM, then finish the requests in hand."""
    log_config = logging_config(settings.log_level)
    logging.config.dictConfig(log_config)
    gold = load_all_gold(settings.gold)
    load_catalog(settings.catalog)
    for unread in unread_expectations(gold):
        logger.warning(unread.message)

    if failure := fetch_if_needed(gold.values(), settings.model_dir):
        logger.warning(failure)

    # uvicorn raises the signal again once it has shut down; that is a clean stop.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    with _listen(settings) as listener, TemporaryDirectory(prefix="tmgrade-") as scratch:
        _prepare_database(settings, gold)
        # Workers are new processes, and read their settings from the environment.
        for name, value in settings.model_dump(exclude_none=True).items():
            os.environ[f"TMGRADE_{name.upper()}"] = (
                os.pathsep.join(map(str, value)) if isinstance(value, list) else str(value)
            )
        config = uvicorn.Config(
            "tmgrade.server.app:create_app",
            factory=True,
            workers=settings.workers,
            log_config=log_config,
            access_log=False,
            server_header=False,
            http=partial(DeadlineProtocol, read_seconds=settings.read_seconds),  # type: ignore[arg-type]
            ws="none",
            timeout_graceful_shutdown=settings.shutdown_seconds,
        )
        host, port = listener.getsockname()[:2]
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}{settings.root_path}"
        logger.info(f"Serving {len(gold)} gold systems at {address}")
        if settings.workers == 1:
            uvicorn.Server(config).run([listener])
        else:
            os.environ[SHARED_METRICS_DIR] = scratch
            Multiprocess(config, sockets=[listener]).run()


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise TmgradeError(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _prepare_database(settings: Settings, gold: GoldSet) -> None:
    with closing(open_database(settings.db, create=True)) as db:
        if db.is_sqlite and settings.workers > 1 and sqlite3.sqlite_version_info < (3, 51, 3):
            logger.warning(
                "SQLite before 3.51.3 has a rare race between writing processes. Prefer PostgreSQL."
            )
        if secret := first_token(db, is_needed=needs_tokens(settings.host, gold, db)):
            # On standard output, apart from the logs.
            print(f"This service needs tokens. Its admin token, shown only now: {secret}", flush=True)
