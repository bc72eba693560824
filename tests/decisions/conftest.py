from itertools import count

import pytest

from decided_runs import judged_run, write_judged_gold


@pytest.fixture(scope="session")
def judged_gold(tmp_path_factory):
    return write_judged_gold(tmp_path_factory.mktemp("judged-gold"))


@pytest.fixture
def judged(tmp_path, judged_gold):
    """Makes the report on a run that `llm` has judged. Runs are named run1, run2 and so on."""
    numbers = count(1)

    def make(found, gold=judged_gold, **options):
        return judged_run(tmp_path / f"run{next(numbers)}", gold, found, **options)

    return make
