"""The channels of a camera and of a lidar. Their columns have a picture at some rows, and are null between."""

import dataclasses
import functools
import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from collect_base.rotations import heading
from collect_base.types import Columns, Floats, Json
from scenarios.channels import pictures
from scenarios.channels.channel import Channel, Reader, Rows, matrix_of
from scenarios.channels.noise import stream
from scenarios.channels.rendering.camera import Camera
from scenarios.channels.sight.classes import REFLECTANCES, SKY
from scenarios.channels.sight.figure import Figure
from scenarios.channels.sight.scan import (
    LIDAR_COLUMNS,
    POSE_COLUMNS,
    azimuths_rad,
    beam_directions,
    pose_matrices,
    sweep,
)
from scenarios.channels.sight.settings import Lidar, View, rows_between
from scenarios.channels.sight.shots import Shot, Spool

if TYPE_CHECKING:  # it loads numba and OpenGL
    from scenarios.channels.sight.eyes import Eyes, Stance

type Arrays = dict[str, NDArray[Any]]

DISTANCE_STEP_M, _INTENSITY_STEP = 2.0**-9, 2.0**-8
_ABOVE_ROOF_M, _CAMERA_PITCH_RAD = 0.35, -0.14
_LIDAR_STREAM = 2


class Sighted(Protocol):
    @property
    def eyes(self) -> "Eyes": ...

    @property
    def latest(self) -> dict[str, tuple[bytes, Arrays]]:
        """For each sensor, what it saw last."""

    @property
    def spool(self) -> Spool: ...


class Sight(Channel[Sighted]):
    """A frozen dataclass."""

    HOLDS_BETWEEN_ROWS = READS_THE_WORLD = True
    figure: Callable[[], Figure]
    step_s: float

    @property
    @abstractmethod
    def shapes(self) -> Mapping[str, tuple[int, ...]]:
        """Of its columns' arrays."""

    @property
    @abstractmethod
    def period(self) -> int:
        """In rows."""

    @property
    def rows_in_a_shot(self) -> int:
        return 1

    @abstractmethod
    def seen(self, eyes: "Eyes", shot: Shot, episode_id: str) -> Arrays: ...

    @abstractmethod
    def calibration(self) -> Json: ...

    def encoded(self, values: NDArray[Any]) -> bytes:
        return pictures.tiff(values)

    def is_lossy(self, values: NDArray[Any]) -> bool:
        return False

    def fields(self) -> list[pa.Field]:
        return [pa.field(name, pictures.PICTURE) for name in self.shapes]

    def reader(self, episode_id: str) -> Reader[Sighted]:
        return _ShotReader(self, episode_id)


def stance_of(figure: Figure, row: Floats) -> "Stance":
    """The row has the `POSE_COLUMNS`, the figure's joints, and the angles of its spins."""
    from scenarios.channels.sight.eyes import Stance

    joints, spins_rad = np.split(row[len(POSE_COLUMNS) :], [len(figure.joints)])
    return Stance(pose_matrices(row[None])[0], figure.poses(joints, spins_rad))


def _roof_m(figure: Figure) -> Floats:
    """The points of the chassis that are about as high as any but its aerials."""
    from scenarios.channels.sight.eyes import DETAIL_M

    points_m = figure.meshes(DETAIL_M)[0].vertices[:, :3]
    return points_m[points_m[:, 2] >= points_m[:, 2].max() - 0.1 * np.ptp(points_m[:, 2])]


