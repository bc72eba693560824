import copy
import shutil

import pytest

from support import GOLD, GOLD_DIR


@pytest.fixture
def inventory():
    """The helpdesk's inventory, to change freely."""
    return copy.deepcopy(GOLD["helpdesk"].inventory)


@pytest.fixture
def gold_dir(tmp_path):
    """A copy of the tests' gold, with no diagrams."""
    return shutil.copytree(GOLD_DIR, tmp_path / "gold")
