"""The contact splat: forces drawn as discs where the ego camera sees their points."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number, Positive
from collect_base.types import Floats
from scenarios.channels.rendering.camera import Camera
from scenarios.tabletop.contacts import LEAST_FORCE_N

Radius = Annotated[Number, Field(ge=1, le=64)]
_PROBE_M = 0.01


@dataclass(frozen=True, config=CHECKED)
class Splat:
    """Red is the force's size. Green and blue are its direction in the picture, to the right and downward."""

    full_force_n: Positive = 10.0
    smallest_radius_px: Radius = 3.0
    largest_radius_px: Radius = 12.0
    depth_scale_m: Annotated[Number, Field(ge=0.1)] = 1.0
    nearest_m: Annotated[Number, Field(gt=_PROBE_M)] = 0.05

    def draw(self, points_m: Floats, forces_n: Floats, camera: Camera, size_px: int) -> NDArray[np.uint8]:
        seen, sizes_n = camera.project(points_m, size_px), np.linalg.norm(forces_n, axis=1)
        shown = (
            (seen[:, 2] > self.nearest_m)
            & (sizes_n >= LEAST_FORCE_N)
            & ((seen[:, :2] >= 0) & (seen[:, :2] < size_px)).all(axis=1)
        )
        seen, sizes_n = seen[shown], sizes_n[shown, None]
        moved_px = (camera.project(points_m[shown] + _PROBE_M * forces_n[shown] / sizes_n, size_px) - seen)[:, :2]
        lengths_px = np.linalg.norm(moved_px, axis=1, keepdims=True)
        directions = np.divide(moved_px, lengths_px, out=np.zeros_like(moved_px), where=lengths_px >= 1e-6)
        strengths = np.minimum(sizes_n / self.full_force_n, 1.0)
        colours = np.hstack([strengths, (directions + 1) / 2])
        radii_px = self.smallest_radius_px + (self.largest_radius_px - self.smallest_radius_px) * strengths

        reach_px = int(radii_px.max(initial=0))
        offsets_px = np.indices((2 * reach_px + 1,) * 2).reshape(2, -1).T - reach_px
        squares = (offsets_px**2).sum(axis=1) / radii_px**2
        contact, offset = np.nonzero(squares <= 1)
        pixels = seen[contact, :2].astype(int) + offsets_px[offset]
        weights = np.exp(-seen[contact, 2] / self.depth_scale_m - 4.5 * squares[contact, offset])
        inside = ((pixels >= 0) & (pixels < size_px)).all(axis=1)
        covered, slots = np.unique(pixels[inside] @ (1, size_px), return_inverse=True)

        picture, total = np.zeros((size_px * size_px, 3), np.uint8), np.bincount(slots, weights[inside])
        for channel in range(3):
            picture[covered, channel] = (
                255 * np.bincount(slots, (weights * colours[contact, channel])[inside]) / total + 0.5
            )
        return picture.reshape(size_px, size_px, 3)
