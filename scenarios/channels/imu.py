"""An inertial measurement unit on a vehicle's chassis."""

import dataclasses
import math

import numpy as np
import pyarrow as pa
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, NonNegative, Point, Positive
from collect_base.quaternions import rotated
from collect_base.types import Columns
from collect_base.units import GRAVITY_MPS2
from scenarios.channels.channel import Channel, Reader, Rows, axis_names, components, fields, running_sum
from scenarios.channels.noise import Noise, stream
from scenarios.health.audit import stacked


@dataclass(frozen=True, config=CHECKED)
class Imu:
    """Noise is a density. A bias starts with the given spread, and walks by so much in a root second."""

    mount_m: Point = (0.0, 0.0, 0.0)
    accel_noise_mps2_rthz: NonNegative = 0.0
    accel_bias_mps2: NonNegative = 0.0
    accel_walk_mps2_rts: NonNegative = 0.0
    accel_range_mps2: Positive = 1000.0
    gyro_noise_radps_rthz: NonNegative = 0.0
    gyro_bias_radps: NonNegative = 0.0
    gyro_walk_radps_rts: NonNegative = 0.0
    gyro_range_radps: Positive = 1000.0


@dataclasses.dataclass(frozen=True)
class ImuChannel(Channel[object]):
    imu: Imu
    step_s: float
    seed: int
    HOLDS_BETWEEN_ROWS = True

    def fields(self) -> list[pa.Field]:
        return fields(axis_names("imu_accel_{}_mps2", "imu_gyro_{}_radps"))

    def reader(self, episode_id: str) -> Reader[object]:
        return _ImuReader(self.imu, self.step_s, stream(self.seed, episode_id, sensor=0))


class _ImuReader(Reader[object]):
    def __init__(self, imu: Imu, step_s: float, seeds: np.random.SeedSequence) -> None:
        self._mount_m, self._step_s, self._row = np.array(imu.mount_m), step_s, 0
        # Each has the accelerometer's three axes, and then the gyroscope's.
        self._white, self._bias, self._walk, self._range = np.repeat(
            [
                (imu.accel_noise_mps2_rthz, imu.gyro_noise_radps_rthz),
                (imu.accel_bias_mps2, imu.gyro_bias_radps),
                (imu.accel_walk_mps2_rts, imu.gyro_walk_radps_rts),
                (imu.accel_range_mps2, imu.gyro_range_radps),
            ],
            3,
            axis=1,
        )
        self._noises = list(map(Noise, seeds.spawn(4)))
        self._drift, self._last_mps = np.zeros(6), np.zeros((1, 3))

    def read(self, rows: Rows, world: object) -> Columns:
        rotation, spin_radps = stacked(rows, "quat_e{}", range(4)), stacked(rows, "ang_vel_world_{}_radps")
        # The mean since the last row, as a real unit integrates between outputs. A snapshot would catch a gear
        # change's jolt now and then, and count it ten times over.
        velocity_mps = stacked(rows, "vel_world_{}_mps") + np.cross(spin_radps, rotated(rotation, self._mount_m))
        mean_mps2 = np.diff(velocity_mps, axis=0, prepend=self._last_mps) / self._step_s
        draws = [noise.rows(self._row, len(rotation)) for noise in self._noises]
        white, kicks = np.hstack(draws[::2]), np.hstack(draws[1::2])
        steps = self._walk * math.sqrt(self._step_s) * kicks
        if not self._row:
            mean_mps2[0], steps[0] = stacked(rows, "acc_world_{}_mps2")[0], self._bias * kicks[0]
        force_mps2, drift = mean_mps2 + np.array([0, 0, GRAVITY_MPS2]), running_sum(self._drift, steps)
        true = np.hstack([rotated(rotation, each, inverse=True) for each in (force_mps2, spin_radps)])
        measured = (true + self._white / math.sqrt(self._step_s) * white + drift).clip(-self._range, self._range)
        self._row, self._drift, self._last_mps = self._row + len(rotation), drift[-1], velocity_mps[-1:]
        return components("imu_accel_{}_mps2", measured[:, :3]) | components("imu_gyro_{}_radps", measured[:, 3:])
