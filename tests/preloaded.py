"""The slow imports of a command and of its workers, and their first steps, for `forked` to do once."""

import gc

import pandas  # noqa: F401 (pyarrow looks for it)

import collectors.health
import collectors.run.resume
import collectors.run.runner  # noqa: F401
from collectors import simulate

for _collector in ("hmmwv", "wheeled"):
    simulate(_collector, scenario={"duration_s": 0.02, "warmup_s": 0.0, "driver": {}})
# A fork's collector would otherwise walk all of that, and so copy its pages.
gc.freeze()
