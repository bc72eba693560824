import pytest

from judge_support import write_systems
from servers import Server
from tmgrade import Client


@pytest.fixture(scope="session")
def gold_dir(tmp_path_factory):
    return write_systems(tmp_path_factory.mktemp("gold"))


@pytest.fixture(scope="session")
def bench(tmp_path_factory, gold_dir):
    """An open server on the systems with known threats."""
    with Server(tmp_path_factory.mktemp("bench"), gold=gold_dir, graders=0) as started:
        yield started


@pytest.fixture
def client(bench):
    with Client(bench.url) as made:
        yield made
