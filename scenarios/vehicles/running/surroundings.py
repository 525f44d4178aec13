"""What a running vehicle's channels get of its world."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from collect_base.types import Floats, Json
from scenarios.channels.sight.figure import Figure
from scenarios.channels.sight.scenery import Scenery
from scenarios.channels.sight.shots import Spool
from scenarios.vehicles.running.support import Support

if TYPE_CHECKING:  # it loads OpenGL
    from scenarios.channels.sight.eyes import Eyes


class Surroundings:
    def __init__(self, support: Support, figure: Callable[[], Figure] | None, looks: Json) -> None:
        self._support, self._figure, self._looks = support, figure, looks
        self.latest: dict[str, Any] = {}

    def sample_heights(self, corner_m: complex, step_m: complex, grid_m: Floats) -> None:
        self._support.sample_heights(corner_m, step_m, grid_m)

    @functools.cached_property
    def eyes(self) -> "Eyes":
        from scenarios.channels.sight.eyes import Eyes

        assert self._figure
        support = self._support
        return Eyes(
            Scenery(support.ground, support.soils, support.obstacles, support.ruts), self._figure(), self._looks
        )

    @functools.cached_property
    def spool(self) -> Spool:
        return Spool()

    def close(self) -> None:
        if eyes := vars(self).pop("eyes", None):
            eyes.close()
