"""Trace one step of the linearised implicit Euler scheme, as Chrono's `ChTimestepperEulerImplicitLinearized` takes it.

With the mass matrix M, the loads f, the joints' gaps C and their Jacobian J, a step of length h solves

    | M  J' | | v+ |   | M v + h f     |
    | J  0  | | l  | = | -C / h - dC/dt |,     x+ = x + h v+,

for the new velocities v+ and the multipliers l. The term C / h is clamped. Chrono solves this for all bodies' six
velocities. Here the pivots of a spanning tree are met by construction, so that v+ = S u + d, with the joint rates u,
their motion subspaces S, and the bias velocity d that closes the pivots' gaps. That leaves S' M S as the mass matrix,
which the composite-rigid-body algorithm gives, and multipliers only for the joints that close loops (Featherstone,
Rigid Body Dynamics Algorithms, chapters 6 and 8).

Twists and wrenches are taken at the first root's centre, in the world's axes.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations_with_replacement, zip_longest

import numpy as np

from collect_base.quaternions import of_rotation_vector, product
from scenarios.multibody.compiled.elimination import RIGHT_SIDE, Equations
from scenarios.multibody.compiled.geometry import (
    NOTHING,
    Inertia,
    cross,
    matrix_of,
    solved,
    symmetric,
    twist_about,
    wrench_at,
)
from scenarios.multibody.compiled.joints import KINDS, Condition, JointState, Pivot, Pose
from scenarios.multibody.compiled.mechanism import Joint, Structure
from scenarios.multibody.compiled.tree import Bodies, Branch, Joints, Limbs, limbs_of, roots_of
from scenarios.multibody.compiled.values import Number, Numbers, Trace, lane, numbers, packed
from scenarios.multibody.exchange import ANGULAR_VELOCITY, BODY_STATE_SIZE, CENTRE, ROTATION, VELOCITY

_AT_REST = np.zeros(6).astype(object)


@dataclass
class _Body:
    """Its twist is its parent's, and `drift`, and each of its own unknowns times that one's twist in `motions`.

    `place_m` is its centre as if the tree's pivots had no gaps, which makes that sum exact.
    """

    rows: Bodies
    pose: Pose
    place_m: Numbers = field(default_factory=NOTHING.copy)
    parent: "_Body | None" = None
    drift: Numbers = field(default_factory=_AT_REST.copy)
    motions: dict[int, Numbers] = field(default_factory=dict)

    @property
    def all_drift(self) -> Numbers:
        return self.parent.all_drift + self.drift if self.parent else self.drift

    @property
    def all_motions(self) -> dict[int, Numbers]:
        return self.parent.all_motions | self.motions if self.parent else self.motions

    def twist(self, found: dict[int, Number]) -> Numbers:
        twist = self.parent.twist(found) + self.drift if self.parent else self.drift
        return sum((found[unknown] * motion for unknown, motion in self.motions.items()), twist)


def traced_step(structure: Structure) -> Trace:
    return _Step(structure).trace


class _Step:
    def __init__(self, structure: Structure) -> None:
        self.trace, self._structure = Trace(), structure
        self._equations = Equations(self.trace)
        setting = self._sizes([structure.setting])
        self._step_s, self._gravity_mps2 = setting[0], setting[1:]
        # By each body's number
        self._bodies: dict[int, _Body] = {}
        self._origin_m = self._pose((next(iter(roots_of(structure)), 0),)).centre_m
        roots = [self._add_body(Branch((root,), None, None)) for root in roots_of(structure)]
        self._add_inertia(roots)
        shafts = [self._add_shaft(shaft) for shaft in range(len(structure.shafts))]
        limbs = limbs_of(structure)
        members = [[self._add_body(branch) for branch in each.branches] for each in limbs]

        ties, slots = self._add_ties(shafts)
        for each, bodies in zip(limbs, members, strict=True):
            self._eliminate_limbs(each, bodies, slots)
        for shaft in shafts:
            self._equations.eliminate(shaft)
        self._equations.eliminate_cheapest_first(ties)
        self._equations.eliminate_cheapest_first([unknown for root in roots for unknown in root.motions])

        found = self._equations.solution()
        for body in [*roots, *(body for bodies in members for body in bodies)]:
            if body.rows[0] not in structure.fixed:
                self._move(body, body.twist(found))
        self._remember([found[shaft] for shaft in shafts])

    def _sizes(self, lanes: Sequence[range]) -> Numbers:
        def size(places: tuple[int, ...]) -> Number:
            first, *others = {self._structure.plain[place] for place in places}
            return self.trace.load("sizes", places, varies=False) if others or first is None else first

        return numbers(*map(size, zip(*lanes, strict=True)))

    def _columns(self, array: str, width: int, rows: Sequence[int], columns: slice) -> Numbers:
        return numbers(*(self.trace.load(array, [width * row + k for row in rows]) for k in range(width)[columns]))

    def _state(self, rows: Bodies, columns: slice) -> Numbers:
        return self._columns("body_states", BODY_STATE_SIZE, rows, columns)

    def _pose(self, rows: Bodies) -> Pose:
        quaternion = self._state(rows, ROTATION)
        return Pose(self._state(rows, CENTRE), quaternion, matrix_of(quaternion))

    def _joint_state(self, joints: Joints, poses: Sequence[Pose]) -> JointState:
        target = None
        if motors := [joint.motor for joint in joints if joint.motor is not None]:
            next_rad, rate_radps = self._columns("motor_targets", 2, motors, slice(None))
            last_rad = self.trace.load("motor_angles_rad", motors)
            target = next_rad + self.trace.load("has_stepped", [0]) * (last_rad - next_rad), rate_radps
        return JointState(poses, self._sizes([joint.sizes for joint in joints]), 1 / self._step_s, target)

    def _pivot(self, joints: Joints) -> Pivot:
        pivot = KINDS[joints[0].kind].pivot
        assert pivot
        return pivot(self._joint_state(joints, [self._bodies[part].pose for part in joints[0].parts]))

    def _add_body(self, branch: Branch) -> _Body:
        body = _Body(branch.bodies, self._pose(branch.bodies))
        self._bodies |= dict.fromkeys(body.rows, body)
        if branch.joints and branch.parent:
            pivot, end = self._pivot(branch.joints), branch.joints[0].parts.index(body.rows[0])
            body.parent = self._bodies[branch.parent[0]]
            point_m = body.parent.place_m + pivot.arms_m[1 - end]
            body.place_m = point_m - pivot.arms_m[end]
            spin_radps = solved(pivot.normals + pivot.free_axes, pivot.rates_radps + [0.0] * len(pivot.free_axes))
            body.drift = (1, -1)[end] * twist_about(point_m, pivot.slip_mps, spin_radps)
            motions = [twist_about(point_m, NOTHING, axis) for axis in pivot.free_axes]
        else:
            body.place_m = body.pose.centre_m - self._origin_m
            ways = np.eye(0 if body.rows[0] in self._structure.fixed else 6).astype(object)
            motions = [twist_about(body.place_m, way[:3], way[3:]) for way in ways]
        body.motions = {self._equations.unknown(len(body.rows)): motion for motion in motions}
        return body

    def _add_shaft(self, shaft: int) -> int:
        unknown, [inertia_kgm2] = self._equations.unknown(1), self._sizes([self._structure.shafts[shaft]])
        torque_nm = self.trace.load("shaft_torques_nm", [shaft]) if shaft < self._structure.exchanged_shafts else 0.0
        momentum_nms = inertia_kgm2 * self.trace.load("all_speeds_radps", [shaft]) + self._step_s * torque_nm
        self._equations.add(unknown, unknown, inertia_kgm2, 1)
        self._equations.add(unknown, RIGHT_SIDE, momentum_nms, 1)
        return unknown

    def _free_motion(self, body: _Body) -> tuple[Inertia, Numbers]:
        """The momentum is what the step's loads would leave it with, less that of its drift."""
        mass_kg, xx, yy, zz, xy, xz, yz = self._sizes([self._structure.bodies[row] for row in body.rows])
        tensor_kgm2 = symmetric(body.pose.axes @ numbers((xx, xy, xz), (xy, yy, yz), (xz, yz, zz)) @ body.pose.axes.T)
        load, drift = self._columns("body_loads", 6, body.rows, slice(None)), body.all_drift
        velocity_mps, spin_radps = self._state(body.rows, VELOCITY), self._state(body.rows, ANGULAR_VELOCITY)
        velocity_mps = velocity_mps + self._step_s * self._gravity_mps2 - drift[:3] - cross(drift[3:], body.place_m)
        torque_nm = load[3:] - cross(spin_radps, tensor_kgm2 @ spin_radps)
        linear = mass_kg * velocity_mps + self._step_s * load[:3]
        angular = tensor_kgm2 @ (spin_radps - drift[3:]) + self._step_s * torque_nm
        return Inertia.of(mass_kg, body.place_m, tensor_kgm2), wrench_at(body.place_m, linear, angular)

    def _add_inertia(self, bodies: list[_Body]) -> None:
        """From the leaves up, each body with all that it carries. Those that hang from a root hand that to its rows."""
        carried: dict[Bodies, list[tuple[Inertia, Numbers]]] = defaultdict(list)
        for body in reversed(bodies):
            inertia, momentum = self._free_motion(body)
            for its_inertia, its_momentum in carried[body.rows]:
                inertia, momentum = inertia.plus(its_inertia), momentum + its_momentum
            motions, own = body.all_motions, body.all_motions
            if body.parent and any(body.parent is each for each in bodies):
                carried[body.parent.rows].append((inertia, momentum))
                own = body.motions
            for first, second in combinations_with_replacement(motions, 2):
                if second in own:
                    entry = motions[first] @ inertia.momentum(motions[second])
                    self._equations.add(first, second, entry, len(body.rows))
            for unknown, motion in own.items():
                self._equations.add(unknown, RIGHT_SIDE, motion @ momentum, len(body.rows))

    def _add_weights(self, multiplier: int, body: _Body, weights: Numbers, lanes: int) -> None:
        wrench = wrench_at(body.place_m, weights[:3], weights[3:])
        for unknown, motion in body.all_motions.items():
            self._equations.add(multiplier, unknown, wrench @ motion, lanes)
        self._equations.add(multiplier, RIGHT_SIDE, -(wrench @ body.all_drift), lanes)

    def _add_ties(self, shafts: list[int]) -> tuple[list[int], dict[int, list[tuple[int, Numbers]]]]:
        """The joints that are no pivots may run between any parts, so they have no lanes.

        Returns their multipliers, and for each body in a lane the weights that are yet to be added.
        """
        multipliers, in_lanes, bodies = [], defaultdict(list), len(self._structure.bodies)
        for joint in self._structure.joints:
            for condition in self._tie_conditions(joint):
                multipliers.append(multiplier := self._equations.unknown(1))
                self._equations.add(multiplier, RIGHT_SIDE, condition.speed, 1)
                for part, weights in zip(joint.parts, condition.jacobian, strict=True):
                    if part >= bodies:
                        self._equations.add(multiplier, shafts[part - bodies], weights[0], 1)
                    elif len(self._bodies[part].rows) == 1:
                        self._add_weights(multiplier, self._bodies[part], weights, 1)
                    else:
                        in_lanes[part].append((multiplier, weights))
        return multipliers, in_lanes

    def _tie_conditions(self, joint: Joint) -> list[Condition]:
        if not (conditions := KINDS[joint.kind].conditions):
            return []
        ends = [(self._bodies[part], part) for part in joint.parts if part in self._bodies]
        poses = [Pose(*(lane(each, body.rows.index(part)) for each in body.pose)) for body, part in ends]
        return conditions(self._joint_state((joint,), poses))

    def _eliminate_limbs(self, limbs: Limbs, bodies: list[_Body], ties: dict[int, list[tuple[int, Numbers]]]) -> None:
        lanes, loops = len(bodies[0].rows if bodies else limbs.loops[0]), []
        for joints in limbs.loops:
            for condition in self._pivot(joints).conditions():
                loops.append(multiplier := self._equations.unknown(lanes))
                self._equations.add(multiplier, RIGHT_SIDE, condition.speed, lanes)
                for part, weights in zip(joints[0].parts, condition.jacobian, strict=True):
                    self._add_weights(multiplier, self._bodies[part], weights, lanes)
        # The first tie on each lane's body shares an unknown with the other lanes' first, and so on.
        singles = {}
        for body in bodies:
            for ends in zip_longest(*(ties[row] for row in body.rows), fillvalue=(None, _AT_REST)):
                multipliers, by_lane = zip(*ends, strict=True)
                singles[shared := self._equations.unknown(lanes)] = multipliers
                side_by_side = numbers(*(packed(self.trace, each) for each in zip(*by_lane, strict=True)))
                self._add_weights(shared, body, side_by_side, lanes)
        self._add_inertia(bodies)
        for body in reversed(bodies):
            self._equations.eliminate_cheapest_first(list(body.motions))
        self._equations.eliminate_cheapest_first(loops)
        self._equations.split(singles)

    def _move(self, body: _Body, twist: Numbers) -> None:
        spin_radps = twist[3:]
        velocity_mps = twist[:3] + cross(spin_radps, body.place_m)
        state = (
            *body.pose.centre_m + self._step_s * velocity_mps,
            *product(of_rotation_vector(self._step_s * spin_radps), body.pose.quaternion),
            *velocity_mps,
            *spin_radps,
            *(1 / self._step_s) * (velocity_mps - self._state(body.rows, VELOCITY)),
        )
        for column, value in enumerate(state):
            self.trace.store("body_states", [BODY_STATE_SIZE * row + column for row in body.rows], value)

    def _remember(self, speeds_radps: list[Number]) -> None:
        for shaft, speed_radps in enumerate(speeds_radps):
            self.trace.store("all_speeds_radps", [shaft], speed_radps)
            if shaft < self._structure.exchanged_shafts:
                self.trace.store("shaft_speeds_radps", [shaft], speed_radps)
        for motor in (joint.motor for joint in self._structure.joints if joint.motor is not None):
            self.trace.store("motor_angles_rad", [motor], self.trace.load("motor_targets", [2 * motor]))
        self.trace.store("has_stepped", [0], 1.0)
