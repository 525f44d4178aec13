"""The 42 published columns."""

import numpy as np

from collect_base.types import Columns, Floats, Structured
from scenarios.vehicles.columns import CHASSIS_SAMPLE, chassis_columns

SAMPLE = np.dtype([*CHASSIS_SAMPLE, ("sprockets_radps", float, 2)], align=True)


def m113_columns(commands: Floats, samples: Structured) -> Columns:
    columns = chassis_columns(commands, samples)
    del columns["body_slip_rad"]
    left_radps, right_radps = samples["sprockets_radps"].T
    return columns | {"left_sprocket_speed_radps": left_radps, "right_sprocket_speed_radps": right_radps}
