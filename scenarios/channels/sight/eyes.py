"""Look at a machine in its scenery, through a camera or with a lidar."""

import functools
from collections import OrderedDict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Floats, Json, Places
from scenarios.channels.rendering.camera import Camera, Size
from scenarios.channels.rendering.meshes import Mesh
from scenarios.channels.rendering.model import Model
from scenarios.channels.rendering.renderer import Picture, Thing
from scenarios.channels.sight.classes import VEHICLE, ground_classes
from scenarios.channels.sight.figure import Figure
from scenarios.channels.sight.ground_rays import HORIZON_M, cast_at_ground, relief_of
from scenarios.channels.sight.outdoors import Outdoors, Shaded
from scenarios.channels.sight.rays import Hits, Rays, carried, no_hits, packets_of
from scenarios.channels.sight.scenery import Facets, Scenery, Tile
from scenarios.channels.sight.settings import View
from scenarios.channels.sight.solid_rays import Solid, cast_at_solid, solid_of

# Of the machine's meshes, and of those that throw its shadow
DETAIL_M, _SHADOW_DETAIL_M = 0.03, 0.1
_CHASSIS_PIECES = 16
_SPARE_TILES = 64
# Of the side of the square in which shadows fall
_CASTERS_WITHIN = 0.75
_GRAIN, _DUST = 0.9, 0.12


class Stance(NamedTuple):
    """The chassis in the world, and the figure's meshes on the chassis, each 4 x 4."""

    chassis: Floats
    parts: Floats


