"""The memory through which kernels read Chrono's state and give it loads. All vectors are in the world frame.

| field                | a row holds                                                                          |
|----------------------|--------------------------------------------------------------------------------------|
| `body_states`        | centre of mass, rotation (scalar first), velocity, angular velocity, acceleration    |
| `body_loads`         | force, and torque about the centre of mass                                           |
| `shaft_speeds_radps` | speed                                                                                |
| `shaft_torques_nm`   | applied torque                                                                       |
| `motor_targets`      | the angle at the end of the step, and the rate that leads there from the last target |

`step_function` and `step_argument` are addresses, through which `advance` has Chrono take a step.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from collect_base.jit import Record, inline, record
from collect_base.vectors import Quaternion, Vector, add, cross, rotate, subtract


def new_exchange(bodies: int, shafts: int, motors: int) -> Record:
    return record(
        body_states=np.zeros((bodies, 16)),
        body_loads=np.zeros((bodies, 6)),
        shaft_speeds_radps=np.zeros(shafts),
        shaft_torques_nm=np.zeros(shafts),
        motor_targets=np.zeros((motors, 2)),
        step_function=np.intp(0),
        step_argument=np.intp(0),
    )


@intrinsic
def _call(_: Any, function: Any, argument: Any) -> Any:
    """Call the C function `int f(void*)`. Passing it as a ctypes object would keep numba from caching the kernel."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        pointer = ir.FunctionType(ir.IntType(32), [values[1].type]).as_pointer()
        return builder.call(builder.inttoptr(values[0], pointer), [values[1]])

    return types.int32(types.intp, types.intp), generate


@inline
def advance(exchange: Record) -> bool:
    """Take one step under the loads, and refresh the states. After False, call `Stepper.raise_failure`."""
    return _call(exchange.step_function, exchange.step_argument) == 0


@inline
def _state(exchange: Record, body: int, first: int) -> Vector:
    states = exchange.body_states
    return states[body, first], states[body, first + 1], states[body, first + 2]


@inline
def position(exchange: Record, body: int) -> Vector:
    return _state(exchange, body, 0)


@inline
def rotation(exchange: Record, body: int) -> Quaternion:
    x, y, z = _state(exchange, body, 4)
    return exchange.body_states[body, 3], x, y, z


@inline
def velocity(exchange: Record, body: int) -> Vector:
    return _state(exchange, body, 7)


@inline
def angular_velocity(exchange: Record, body: int) -> Vector:
    return _state(exchange, body, 10)


@inline
def acceleration(exchange: Record, body: int) -> Vector:
    """The mean over the last step."""
    return _state(exchange, body, 13)


@inline
def point_state(exchange: Record, body: int, local_m: Vector) -> tuple[Vector, Vector]:
    """Position and velocity of a point that is fixed in the body."""
    arm_m = rotate(rotation(exchange, body), local_m)
    swing_mps = cross(angular_velocity(exchange, body), arm_m)
    return add(position(exchange, body), arm_m), add(velocity(exchange, body), swing_mps)


@inline
def clear_loads(exchange: Record) -> None:
    for body in range(len(exchange.body_loads)):
        for k in range(6):
            exchange.body_loads[body, k] = 0.0


@inline
def add_load(exchange: Record, body: int, force_n: Vector, torque_nm: Vector) -> None:
    for k in range(3):
        exchange.body_loads[body, k] += force_n[k]
        exchange.body_loads[body, 3 + k] += torque_nm[k]


@inline
def add_force_at(exchange: Record, body: int, force_n: Vector, point_m: Vector) -> None:
    add_load(exchange, body, force_n, cross(subtract(point_m, position(exchange, body)), force_n))


@inline
def move_motor(exchange: Record, motor: int, angle_rad: float, step_s: float) -> None:
    exchange.motor_targets[motor, 1] = (angle_rad - exchange.motor_targets[motor, 0]) / step_s
    exchange.motor_targets[motor, 0] = angle_rad
