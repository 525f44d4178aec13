"""Build Chrono systems from plain numbers."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pychrono as chrono
from numpy.typing import ArrayLike

from collect_base.rotations import axes
from collect_base.types import Floats
from collect_base.units import GRAVITY_MPS2
from scenarios.multibody.masses import Masses

type Pose = tuple[tuple[float, float, float], tuple[float, float, float, float]]


_CURVATURE_M = 0.1


class Tie(NamedTuple):
    """What a joint promises: a point in each of two bodies, and the distance between them."""

    bodies: tuple[Any, Any]
    ends_m: tuple[tuple[float, float, float], tuple[float, float, float]]
    length_m: float


@contextmanager
def contact_curvature() -> Iterator[None]:
    """For the steps taken in the block. Chrono has one such radius for the process, and reads it at every contact.

    Its other process-wide values, the collision envelope and margin, are reset by each new system.
    """
    theirs_m = chrono.ChCollisionInfo.GetDefaultEffectiveCurvatureRadius()
    chrono.ChCollisionInfo.SetDefaultEffectiveCurvatureRadius(_CURVATURE_M)
    try:
        yield
    finally:
        chrono.ChCollisionInfo.SetDefaultEffectiveCurvatureRadius(theirs_m)


def xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def wxyz(quaternion: Any) -> tuple[float, float, float, float]:
    return quaternion.e0, quaternion.e1, quaternion.e2, quaternion.e3


def ch_vector(values: ArrayLike) -> Any:
    return chrono.ChVector3d(*np.asarray(values, dtype=float).tolist())


def local_point(body: Any, point_m: ArrayLike) -> tuple[float, float, float]:
    return xyz(body.TransformPointParentToLocal(ch_vector(point_m)))


def ch_quaternion(rotation: Floats | None) -> Any:
    matrix = chrono.ChMatrix33d(1.0)
    if rotation is not None:
        matrix.SetFromDirectionAxes(*map(ch_vector, rotation.T))
    return matrix.GetQuaternion()


def frame(origin_m: ArrayLike, rotation: Floats | None = None) -> Any:
    """Keep it while you use its `GetPos()` or `GetRot()`: PyChrono hands out pointers into it."""
    return chrono.ChFramed(ch_vector(origin_m), ch_quaternion(rotation))


class Assembly:
    """A Chrono system under construction. Positions and axes are in the world frame."""

    def __init__(self, system: Any = None) -> None:
        self.system = system or chrono.ChSystemSMC()
        self.system.SetGravitationalAcceleration(chrono.ChVector3d(0, 0, -GRAVITY_MPS2))
        self.system.SetNumThreads(1, 1, 1)
        self.bodies: list[Any] = []
        self.shafts: list[Any] = []
        self.nodes: list[Any] = []
        self.ties: list[Tie] = []
        # Each link or coupling, with the bodies and shafts that it joins
        self.joints: list[tuple[Any, list[Any]]] = []

    @property
    def weight_n(self) -> float:
        return GRAVITY_MPS2 * sum(body.GetMass() for body in self.bodies)

    def body(self, mass_kg: float, inertia_kgm2: ArrayLike, centre_m: ArrayLike, rotation: Floats | None = None) -> Any:
        """The inertia is in the body's own frame: a tensor, or its diagonal."""
        body, inertia = chrono.ChBody(), np.asarray(inertia_kgm2, dtype=float)
        body.SetMass(mass_kg)
        body.SetInertiaXX(ch_vector(inertia if inertia.ndim == 1 else np.diag(inertia)))
        if inertia.ndim == 2:
            body.SetInertiaXY(ch_vector(inertia[[0, 0, 1], [1, 2, 2]]))
        move(body, frame(centre_m, rotation))
        self.system.AddBody(body)
        self.bodies.append(body)
        return body

    def join(self, link: Any, *arguments: Any) -> Any:
        """Initialise a link or a shaft coupling with these arguments, and add it."""
        link.Initialize(*arguments)
        self.system.Add(link)
        self.joints.append((link, [each for each in arguments if isinstance(each, chrono.ChBody | chrono.ChShaft)]))
        return link

    def tie(self, first: Any, second: Any, first_end_m: ArrayLike, second_end_m: ArrayLike) -> None:
        """Note that a joint keeps these two points at their present distance."""
        ends_m = local_point(first, first_end_m), local_point(second, second_end_m)
        self.ties.append(Tie((first, second), ends_m, math.hypot(*np.subtract(first_end_m, second_end_m))))

    def hinge(self, first: Any, second: Any, point_m: ArrayLike, axis: ArrayLike) -> None:
        across = np.eye(3)[np.argmin(np.abs(np.asarray(axis)))]
        self.join(chrono.ChLinkRevolute(), first, second, frame(point_m, axes(across, axis)))
        self.tie(first, second, point_m, point_m)

    def open_hinge(self, first: Any, second: Any, point_m: Floats, axis: ArrayLike, gap_m: Floats) -> None:
        """The first body's end of it starts `gap_m` away, and the first steps close that."""
        rotation = axes(np.eye(3)[np.argmin(np.abs(np.asarray(axis)))], axis)
        self.join(
            chrono.ChLinkRevolute(), first, second, False, frame(point_m + gap_m, rotation), frame(point_m, rotation)
        )
        self.ties.append(Tie((first, second), (local_point(first, point_m + gap_m), local_point(second, point_m)), 0.0))

    @staticmethod
    def distortion(skewed_axes: Floats) -> Floats:
        """What Chrono does to the points of a body that was given these axes, which are not quite of unit length."""
        matrix = chrono.ChMatrix33d(ch_quaternion(skewed_axes))
        columns = np.column_stack([xyz(matrix.GetAxisX()), xyz(matrix.GetAxisY()), xyz(matrix.GetAxisZ())])
        return columns @ columns.T

    def ball_joint(self, first: Any, second: Any, point_m: ArrayLike) -> None:
        self.join(chrono.ChLinkMateSpherical(), first, second, frame(point_m))
        self.tie(first, second, point_m, point_m)

    def revolute_spherical(self, first: Any, second: Any, root_m: Floats, axis: Floats, tip_m: Floats) -> None:
        """Chrono 10's opens when its bodies turn fast. It has no tie, since the published data has that gap."""
        root, length_m = frame(root_m, axes(tip_m - root_m, axis)), float(np.linalg.norm(tip_m - root_m))
        self.join(chrono.ChLinkRevoluteSpherical(), first, second, root.GetCoordsys(), length_m)

    def universal(self, first: Any, second: Any, point_m: ArrayLike, rotation: Floats) -> None:
        """The cross has its x axis in the first body, and its y axis in the second."""
        self.join(chrono.ChLinkUniversal(), first, second, frame(point_m, rotation))
        self.tie(first, second, point_m, point_m)

    def turn(self, first: Any, second: Any, point_m: ArrayLike, rotation: Floats, angle: Any) -> None:
        """A motor turns the first body against the second, about the z axis, by this setpoint function."""
        self.join(chrono.ChLinkMotorRotationAngle(), first, second, frame(point_m, rotation)).SetAngleFunction(angle)
        self.tie(first, second, point_m, point_m)

    def slide(self, first: Any, second: Any, point_m: ArrayLike, rotation: Floats, shift: Any) -> None:
        """As `turn`, along the z axis."""
        self.join(chrono.ChLinkMotorLinearPosition(), first, second, frame(point_m, rotation)).SetMotionFunction(shift)

    def weld(self, first: Any, second: Any) -> None:
        self.join(chrono.ChLinkMateFix(), first, second, chrono.ChFramed(second.GetCoordsys()))
        self.tie(first, second, xyz(second.GetPos()), xyz(second.GetPos()))

    def lump(self, masses: Masses) -> Any:
        """One body for parts that never move against each other."""
        mass_kg, centre_m, inertia_kgm2 = masses.combined()
        return self.body(mass_kg, inertia_kgm2, centre_m)

    def rod(self, first: Any, second: Any, first_end_m: ArrayLike, second_end_m: ArrayLike) -> None:
        self.join(chrono.ChLinkDistance(), first, second, False, ch_vector(first_end_m), ch_vector(second_end_m))
        self.tie(first, second, first_end_m, second_end_m)

    def shaft(self, inertia_kgm2: float) -> Any:
        shaft = chrono.ChShaft()
        shaft.SetInertia(inertia_kgm2)
        self.system.Add(shaft)
        self.shafts.append(shaft)
        return shaft

    def shaft_on(self, body: Any, local_axis: ArrayLike, inertia_kgm2: float) -> Any:
        """A shaft that turns with the body about this axis."""
        shaft = self.shaft(inertia_kgm2)
        self.join(chrono.ChShaftBodyRotation(), shaft, body, ch_vector(local_axis))
        return shaft

    def gears(self, shafts: Sequence[Any], weights: Sequence[float]) -> Any:
        """Hold the weighted sum of three shafts' speeds at zero."""
        gears = self.join(chrono.ChShaftsPlanetary(), *shafts)
        gears.SetTransmissionRatios(*weights)
        gears.AvoidPhaseDrift(False)
        return gears

    def differential(self, carrier: Any, first: Any, second: Any) -> None:
        self.gears([carrier, first, second], [-2.0, 1.0, 1.0])

    def poses_in(self, reference: Any) -> list[Pose]:
        local = [reference.TransformParentToLocal(chrono.ChFramed(body.GetCoordsys())) for body in self.bodies]
        return [(xyz(each.GetPos()), wxyz(each.GetRot())) for each in local]

    def place(self, poses: Sequence[Pose], reference: Any) -> None:
        """The inverse of `poses_in`."""
        for body, (centre_m, rotation) in zip(self.bodies, poses, strict=True):
            local = chrono.ChFramed(chrono.ChVector3d(*centre_m), chrono.ChQuaterniond(*rotation))
            move(body, reference.TransformLocalToParent(local))


def move(body: Any, pose: Any) -> None:
    body.SetPos(pose.GetPos())
    body.SetRot(pose.GetRot())
