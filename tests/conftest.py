import gc
import os
import shutil

import pytest
from hypothesis import settings

from tests.support import PRISTINE, collect

# The tests run side by side, and waiting threads spin.
os.environ.setdefault("NUMBA_NUM_THREADS", "1")
# As in the workers. Collecting garbage would take a tenth of the tests' time.
gc.set_threshold(50_000)
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    """A finished toy dataset of 3 shards on bumpy ground. Tests that change it take `dataset`."""
    out = tmp_path_factory.mktemp("pristine") / "data"
    collect(out, *PRISTINE)
    return out


@pytest.fixture
def dataset(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "data")
