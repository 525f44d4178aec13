"""A single wheel in Bekker-Wong soil, as a laboratory would run it."""

import math

import numpy as np

from collect_base.jit import kernel
from collect_base.types import Floats
from collect_base.units import GRAVITY_MPS2
from collect_base.vectors import scale, store
from terrain.rigs import DAMPING_PER_S, RAMP_S, WheelResult, WheelTest
from terrain.scm.field import Field
from terrain.scm.law import Bed
from terrain.scm.moving import begin_soil_step
from terrain.scm.settings import Scm, SoilMap
from terrain.scm.wheel import Cylinder, press_wheel, rigid_cylinder

STEP_S = 0.001
_STEPS_AT_ONCE = 200


def new_field(soil: Scm) -> Field:
    return Field(soil, SoilMap((soil,)), soil.ground("rig"), 1, STEP_S)


def roll_wheel(soil: Scm, test: WheelTest, field: Field | None = None) -> WheelResult:
    """In a `field` that may have ruts already."""
    field, mass_kg = field or new_field(soil), test.load_n / GRAVITY_MPS2
    tire = Cylinder(**rigid_cylinder(test.radius_m, test.width_m, mass_kg, math.inf))
    state, records = np.array([0.0, test.radius_m, 0.0]), np.empty((round(test.duration_s / STEP_S), 5))
    motion = float(test.speed_mps), test.rim_mps / test.radius_m, float(test.slip_angle_rad)
    for first in range(0, len(records), _STEPS_AT_ONCE):
        field.make_room()
        _roll(field.bed, tire, mass_kg, motion, first, state, records[first : first + _STEPS_AT_ONCE])
    return WheelResult.of(records)


def rut_depth_m(field: Field, test: WheelTest) -> float:
    corner_m, step_m, shape = test.rut_floor()
    field.add_changes(corner_m, step_m, changes_m := np.zeros(shape))
    return -float(changes_m.mean())


@kernel
def _roll(
    bed: Bed,
    tire: Cylinder,
    mass_kg: float,
    motion: tuple[float, float, float],
    first: int,
    state: Floats,
    records: Floats,
) -> None:
    """`state` is the wheel's way, its height and its rise. It travels along x."""
    speed_mps, spin_radps, angle_rad = motion
    axis = math.sin(angle_rad), math.cos(angle_rad), 0.0
    for number, record in enumerate(records):
        begin_soil_step(bed, first + number)
        share = min((first + number) * STEP_S / RAMP_S, 1.0)
        velocity_mps, spin = (share * speed_mps, 0.0, state[2]), scale(share * spin_radps, axis)
        (x_n, y_n, z_n), moment_nm, _, _ = press_wheel(
            bed, 0, tire, (state[0], 0.0, state[1]), axis, velocity_mps, spin
        )
        torque_nm = -moment_nm[0] * axis[0] - moment_nm[1] * axis[1]
        pull_n, side_n = x_n * axis[1] - y_n * axis[0], x_n * axis[0] + y_n * axis[1]
        store(record, (pull_n, tire.radius_m - state[1], z_n, torque_nm, side_n))
        state[2] += STEP_S * (z_n / mass_kg - GRAVITY_MPS2 - DAMPING_PER_S * state[2])
        state[0] += STEP_S * velocity_mps[0]
        state[1] += STEP_S * state[2]