class Eyes:
    """It starts OpenGL with the first picture."""

    def __init__(self, scenery: Scenery, figure: Figure, looks: Json) -> None:
        self.scenery, self.figure, self.looks, frictions = scenery, figure, looks, scenery.ground.frictions
        classes = ground_classes(frictions, scenery.soils)
        self._relief = relief_of(scenery.ground.mesh, classes, frictions.cell_m, frictions.repeats)
        self._tiles: OrderedDict[Tile, _TileInView] = OrderedDict()
        self._most_tiles = 0
        # By what is fixed to the chassis: its rays there, and what they hit of the chassis itself
        self._fixed: dict[object, tuple[Rays, Hits]] = {}

    def look(self, camera: Camera, view: View, stance: Stance, truly: bool) -> tuple[Picture, Hits | None]:
        """The distances are depths along the camera's axis. Only obstacles within its range are sure to be there."""
        on_chassis, size, range_m = view.mount == "chassis", (view.width_px, view.height_px), view.range_m
        own, seeing = (
            _camera_rays(size, camera.field_of_view_rad),
            camera.carried_by(stance.chassis) if on_chassis else camera,
        )
        place_m, rays = complex(*seeing.position_m[:2]), carried(own, _matrix(seeing))
        smoothing_m = min(max(min(self.scenery.ground.cell_m) / 2, 0.1), 1.5)
        hits, shapes = self._at_ground(rays, size[0] * size[1], place_m, range_m, HORIZON_M, smoothing_m)
        half = np.tan(camera.field_of_view_rad / 2) * np.array([1, size[1] / size[0]])
        corners = [seeing.rotation @ (1, *(half * (left, up))) for left in (1, -1) for up in (1, -1)]
        tiles = self._tiles_around(place_m, range_m, np.array(corners) @ (1, 1j, 0))

        ground = shapes.reshape(*size[::-1], 4), hits.classes.reshape(size[::-1])
        shaded = Shaded.before(seeing, size, float(ground[0][size[1] // 2, size[0] // 2, 0]))
        shading = self._tiles_around(complex(*shaded.middle_m[:2]), _CASTERS_WITHIN * shaded.side_m)
        poses, (fine, coarse) = stance.chassis @ stance.parts, _models_of(self.figure)
        casters = [Thing(coarse, poses, is_closed=False), *(each.thing(self._outdoors) for each in shading)]
        machine = Thing(fine, poses[_owners(self.figure)], grain=_DUST, is_closed=False)
        things = [machine, *(each.thing(self._outdoors) for each in tiles)]
        picture = self._outdoors.picture(seeing, shaded, *ground, casters, things, view.antialias)
        if not truly:
            return picture, None
        on_machine = _matrix(camera) if on_chassis else np.linalg.inv(stance.chassis) @ _matrix(camera)
        self._at_solids(
            own, on_machine, (size, camera.field_of_view_rad) if on_chassis else None, stance, rays, tiles, hits
        )
        return picture, hits

    def scan(self, beams: Rays, count: int, mount: Floats, sweep: Floats, range_m: float, stance: Stance) -> Hits:
        """`mount` is the sensor on the chassis, and `sweep` the chassis at each column's moment."""
        place_m, rays = complex(*(stance.chassis @ mount)[:2, 3]), carried(beams, sweep @ mount)
        within_m = range_m + float(np.linalg.norm(sweep[-1, :3, 3] - sweep[0, :3, 3]))
        hits = self._at_ground(rays, count, place_m, within_m, range_m, 0.0)[0]
        self._at_solids(beams, mount, "lidar", stance, rays, self._tiles_around(place_m, within_m), hits)
        return hits

    @property
    def device(self) -> str:
        return self._outdoors.renderer.device

    def close(self) -> None:
        while self._tiles:
            self._tiles.popitem()[1].close()
        if outdoors := vars(self).pop("_outdoors", None):
            outdoors.renderer.close()

    @functools.cached_property
    def _outdoors(self) -> Outdoors:
        return Outdoors(self.looks)

    def _at_ground(
        self, rays: Rays, count: int, place_m: complex, range_m: float, furthest: float, smoothing_m: float
    ) -> tuple[Hits, NDArray[np.float32]]:
        hits, shapes = no_hits(count), np.zeros((count, 4), np.float32)
        cast_at_ground(
            self._relief, self.scenery.ruts(place_m, range_m), rays, float(furthest), smoothing_m, hits, shapes
        )
        return hits, shapes

    def _at_solids(
        self,
        own: Rays,
        mount: Floats,
        fixed: object,
        stance: Stance,
        rays: Rays,
        tiles: list["_TileInView"],
        hits: Hits,
    ) -> None:
        """`own` are the `rays` in their sensor's frame. One that is `fixed` to the chassis has a key."""
        chassis, *moving = _solids_of(self.figure)
        if not (known := self._fixed.get(key := (fixed, mount.tobytes()))):
            known = carried(own, mount), no_hits(len(hits.distances))
            cast_at_solid(chassis, None, *known)
            self._fixed |= {key: known} if fixed else {}
        is_nearer = known[1].distances < hits.distances
        hits.distances[is_nearer], hits.classes[is_nearer] = known[1].distances[is_nearer], VEHICLE
        hits.cosines[is_nearer] = known[1].cosines[is_nearer]
        for solid, pose in zip(moving, stance.parts[1:], strict=True):
            cast_at_solid(solid, pose, known[0], hits)
        for tile in tiles:
            cast_at_solid(tile.solid, None, rays, hits)

    def _tiles_around(self, place_m: complex, within_m: float, ways: Places | None = None) -> list["_TileInView"]:
        wanted = self.scenery.tiles_around(place_m, within_m, ways)
        for tile in wanted:
            if tile not in self._tiles:
                self._tiles[tile] = _TileInView(self.scenery.facets(tile))
            self._tiles.move_to_end(tile)
        self._most_tiles = max(self._most_tiles, len(wanted) + _SPARE_TILES)
        while len(self._tiles) > self._most_tiles:
            self._tiles.popitem(last=False)[1].close()
        return [self._tiles[tile] for tile in wanted if len(self._tiles[tile].facets.classes)]


class _TileInView:
    def __init__(self, facets: Facets) -> None:
        self.facets = facets
        self._drawn: tuple[Model, Floats] | None = None

    @functools.cached_property
    def solid(self) -> Solid:
        return solid_of(self.facets.corners_m, self.facets.classes, self.facets.owners)

    def thing(self, outdoors: Outdoors) -> Thing:
        self._drawn = self._drawn or outdoors.model_of(self.facets)
        return Thing(self._drawn[0], self._drawn[1][None], grain=_GRAIN, stands_still=True)

    def close(self) -> None:
        if self._drawn:
            self._drawn[0].close()


def _matrix(camera: Camera) -> Floats:
    return np.vstack([np.column_stack([camera.rotation, camera.position_m]), (0, 0, 0, 1)])


@functools.lru_cache(maxsize=16)
def _camera_rays(size: Size, field_of_view_rad: float) -> Rays:
    """Through the pixels' middles, and 1 long along the camera's axis."""
    pixel = 2 * np.tan(field_of_view_rad / 2) / size[0]
    left, up = (pixel * ((count - 1) / 2 - np.arange(count)) for count in size)
    return packets_of(np.stack(np.broadcast_arrays(1.0, left, up[:, None]), axis=-1), 8)


@functools.cache
def _solids_of(figure: Figure) -> list[Solid]:
    corners_m = [each.vertices[each.triangles, :3] for each in figure.meshes(DETAIL_M)]
    return [solid_of(each, np.full(len(each), VEHICLE, np.int16), np.zeros(len(each), int)) for each in corners_m]


@functools.cache
def _models_of(figure: Figure) -> tuple[Model, Model]:
    """The chassis is cut into slices, since a camera on it sees few of them."""
    chassis, *moving = figure.meshes(DETAIL_M)
    order = np.argsort(chassis.vertices[chassis.triangles, 0].max(axis=1), kind="stable")[::-1]
    pieces = [
        _piece(chassis, each)
        for each in np.array_split(np.resize(order, max(len(order), _CHASSIS_PIECES)), _CHASSIS_PIECES)
    ]
    return Model([*pieces, *moving]), Model(figure.meshes(_SHADOW_DETAIL_M))


def _owners(figure: Figure) -> Any:
    return np.append(np.zeros(_CHASSIS_PIECES, int), np.arange(1, len(figure.meshes(DETAIL_M))))


def _piece(mesh: Mesh, triangles: Any) -> Mesh:
    used, renumbered = np.unique(mesh.triangles[np.sort(triangles)], return_inverse=True)
    return Mesh(mesh.vertices[used], renumbered.reshape(-1, 3))
