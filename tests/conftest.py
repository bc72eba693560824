import os
import secrets
import subprocess
import sys
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from commands import in_process
from servers import ServerProcess
from support import GOLD_DIR
from tmgrade.core.errors import TmgradeError
from tmgrade.grading.matching.known.files import fetch_matcher
from tmgrade.server.service import Service
from tmgrade.server.settings import Settings
from tmgrade.server.store.opening import open_database

POSTGRES = os.environ.get("TEST_POSTGRES_URL")
NO_POSTGRES = "No PostgreSQL. Run `scripts/with-postgres scripts/test`, or set TEST_POSTGRES_URL."

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("TMGRADE_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def graphviz():
    """For tests that draw. A minimal Linux lacks system libraries that Graphviz loads."""
    if subprocess.run([sys.executable, "-c", "import pygraphviz"], capture_output=True).returncode:
        _lacking("Graphviz does not load. The Dockerfile lists the system libraries that it needs.")


@pytest.fixture(scope="session")
def matcher():
    """The built-in matcher, with its real model in the Hugging Face cache."""
    try:
        return fetch_matcher(None)
    except TmgradeError as error:
        _lacking(error.detail)


def _lacking(reason):
    (pytest.fail if os.environ.get("TEST_REQUIRE_ALL") else pytest.skip)(reason)


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("slow")


def pytest_terminal_summary(terminalreporter):
    reasons = Counter(each.longrepr[2] for each in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.items():
        terminalreporter.write_line(f"Skipped {count}: {reason.removeprefix('Skipped: ')}")


@pytest.fixture
def postgres():
    """The URL of a new, empty PostgreSQL database."""
    if not POSTGRES:
        _lacking(NO_POSTGRES)
    import psycopg
    from sqlalchemy import make_url

    database = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(POSTGRES, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {database}")
    yield make_url(POSTGRES).set(database=database).render_as_string(hide_password=False)
    with psycopg.connect(POSTGRES, autocommit=True) as admin:
        admin.execute(f"DROP DATABASE {database} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    """Where an empty database is, once for each kind."""
    return str(tmp_path / "tmgrade.db") if request.param == "sqlite" else request.getfixturevalue("postgres")


@pytest.fixture
def service(db):
    """The use cases on the tests' gold, in this process, once for each kind of database."""
    open_database(db, create=True).close()
    with closing(Service(Settings(db=db, gold=GOLD_DIR, graders=0))) as made:
        yield made


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One open `tmgrade serve` on the tests' gold. It is shared: use `run`, and change no gold or token."""
    with ServerProcess(tmp_path_factory.mktemp("server"), gold=GOLD_DIR) as started:
        yield started


@pytest.fixture
def http(server):
    return server.http


@pytest.fixture
def run():
    """A run name that no other test has."""
    return f"run-{secrets.token_hex(4)}"


@pytest.fixture(scope="session")
def command():
    """Runs `tmgrade` in this process. Keywords are settings, such as `gold=`."""
    return in_process
