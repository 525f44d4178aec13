"""The 42 published columns."""

import numpy as np

from drivers.profiles import Floats
from scenarios.chassis_columns import CHASSIS_SAMPLE, Columns, Samples, chassis_columns

SAMPLE = np.dtype([*CHASSIS_SAMPLE, ("sprockets_radps", float, 2)], align=True)


def m113_columns(commands: Floats, samples: Samples) -> Columns:
    columns = chassis_columns(commands, samples)
    del columns["body_slip_rad"]
    left_radps, right_radps = samples["sprockets_radps"].T
    return columns | {"left_sprocket_speed_radps": left_radps, "right_sprocket_speed_radps": right_radps}
