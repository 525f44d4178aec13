"""What the contact kernels work on."""

from collections.abc import MutableSequence, Sequence
from typing import NamedTuple

import numpy as np

from collect_base.records import Scratch, State
from collect_base.types import Floats, Integers
from scenarios.multibody.contact.solids import Solid

FIXED, LINK, RIGID, SOFT = range(4)
# Of two triangles' nodes
MOST_SLOTS = 6


class Body(Scratch):
    """A rigid body's velocity is in its `slot`, and its angular velocity in the next. A link moves with a mechanism's.

    `twists` has, for a unit of each of that mechanism's three velocities, the link's at the origin and its angular one.
    If it `has_joints` of its own, their velocities are in the next slot, and each of its solids has their twists.
    """

    kind: int
    solids: Integers
    stiffness_npm: float
    damping_ratio: float
    rolling_resistance_m: float = 0.0
    slot: int = 0
    mass_kg: float = 0.0
    moments_kgm2: Floats = np.zeros(3)
    reach_m: float = 0.0
    has_joints: bool = False
    still_steps: int = 0
    sleeps: bool = False
    # In the world
    centre_m: Floats = np.zeros(3)
    twists: Floats = np.zeros((3, 6))
    margin_m: float = 0.0
    bounds_m: Floats = np.zeros((2, 3))


class Slot(Scratch):
    """Three velocities, what a unit of load adds to them in a step, and the load found for them."""

    velocity: Floats = np.zeros(3)
    mobility: Floats = np.zeros((3, 3))
    load: Floats = np.zeros(3)
    first_velocity: Floats = np.zeros(3)
    # Slots that constraints join form an island, and one of them stands for it.
    island: int = 0
    first_constraint: int = 0


class Point(State):
    """Where solids `a` and `b` touch, or may within a step. The normal leads to B, and loads and velocity are B's.

    Its friction acts at `rubbing_m`.
    """

    a: int = 0
    b: int = 0
    body_a: int = 0
    body_b: int = 0
    point_m: Floats = np.zeros(3)
    rubbing_m: Floats = np.zeros(3)
    normal: Floats = np.zeros(3)
    gap_m: float = 0.0
    rolls: bool = False
    twirls: bool = False
    constraint: int = 0
    static_friction: float = 0.0
    friction: float = 0.0
    # What the nearest point of the next step takes over
    force_n: Floats = np.zeros(3)
    torque_nm: Floats = np.zeros(3)
    shear_m: Floats = np.zeros(3)
    velocity_mps: Floats = np.zeros(3)
    # What the slip gained from the point's own travel in half of the last step, and how much of that counts in this
    travel_mps: Floats = np.zeros(3)
    drift_mps: Floats = np.zeros(3)
    # An overlap from the start, which pushes with no force and fades away
    excused_m: float = 0.0
    # The normal force's sums over the frame's steps, alone and times the slip's speed
    load_n: float = 0.0
    slipping_w: float = 0.0


class Pair(State):
    """Two bodies' sums over the frame's steps, as a point's."""

    force_n: Floats = np.zeros(3)
    load_n: float = 0.0
    slipping_w: float = 0.0
    peak_force_n: float = 0.0
    last_loaded_step: int = -1


class Constraint(Scratch):
    """Three loads that seek `jacobian @ velocities + compliance * load + bias = 0`, within their limits.

    The first only pushes. The others stay within `limit` times the first load of `parent`. Without a parent, all three
    stay within `limit`.
    """

    slots: Integers = np.zeros(MOST_SLOTS, np.int64)
    slot_count: int = 0
    jacobian: Floats = np.zeros((MOST_SLOTS, 3, 3))
    response: Floats = np.zeros((MOST_SLOTS, 3, 3))
    # Its diagonal block: the residuals' change with its own loads
    delassus: Floats = np.zeros((3, 3))
    compliance: Floats = np.zeros(3)
    bias: Floats = np.zeros(3)
    load: Floats = np.zeros(3)
    limit: float = 0.0
    parent: int = 0
    at_limit: bool = False
    following: int = 0


class Counts(State):
    points: int = 0
    earlier: int = 0
    constraints: int = 0


class Contacts(NamedTuple):
    """`earlier` are the last step's points. Both go by pairs of bodies, and `pairs` has a row for each of those.

    `frictions` has the kinetic and the static coefficient of each pair.
    """

    bodies: Sequence[Body]
    solids: Sequence[Solid]
    slots: Sequence[Slot]
    points: MutableSequence[Point]
    earlier: MutableSequence[Point]
    pairs: Sequence[Sequence[Pair]]
    frictions: Floats
    constraints: Sequence[Constraint]
    counts: Counts
    outlines_m: Floats
    simplex_m: Floats
