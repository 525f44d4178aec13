"""Coulomb friction for what is no tread: a body, and a tire's sidewall.

Touches that lie near each other make one patch. Its friction is a spring and a damper in series with a slider, so it
holds without creeping and can only take energy out.
"""

import numpy as np

from collect_base.jit import inline, subroutine
from collect_base.records import Parameters, Scratch
from collect_base.types import Floats
from collect_base.vectors import ZERO, Vector, across, add, along, cross, norm, scale, store, vector
from terrain.obstacles.solids import GROUND, NOTHING

# The spring's stiffness is as high as steps of this length allow, so that shorter ones give the same result.
_SHORTEST_STEP_S = 0.001
# The damper's lag behind the spring, in steps
_LAG_STEPS = 10


class Bristle(Parameters):
    stiffness_npm: float
    damping_nspm: float


class Patch(Scratch):
    """The others are sums over its touches, weighted by their loads. An arm leads from the centre of mass."""

    load: float = 0.0
    friction: float = 0.0
    normal: Floats = np.zeros(3)
    arm_m: Floats = np.zeros(3)


@inline
def steady_damping_nspm(mass_kg: float, step_s: float) -> float:
    """The most that cannot overshoot within a step, at a point that shows this mass."""
    return mass_kg / max(step_s, _SHORTEST_STEP_S)


def new_bristle(least_mass_kg: float, step_s: float) -> Bristle:
    """For four patches at once, each as steady as `steady_damping_nspm` at the point that shows the least mass."""
    step_s = max(step_s, _SHORTEST_STEP_S)
    return Bristle(
        stiffness_npm=least_mass_kg / (4 * _LAG_STEPS * step_s**2), damping_nspm=least_mass_kg / (4 * step_s)
    )


@inline
def clear(patch: Patch) -> None:
    patch.load = patch.friction = 0.0
    store(patch.normal, ZERO)
    store(patch.arm_m, ZERO)


@inline
def add_touch(patch: Patch, load: float, friction: float, normal: Vector, arm_m: Vector) -> None:
    patch.load += load
    patch.friction += load * friction
    store(patch.normal, along(vector(patch.normal), load, normal))
    store(patch.arm_m, along(vector(patch.arm_m), load, arm_m))


@inline
def middle_of(patch: Patch) -> tuple[Vector, Vector]:
    """Its arm and its normal."""
    return scale(1.0 / patch.load, vector(patch.arm_m)), scale(
        1.0 / (norm(vector(patch.normal)) + 1e-300), vector(patch.normal)
    )


@subroutine
def rub(
    bristle: Bristle, patch: Patch, normal_n: float, shear_m: Floats, motion: tuple[Vector, Vector], step_s: float
) -> tuple[Vector, Vector, float]:
    """Its force, its moment and the spring's energy. `motion` is the velocity and the angular velocity, and `shear_m`
    the spring's stretch, which is updated.
    """
    if not normal_n > 0.0:
        store(shear_m, ZERO)
        return ZERO, ZERO, 0.0
    arm_m, normal = middle_of(patch)
    stretch_m, sliding_mps = across(vector(shear_m), normal), across(add(motion[0], cross(motion[1], arm_m)), normal)
    stiffness_npm, damping_nspm = bristle.stiffness_npm, bristle.damping_nspm
    impedance_nspm = damping_nspm + step_s * stiffness_npm
    force_n = along(scale(-stiffness_npm, stretch_m), -impedance_nspm, sliding_mps)
    force_n = scale(min(normal_n * patch.friction / patch.load / (norm(force_n) + 1e-300), 1.0), force_n)
    store(shear_m, scale(1.0 / impedance_nspm, along(scale(damping_nspm, stretch_m), -step_s, force_n)))
    return force_n, cross(arm_m, force_n), stiffness_npm * norm(stretch_m) ** 2 / 2


@inline
def leading(first: tuple[int, float], second: tuple[int, float]) -> tuple[int, float]:
    """Of two classes with the loads of their touches, the one to record: an obstacle's, and then the more loaded."""
    if first[0] == NOTHING or (first[0] == GROUND) != (second[0] == GROUND):
        return second if first[0] <= GROUND and second[0] != NOTHING else first
    return second if second[1] > first[1] else first
