"""The memory through which kernels read a system's state and give it loads. All vectors are in the world frame."""

from itertools import pairwise
from typing import Any, NamedTuple, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from collect_base.jit import inline
from collect_base.records import Parameters, Scratch
from collect_base.types import Floats
from collect_base.vectors import Quaternion, Vector, add, cross, rotate, subtract

# Where a body's row of `body_states` has each part
_CENTRE, _ROTATION, _VELOCITY, _ANGULAR_VELOCITY, _ACCELERATION, BODY_STATE_SIZE = _STARTS = 0, 3, 7, 10, 13, 16
CENTRE, ROTATION, VELOCITY, ANGULAR_VELOCITY, ACCELERATION = (slice(*each) for each in pairwise(_STARTS))


class Exchange(Scratch):
    """A row for each body, shaft or motor. The stepper fills in the first two, and a kernel the others."""

    body_states: Floats
    shaft_speeds_radps: Floats
    # A force, and a torque about the centre of mass
    body_loads: Floats
    shaft_torques_nm: Floats
    # The angle at the end of the step, and the rate that leads there
    motor_targets: Floats
    # Of the meshes: position and velocity from the stepper, and forces from a kernel
    node_states: Floats
    node_forces_n: Floats


def of_any_size(exchange: Exchange) -> Exchange:
    """The same memory as plain arrays, for a kernel that is to be compiled once for any number of bodies."""
    return cast(Exchange, _Arrays._make(getattr(exchange, name) for name in _Arrays._fields))


class _Arrays(NamedTuple):
    body_states: Floats
    body_loads: Floats
    motor_targets: Floats
    node_states: Floats
    node_forces_n: Floats


class StepCall(Parameters):
    """The addresses through which a kernel has its stepper take a step. They hold while their `Stepper` lives."""

    function: int
    argument: int


@intrinsic
def _call(_: Any, function: Any, argument: Any) -> Any:
    """Call the C function `int f(void*)`. Passing it as a ctypes object would keep numba from caching the kernel."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        pointer = ir.FunctionType(ir.IntType(32), [values[1].type]).as_pointer()
        return builder.call(builder.inttoptr(values[0], pointer), [values[1]])

    return types.int32(types.intp, types.intp), generate


@inline
def integrate(call: StepCall) -> bool:
    """Take one step under the loads, and refresh the states. After False, call `Stepper.raise_failure`."""
    return _call(call.function, call.argument) == 0


@inline
def _state(exchange: Exchange, body: int, first: int) -> Vector:
    states = exchange.body_states
    return states[body, first], states[body, first + 1], states[body, first + 2]


@inline
def position(exchange: Exchange, body: int) -> Vector:
    return _state(exchange, body, _CENTRE)


@inline
def rotation(exchange: Exchange, body: int) -> Quaternion:
    x, y, z = _state(exchange, body, _ROTATION + 1)
    return exchange.body_states[body, _ROTATION], x, y, z


@inline
def velocity(exchange: Exchange, body: int) -> Vector:
    return _state(exchange, body, _VELOCITY)


@inline
def angular_velocity(exchange: Exchange, body: int) -> Vector:
    return _state(exchange, body, _ANGULAR_VELOCITY)


@inline
def acceleration(exchange: Exchange, body: int) -> Vector:
    """The mean over the last step."""
    return _state(exchange, body, _ACCELERATION)


@inline
def point_state(exchange: Exchange, body: int, local_m: Vector) -> tuple[Vector, Vector]:
    """Position and velocity of a point that is fixed in the body."""
    arm_m = rotate(rotation(exchange, body), local_m)
    swing_mps = cross(angular_velocity(exchange, body), arm_m)
    return add(position(exchange, body), arm_m), add(velocity(exchange, body), swing_mps)


@inline
def clear_loads(exchange: Exchange) -> None:
    for body in range(len(exchange.body_loads)):
        for k in range(6):
            exchange.body_loads[body, k] = 0.0


@inline
def add_load(exchange: Exchange, body: int, force_n: Vector, torque_nm: Vector) -> None:
    for k in range(3):
        exchange.body_loads[body, k] += force_n[k]
        exchange.body_loads[body, 3 + k] += torque_nm[k]


@inline
def add_force_at(exchange: Exchange, body: int, force_n: Vector, point_m: Vector) -> None:
    add_load(exchange, body, force_n, cross(subtract(point_m, position(exchange, body)), force_n))


@inline
def move_motor(exchange: Exchange, motor: int, last_rad: float, angle_rad: float, step_s: float) -> None:
    exchange.motor_targets[motor, 1] = (angle_rad - last_rad) / step_s
    exchange.motor_targets[motor, 0] = angle_rad