@dataclasses.dataclass(frozen=True)
class CameraChannel(Sight):
    name: str
    view: View
    format: str
    truths: tuple[str, ...]
    figure: Callable[[], Figure] = dataclasses.field(compare=False, repr=False)
    step_s: float

    def __post_init__(self) -> None:
        _ = self.period

    @property
    def shapes(self) -> Mapping[str, tuple[int, ...]]:
        side = self.view.height_px, self.view.width_px
        return {self.name: (*side, 3)} | {f"{self.name}_{each}": side for each in self.truths}

    @property
    def period(self) -> int:
        return rows_between(self.view.rate_hz, self.step_s, f"cameras.views.{self.name}")

    @property
    def camera(self) -> Camera:
        view, field_rad = self.view, math.radians(self.view.field_of_view_deg)
        if view.position_m and view.look_at_m:
            return Camera.looking(np.array(view.position_m), np.array(view.look_at_m), field_rad)
        return Camera(
            np.array(view.position_m or _mounts_m(self.figure())[0]), heading(0, _CAMERA_PITCH_RAD), field_rad
        )

    def seen(self, eyes: "Eyes", shot: Shot, episode_id: str) -> Arrays:
        view, stance = self.view, stance_of(eyes.figure, shot.rows[-1])
        size, shape = (view.width_px, view.height_px), (view.height_px, view.width_px)
        picture, hits = eyes.look(self.camera, view, stance, bool(self.truths))
        if hits is None:
            return {self.name: picture}
        (_, focal_px, _), middle_px = self.camera.intrinsics(size)[1], np.subtract(shape, 1) / 2
        down, across = (
            np.square((np.arange(count) - at_px) / focal_px) for count, at_px in zip(shape, middle_px, strict=True)
        )
        depth_m = hits.distances.reshape(shape)
        is_near = np.square(depth_m) * (1 + down[:, None] + across) <= view.range_m**2
        truths: Arrays = {
            "depth": pictures.rounded(np.where(is_near, depth_m, 0), DISTANCE_STEP_M),
            "segmentation": hits.classes.reshape(shape),
        }
        return {self.name: picture} | {f"{self.name}_{each}": truths[each] for each in self.truths}

    def encoded(self, values: NDArray[Any]) -> bytes:
        if values.ndim < 3:
            return pictures.tiff(values)
        return pictures.jpeg(values) if self.is_lossy(values) else pictures.png(values, is_grainy=True)

    def is_lossy(self, values: NDArray[Any]) -> bool:
        return self.format == "jpeg" and values.ndim == 3

    def calibration(self) -> Json:
        view, camera = self.view, self.camera
        sizes = {"width_px": view.width_px, "height_px": view.height_px, "period_rows": self.period}
        lens = {"intrinsics": camera.intrinsics((view.width_px, view.height_px)).tolist(), "mount": view.mount}
        return sizes | lens | {"camera_to_mount": camera.pose().tolist()}


@dataclasses.dataclass(frozen=True)
class LidarChannel(Sight):
    lidar: Lidar
    figure: Callable[[], Figure] = dataclasses.field(compare=False, repr=False)
    step_s: float

    def __post_init__(self) -> None:
        _ = self.period

    @property
    def shapes(self) -> Mapping[str, tuple[int, ...]]:
        return dict.fromkeys(LIDAR_COLUMNS, (len(self.lidar.elevations_rad), self.lidar.columns))

    @property
    def period(self) -> int:
        return rows_between(self.lidar.rate_hz, self.step_s, "lidar")

    @property
    def rows_in_a_shot(self) -> int:
        return self.period + 1

    @property
    def mount(self) -> Floats:
        mount = np.eye(4)
        mount[:3, :3] = heading(0, math.radians(self.lidar.pitch_deg))
        mount[:3, 3] = self.lidar.position_m or _mounts_m(self.figure())[1]
        return mount

    def seen(self, eyes: "Eyes", shot: Shot, episode_id: str) -> Arrays:
        lidar, shape = self.lidar, self.shapes[LIDAR_COLUMNS[0]]
        chassis, stance = (
            sweep(shot.rows, lidar.columns, lidar.azimuth_deg / 360),
            stance_of(eyes.figure, shot.rows[-1]),
        )
        hits = eyes.scan(_beams(lidar), math.prod(shape), self.mount, chassis, lidar.range_m, stance)
        seeds = stream(lidar.seed, episode_id, _LIDAR_STREAM)
        rng = np.random.default_rng(np.random.SeedSequence(seeds.entropy, spawn_key=(*seeds.spawn_key, shot.number)))
        ranges_m = hits.distances + lidar.noise_m * rng.standard_normal(len(hits.distances), np.float32)
        returns = (hits.distances <= lidar.range_m) & (ranges_m >= DISTANCE_STEP_M)
        returns &= rng.random(len(ranges_m), np.float32) >= lidar.dropout_share
        classes = np.where(returns, hits.classes, np.int16(SKY))
        ranges_m, intensities = np.where(returns, ranges_m, 0), REFLECTANCES[classes] * hits.cosines
        columns = pictures.rounded(ranges_m, DISTANCE_STEP_M), pictures.rounded(intensities, _INTENSITY_STEP), classes
        return {name: each.reshape(shape) for name, each in zip(LIDAR_COLUMNS, columns, strict=True)}

    def calibration(self) -> Json:
        lidar = self.lidar
        beams = {
            "elevations_rad": lidar.elevations_rad.tolist(),
            "columns": lidar.columns,
            "azimuth_deg": lidar.azimuth_deg,
        }
        return beams | {"period_rows": self.period, "sensor_to_chassis": self.mount.tolist()}


