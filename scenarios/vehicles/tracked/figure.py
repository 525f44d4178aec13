"""What the M113 looks like."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from collect_base.rotations import heading
from collect_base.types import Floats
from scenarios.channels.rendering.meshes import Mesh, box, convex, joined
from scenarios.channels.sight.figure import Figure, chronos_mesh
from scenarios.vehicles.body import Corners
from scenarios.vehicles.tracked.columns import COLUMNS, WHEELS
from scenarios.vehicles.tracked.layout import PULLEYS, SIDES, STATIONS
from scenarios.vehicles.tracked.parameters import load_parts
from scenarios.vehicles.tracked.specification import BAND

_HULL = "M113/meshes/Chassis.obj"
_PULLEYS = tuple(f"M113/meshes/{name}_L.obj" for name in ("SprocketSinglePin", *["Roller"] * STATIONS, "Idler"))
_OLIVE, _STEEL, _BAND = (0.3, 0.33, 0.2), (0.22, 0.24, 0.17), (0.2, 0.19, 0.18)
_MOST_TRAVEL_M = 0.2
# Round the sprocket and the idler
_BENDS = 4


@dataclass(frozen=True)
class TrackedFigure(Figure):
    """A track is its pulleys, and a slab for each straight piece of its band."""

    hull_corners_m: Corners = ()
    joints = tuple(f"suspension_{wheel}_travel_m" for wheel in WHEELS)
    spins = tuple(COLUMNS.spins.values())

    @property
    def files(self) -> tuple[str, ...]:
        return _HULL, *_PULLEYS

    @functools.cache  # noqa: B019 (there are few figures)
    def meshes(self, cell_m: float) -> list[Mesh]:
        hull = (
            convex(np.array(self.hull_corners_m), _OLIVE)
            if self.hull_corners_m
            else chronos_mesh(_HULL, cell_m, _OLIVE)
        )
        height_m, pulleys = load_parts().shoe["Height"], [chronos_mesh(name, cell_m, _STEEL) for name in _PULLEYS]
        slab = box((1.02, BAND.width_m, height_m), _BAND)
        cleats = [
            box((0.1, 1.02 * BAND.width_m, 1.1 * height_m), _STEEL).moved((x, 0, 0))
            for x in (-0.375, -0.125, 0.125, 0.375)
        ]
        return [hull, *[*pulleys, *[joined([slab, *cleats])] * (PULLEYS + 2 * _BENDS)] * SIDES]

    def poses(self, joints: Floats, spins_rad: Floats) -> Floats:
        parts, poses = load_parts(), [np.eye(4)]
        for side, (travels_m, sprocket_rad) in enumerate(zip(joints.reshape(SIDES, -1), spins_rad, strict=True)):
            centres_m = np.vstack([(0, 0), parts.stations_m + np.outer(travels_m, (0, 1)), parts.idler_m]) @ (1, 1j)
            y_m, radii_m = (1 - 2 * side) * parts.half_gauge_m, parts.band_radii_m
            for centre_m, radius_m in zip(centres_m, radii_m, strict=True):
                poses.append(_pose(centre_m, y_m, -sprocket_rad * radii_m[0] / radius_m, 1.0))
            front, rear = (np.exp(1j * np.linspace(*ends, _BENDS + 1)) for ends in ((1.57, -1.1), (-1.9, -4.71)))
            line_m = np.concatenate(
                [
                    centres_m[0] + radii_m[0] * front,
                    (centres_m - 1j * radii_m)[1:-1],
                    centres_m[-1] + radii_m[-1] * rear,
                ]
            )
            for from_m, to_m in zip(line_m, np.roll(line_m, -1), strict=True):
                poses.append(
                    _pose(
                        (from_m + to_m) / 2,
                        y_m,
                        math.atan2((to_m - from_m).imag, (to_m - from_m).real),
                        abs(to_m - from_m),
                    )
                )
        return np.array(poses)

    def guessed_joints(self, steering: Floats, lifts_m: Floats) -> Floats:
        return lifts_m.clip(-_MOST_TRAVEL_M, _MOST_TRAVEL_M)

    @property
    def feet_m(self) -> Floats:
        parts = load_parts()
        return np.array(
            [
                (x_m, side * parts.half_gauge_m, z_m - parts.contact_radius_m)
                for side in (1, -1)
                for x_m, z_m in parts.stations_m
            ]
        )


def _pose(place_m: complex, y_m: float, pitch_rad: float, length: float) -> Floats:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = heading(0, pitch_rad) * (length, 1, 1), (place_m.real, y_m, place_m.imag)
    return pose
