"""What a wheeled vehicle looks like."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from collect_base.rotations import heading
from collect_base.types import Floats
from scenarios.channels.rendering.meshes import Mesh, convex, cylinder, joined
from scenarios.channels.sight.figure import Figure, chronos_mesh
from scenarios.vehicles.body import Corners
from scenarios.vehicles.sheet import Sheet
from scenarios.vehicles.wheeled.columns import SPINS, WHEELS
from scenarios.vehicles.wheeled.files.lookup import is_chronos_mesh
from scenarios.vehicles.wheeled.files.parts import Parts

_PAINT, _RUBBER, _STEEL = (0.62, 0.56, 0.42), (0.16, 0.16, 0.16), (0.55, 0.55, 0.57)
_ABOUT_Y, _HALF_TURN = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]), heading(math.pi)
_MOST_TRAVEL_M = 0.2


@dataclass(frozen=True)
class WheeledFigure(Figure):
    """It has Chrono's meshes where its files name them. Otherwise it has its hull, and cylinders.

    A dataset keeps no copy of a user's meshes for display, so they could not give its pictures again.
    """

    parts: Parts
    hull_corners_m: Corners = ()
    joints = tuple(f"suspension_{wheel}_{name}" for name in ("travel_m", "steer_rad") for wheel in WHEELS)
    spins = tuple(SPINS)

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(
            filter(None, [self._chassis_file, *(name for wheel in range(4) for name in self._wheel_files(wheel))])
        )

    @functools.cache  # noqa: B019 (there are few figures)
    def meshes(self, cell_m: float) -> list[Mesh]:
        parts = self.parts
        outline_m = self.hull_corners_m or parts.hull_corners_m or parts.body(parts.wheel_centres_m).outline_m
        chassis = (
            chronos_mesh(self._chassis_file, cell_m) if self._chassis_file else convex(np.array(outline_m), _PAINT)
        )
        return [chassis, *(self._wheel(wheel, 0.8 * cell_m) for wheel in range(4))]

    def poses(self, joints: Floats, spins_rad: Floats) -> Floats:
        poses = np.tile(np.eye(4), (5, 1, 1))
        poses[1:, :3, :3] = [
            heading(steer_rad, -spin_rad) for steer_rad, spin_rad in zip(joints[4:], spins_rad, strict=True)
        ]
        poses[1:, :3, 3] = self.parts.wheel_centres_m + np.outer(joints[:4], (0, 0, 1))
        return poses

    def guessed_joints(self, steering: Floats, lifts_m: Floats) -> Floats:
        steers_rad = np.outer(steering, np.repeat(self.parts.wheel_locks_rad, 2))
        return np.hstack([lifts_m.clip(-_MOST_TRAVEL_M, _MOST_TRAVEL_M), steers_rad])

    @property
    def feet_m(self) -> Floats:
        return self.parts.wheel_centres_m - [(0, 0, 0.95 * corner.tire.radius_m) for corner in self.parts.corners]

    @property
    def _chassis_file(self) -> str | None:
        return None if self.hull_corners_m else _drawn(self.parts.chassis_sheet, "Mesh")

    def _wheel_files(self, wheel: int) -> tuple[str | None, str | None]:
        """Of the left tire on its axle, and of its rim."""
        tire = self.parts.sheets.tire if wheel < 2 else self.parts.sheets.rear_tire
        return _drawn(tire, "Mesh Filename Left"), _drawn(self.parts.corners[wheel].wheel, "Mesh Filename")

    def _wheel(self, wheel: int, cell_m: float) -> Mesh:
        """It is as large as the tire that the model has."""
        tire, names = self.parts.corners[wheel].tire, self._wheel_files(wheel)
        if not names[0]:
            half_m, radius_m = tire.width_m / 2, tire.radius_m
            discs = (
                cylinder(radius_m, -half_m, half_m, _RUBBER),
                cylinder(0.55 * radius_m, -1.05 * half_m, 1.05 * half_m, _STEEL),
            )
            return joined(discs).moved(rotation=_ABOUT_Y)
        mesh = joined([chronos_mesh(name, cell_m) for name in names if name])
        mesh.vertices[:, [0, 2]] *= tire.radius_m / np.hypot(mesh.vertices[:, 0], mesh.vertices[:, 2]).max()
        return mesh.moved(rotation=_HALF_TURN) if wheel % 2 else mesh


def _drawn(sheet: Sheet, key: str) -> str | None:
    section = sheet.values.get("Visualization")
    name = section.get(key) if isinstance(section, dict) else None
    return name if isinstance(name, str) and is_chronos_mesh(name) else None