@functools.cache
def _beams(lidar: Lidar) -> Any:
    from scenarios.channels.sight.rays import packets_of

    around_rad = azimuths_rad(math.radians(lidar.azimuth_deg), lidar.columns)
    return packets_of(beam_directions(lidar.elevations_rad, around_rad), 2)


@functools.cache
def _mounts_m(figure: Figure) -> tuple[tuple[float, float, float], ...]:
    """Of a camera, and of a lidar."""
    roof_m = _roof_m(figure)
    front_m, middle_m, top_m = (
        round(float(each), 2) for each in (roof_m[:, 0].max(), np.median(roof_m[:, 0]), roof_m[:, 2].max())
    )
    return (front_m + 0.1, 0.0, top_m + 0.1), (middle_m, 0.0, top_m + _ABOVE_ROOF_M)


class _ShotReader(Reader[Sighted]):
    """Each row's cell is the latest `Shot`. Poses are rounded as they are stored, so that the rows give the rays."""

    def __init__(self, channel: Sight, episode_id: str) -> None:
        figure = channel.figure()
        self._channel, self._episode_id, self._name = channel, episode_id, next(iter(channel.shapes))
        self._placing, self._spins = (*POSE_COLUMNS, *figure.joints), figure.spins
        self._spins_rad, self._row = np.zeros(len(figure.spins)), 0
        self.restart()

    def restart(self) -> None:
        self._first, self._latest = self._row, np.zeros((0, len(self._placing) + len(self._spins)))
        self._shot: Shot | None = None

    def read(self, rows: Rows, world: Sighted) -> Columns:
        channel, placing = self._channel, matrix_of(rows, self._placing).astype(np.float32)
        turned_rad = np.vstack([self._spins_rad, channel.step_s * matrix_of(rows, self._spins)]).cumsum(axis=0)
        known, earlier = np.vstack([self._latest, np.hstack([placing, turned_rad[:-1]])]), len(self._latest)
        cells = np.full(len(placing), self._shot, object)
        for row in range((self._first - self._row) % channel.period, len(cells), channel.period):
            own = known[max(earlier + row + 1 - channel.rows_in_a_shot, 0) : earlier + row + 1]
            cells[row : row + channel.period] = self._shot = Shot(self._row + row, own.copy())
        self._spins_rad, self._row, self._latest = (
            turned_rad[-1],
            self._row + len(cells),
            known[-channel.rows_in_a_shot :],
        )
        return dict.fromkeys(channel.shapes, cells)

    def complete(self, columns: Columns, world: Sighted) -> None:
        for shot in dict.fromkeys(columns[self._name]):
            if shot.files is None:
                seen = self._seen(shot, world)
                shot.files = {name: world.spool.add(self._channel.encoded(each)) for name, each in seen.items()}

    def observed(self, cell: Shot, name: str, world: Sighted) -> NDArray[Any]:
        if cell.files and world.latest.get(self._name, [None])[0] != _key(cell):
            return pictures.decoded(bytes(cell.files[name]))
        values = self._seen(cell, world)[name]
        return pictures.decoded(self._channel.encoded(values)) if self._channel.is_lossy(values) else values.copy()

    def _seen(self, shot: Shot, world: Sighted) -> Arrays:
        if world.latest.get(self._name, [None])[0] != _key(shot):
            world.latest[self._name] = _key(shot), self._channel.seen(world.eyes, shot, self._episode_id)
        return world.latest[self._name][1]


def _key(shot: Shot) -> bytes:
    return shot.rows.tobytes() + shot.number.to_bytes(8)
