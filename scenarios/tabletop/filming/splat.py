"""The contact splat: each patch of contact, drawn in its force's colour where the ego camera sees it."""

from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number, Positive
from collect_base.types import Structured
from scenarios.channels.rendering.camera import Camera
from scenarios.tabletop.contacts import LEAST_FORCE_N
from scenarios.tabletop.objects.shapes import FOREARM, GRIPPER, TABLE

Radius = Annotated[Number, Field(ge=1, le=64)]
_PROBE_M = 0.01
_THINNEST_PX = 1.0


@dataclass(frozen=True, config=CHECKED)
class Splat:
    """Red is the force's size. Green and blue are its direction in the picture, to the right and downward.

    `contacts` chooses all of them, the robot's, or those of objects with anything but the table.
    """

    full_force_n: Positive = 10.0
    smallest_radius_px: Radius = 3.0
    largest_radius_px: Radius = 12.0
    depth_scale_m: Annotated[Number, Field(ge=0.1)] = 1.0
    nearest_m: Annotated[Number, Field(gt=_PROBE_M)] = 0.05
    contacts: Literal["all", "robot", "objects"] = "all"

    def draw(self, contacts: Structured, camera: Camera, size_px: int) -> NDArray[np.uint8]:
        """A lone point is a disc. A patch is its outline, grown by what it lacks of that disc's size."""
        from scenarios.tabletop.filming.painting import paint

        contacts = contacts[self._chosen(contacts)]
        points = camera.project(contacts["point_m"], size_px)
        contacts, points = contacts[points[:, 2] > self.nearest_m], points[points[:, 2] > self.nearest_m]
        _, firsts, counts = np.unique(contacts["patch"], return_index=True, return_counts=True)
        middles_m = np.add.reduceat(contacts["point_m"], firsts, dtype=float) / counts[:, None]
        forces_n = np.add.reduceat(contacts["force_n"], firsts, dtype=float)
        middles, sizes_n = camera.project(middles_m, size_px), np.linalg.norm(forces_n, axis=1, keepdims=True)

        probes_m = middles_m + _PROBE_M * forces_n / sizes_n.clip(LEAST_FORCE_N)
        moved_px = (camera.project(probes_m, size_px) - middles)[:, :2]
        lengths_px = np.linalg.norm(moved_px, axis=1, keepdims=True)
        directions = np.divide(moved_px, lengths_px, out=np.zeros_like(moved_px), where=lengths_px >= 1e-6)
        strengths = np.minimum(sizes_n / self.full_force_n, 1.0)
        radii_px = self.smallest_radius_px + (self.largest_radius_px - self.smallest_radius_px) * strengths[:, 0]
        reaches_px = np.maximum.reduceat(
            np.linalg.norm((points - middles.repeat(counts, axis=0))[:, :2], axis=1), firsts
        )
        # A lone point sits in the middle of its pixel, so that its disc is always the same.
        corners_px = np.where(counts.repeat(counts)[:, None] > 1, points[:, :2] - 0.5, np.floor(points[:, :2]))

        in_view = np.logical_or.reduceat(((points[:, :2] >= 0) & (points[:, :2] < size_px)).all(axis=1), firsts)
        weights = np.exp(-middles[:, 2] / self.depth_scale_m) * (in_view & (sizes_n[:, 0] >= LEAST_FORCE_N))
        colours, margins_px = np.hstack([strengths, (directions + 1) / 2]), (radii_px - reaches_px).clip(_THINNEST_PX)
        return paint(corners_px, np.append(firsts, len(contacts)), margins_px, colours, weights, size_px)

    def _chosen(self, contacts: Structured) -> NDArray[np.bool_]:
        if self.contacts == "robot":
            return np.isin(contacts["body_a"], (FOREARM, GRIPPER)) | np.isin(contacts["body_b"], (FOREARM, GRIPPER))
        return (contacts["body_a"] != TABLE) | (self.contacts == "all")
