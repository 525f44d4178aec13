"""An inertial measurement unit on a vehicle's chassis."""

import dataclasses

import numpy as np
import pyarrow as pa
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, NonNegative, Point, Positive
from collect_base.types import Columns
from scenarios.channels.channel import Channel, Reader, Rows, axis_names, fields, matrix_of
from scenarios.channels.noise import Noise, stream

_COLUMNS = axis_names("imu_accel_{}_mps2", "imu_gyro_{}_radps")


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
        return fields(_COLUMNS)

    def reader(self, episode_id: str) -> Reader[object]:
        return _ImuReader(self.imu, self.step_s, stream(self.seed, episode_id, sensor=0))


class _ImuReader(Reader[object]):
    def __init__(self, imu: Imu, step_s: float, seeds: np.random.SeedSequence) -> None:
        errors = [
            (imu.accel_noise_mps2_rthz, imu.gyro_noise_radps_rthz),
            (imu.accel_bias_mps2, imu.gyro_bias_radps),
            (imu.accel_walk_mps2_rts, imu.gyro_walk_radps_rts),
            (imu.accel_range_mps2, imu.gyro_range_radps),
        ]
        self._noise = Noise(seeds.spawn(4))
        self._settings = np.array(errors, float), imu.mount_m, float(step_s)
        self._row, self._memory = 0, np.zeros(9)

    def read(self, rows: Rows, world: object) -> Columns:
        from scenarios.channels.sampling import MOTION, sample_imu  # it loads numba

        motions, first, self._memory = matrix_of(rows, MOTION), self._row, self._memory.copy()
        self._row += len(motions)
        measured = sample_imu(motions, first, self._noise.up_to(self._row)[first:], *self._settings, self._memory)
        return dict(zip(_COLUMNS, measured, strict=True))
