"""Kernels' checks that a machine's joints hold, and that it has no energy which nothing supplied. They only read."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from collect_base.jit import inline
from collect_base.records import Parameters, State
from collect_base.types import Floats, Integers, Json
from collect_base.units import GRAVITY_MPS2
from collect_base.vectors import ZERO, conjugate, dot, norm, rotate, subtract, vector
from scenarios.health.endings import LARGEST_GAIN_JPKG, LARGEST_JOINT_GAP_M
from scenarios.multibody.assembly import Tie, xyz
from scenarios.multibody.exchange import Exchange, angular_velocity, point_state, position, rotation, velocity

# A fixed size, so that one compiled kernel serves every build of a vehicle.
_MOST_TIES = 40
# Supplied power is sampled at the start of a step, which falls a little short while speed rises.
_SUPPLY_SLACK = 0.02


class Watch(Parameters):
    """The bodies are in the order of the exchange. Of their rows the first `bodies` are real, and so for ties."""

    bodies: int
    masses_kg: Floats
    mass_kg: float
    moments_kgm2: Floats
    products_kgm2: Floats
    ties: int
    tie_bodies: Integers
    tie_ends_m: Floats
    tie_lengths_m: Floats


class Ledger(State):
    """The most energy that the machine can have, and the worst that has passed."""

    budget_j: float = math.inf
    largest_gain_jpkg: float = 0.0
    largest_gap_m: float = 0.0


def new_watch(bodies: Sequence[Any], ties: Sequence[Tie], body_rows: int = 0) -> Watch:
    rows, padding = {id(body): row for row, body in enumerate(bodies)}, _MOST_TIES - len(ties)
    masses_kg = [0.0 if body.IsFixed() else body.GetMass() for body in bodies]
    unused = max(body_rows - len(bodies), 0)
    return Watch(
        bodies=len(bodies),
        masses_kg=np.array(masses_kg + [0.0] * unused),
        mass_kg=sum(masses_kg),
        moments_kgm2=np.array([xyz(body.GetInertiaXX()) for body in bodies] + [ZERO] * unused),
        products_kgm2=np.array([xyz(body.GetInertiaXY()) for body in bodies] + [ZERO] * unused),
        ties=len(ties),
        tie_bodies=np.array([[rows[id(body)] for body in tie.bodies] for tie in ties] + [[0, 0]] * padding),
        tie_ends_m=np.array([tie.ends_m for tie in ties] + [(ZERO, ZERO)] * padding),
        tie_lengths_m=np.array([tie.length_m for tie in ties] + [0.0] * padding),
    )


def ledger_notes(ledger: Ledger) -> Json:
    return {
        "largest_energy_gain_jpkg": float(ledger.largest_gain_jpkg),
        "largest_joint_gap_m": float(ledger.largest_gap_m),
    }


@inline
def joints_hold(watch: Watch, ledger: Ledger, exchange: Exchange) -> bool:
    hold = True
    for tie in range(watch.ties):
        first_m = point_state(exchange, watch.tie_bodies[tie, 0], vector(watch.tie_ends_m[tie, 0]))[0]
        second_m = point_state(exchange, watch.tie_bodies[tie, 1], vector(watch.tie_ends_m[tie, 1]))[0]
        gap_m = abs(norm(subtract(first_m, second_m)) - watch.tie_lengths_m[tie])
        hold &= gap_m <= LARGEST_JOINT_GAP_M
        if hold:
            ledger.largest_gap_m = max(ledger.largest_gap_m, gap_m)
    return hold


@inline
def energy_is_explained(watch: Watch, ledger: Ledger, energy_j: float, supply_j: float) -> bool:
    """`supply_j` is the motors' work until the next call. What is once dissipated cannot come back."""
    gain_jpkg = (energy_j - ledger.budget_j) / watch.mass_kg
    if not gain_jpkg <= LARGEST_GAIN_JPKG:
        return False
    ledger.largest_gain_jpkg = max(ledger.largest_gain_jpkg, gain_jpkg)
    ledger.budget_j = min(ledger.budget_j, energy_j) + supply_j + _SUPPLY_SLACK * abs(supply_j)
    return True


@inline
def moving_energy_j(watch: Watch, exchange: Exchange) -> float:
    """Of the height and the speed of every body's centre of mass."""
    energy_j = 0.0
    for body in range(watch.bodies):
        speed_mps, height_m = velocity(exchange, body), position(exchange, body)[2]
        energy_j += watch.masses_kg[body] * (dot(speed_mps, speed_mps) / 2 + GRAVITY_MPS2 * height_m)
    return energy_j


@inline
def turning_energy_j(watch: Watch, exchange: Exchange, body: int) -> float:
    x, y, z = rotate(conjugate(rotation(exchange, body)), angular_velocity(exchange, body))
    own_j = dot(vector(watch.moments_kgm2[body]), (x * x, y * y, z * z)) / 2
    return own_j + dot(vector(watch.products_kgm2[body]), (x * y, x * z, y * z))
