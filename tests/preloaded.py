"""The slow imports of a command and of its workers, for `forked` to do once."""

import pandas  # noqa: F401 (pyarrow looks for it)
from numba.core.registry import cpu_target

import collectors.health
import collectors.run.resume
import collectors.run.runner  # noqa: F401
import scenarios.vehicles.wheeled.world  # noqa: F401

cpu_target.target_context.refresh()
