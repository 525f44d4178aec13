"""The torque between the two arms of each anti-roll bar."""

import numpy as np

from collect_base.elementary import arctan2
from collect_base.jit import inline
from collect_base.records import Parameters
from collect_base.types import Floats, Integers
from collect_base.vectors import ZERO, X, Y, cross, dot, rotate, scale, subtract
from scenarios.multibody.exchange import Exchange, add_load, angular_velocity, rotation
from scenarios.vehicles.wheeled.model import Model


class Bars(Parameters):
    """The first `count` rows are real. `arms` are bodies, left and right."""

    count: int
    arms: Integers
    stiffness_nm_per_rad: Floats
    damping_nms_per_rad: Floats
    # The damping over the least inertia that it acts on
    decay_per_s: Floats


def new_bars(model: Model) -> Bars:
    arms, values = np.zeros((2, 2), int), np.zeros((3, 2))
    for row, (axle, bar) in enumerate(model.parts.bars.items()):
        arms[row] = [model.row_of(arm) for arm in model.bars[axle]]
        decay_per_s = bar.damping_nms_per_rad / bar.least_inertia_kgm2(model.parts.corners[2 * axle].spindle_kg)
        values[:, row] = bar.stiffness_nm_per_rad, bar.damping_nms_per_rad, decay_per_s
    return Bars(
        count=len(model.bars),
        arms=arms,
        stiffness_nm_per_rad=values[0],
        damping_nms_per_rad=values[1],
        decay_per_s=values[2],
    )


@inline
def apply_bars(bars: Bars, damping_nm: Floats, exchange: Exchange, step_s: float) -> float:
    """Returns their energy. `damping_nm` has the last step's torques, and is updated."""
    stored_j = 0.0
    for bar in range(bars.count):
        left, right = bars.arms[bar, 0], bars.arms[bar, 1]
        axis = rotate(rotation(exchange, left), Y)
        left_x, right_x = rotate(rotation(exchange, left), X), rotate(rotation(exchange, right), X)
        twist_rad = arctan2(dot(cross(right_x, left_x), axis), dot(right_x, left_x))
        twist_radps = dot(subtract(angular_velocity(exchange, left), angular_velocity(exchange, right)), axis)
        # A damper that would overshoot within a step lags by as few steps as keep it stable.
        lag = max(bars.decay_per_s[bar] * step_s - 1.0, 0.0) / 4
        damping_nm[bar] = (lag * damping_nm[bar] + bars.damping_nms_per_rad[bar] * twist_radps) / (1.0 + lag)
        torque_nm = bars.stiffness_nm_per_rad[bar] * twist_rad + damping_nm[bar]
        add_load(exchange, left, ZERO, scale(-torque_nm, axis))
        add_load(exchange, right, ZERO, scale(torque_nm, axis))
        stored_j += bars.stiffness_nm_per_rad[bar] * twist_rad**2 / 2
    return stored_j
