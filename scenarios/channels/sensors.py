"""Sensor models. They add columns, and leave the true ones as they are."""

import hashlib
import math
from collections.abc import Mapping
from itertools import accumulate
from typing import Annotated

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, NonNegative, Number, Positive
from collect_base.rotations import rotated
from collect_base.types import Columns, Floats, Structured
from collect_base.units import GRAVITY_MPS2
from scenarios.vehicles.columns import components

Mount = tuple[Number, Number, Number]


@dataclass(frozen=True, config=CHECKED)
class Imu:
    """Noise is a density. A bias starts with the given spread, and walks by so much in a root second."""

    mount_m: Mount = (0.0, 0.0, 0.0)
    accel_noise_mps2_rthz: NonNegative = 0.0
    accel_bias_mps2: NonNegative = 0.0
    accel_walk_mps2_rts: NonNegative = 0.0
    accel_range_mps2: Positive = 1000.0
    gyro_noise_radps_rthz: NonNegative = 0.0
    gyro_bias_radps: NonNegative = 0.0
    gyro_walk_radps_rts: NonNegative = 0.0
    gyro_range_radps: Positive = 1000.0

    def read(self, samples: Structured, step_s: float, seeds: np.random.SeedSequence) -> Columns:
        rotation, spin_radps = samples["rotation"], samples["angular_velocity_radps"]
        # The mean since the last row, as a real unit integrates between outputs. A snapshot would catch a gear
        # change's jolt now and then, and count it ten times over.
        velocity_mps = samples["velocity_mps"] + np.cross(spin_radps, rotated(rotation, np.array(self.mount_m)))
        mean_mps2 = np.concatenate([samples["acceleration_mps2"][:1], np.diff(velocity_mps, axis=0) / step_s])
        force_mps2 = rotated(rotation, mean_mps2 + np.array([0, 0, GRAVITY_MPS2]), inverse=True)

        def measured(true: Floats, noise: float, bias: float, walk: float, limit: float) -> Floats:
            white, kicks = (np.random.default_rng(each).standard_normal(true.shape) for each in seeds.spawn(2))
            kicks[:1], kicks[1:] = bias * kicks[:1], walk * math.sqrt(step_s) * kicks[1:]
            return (true + noise / math.sqrt(step_s) * white + kicks.cumsum(axis=0)).clip(-limit, limit)

        accel = self.accel_noise_mps2_rthz, self.accel_bias_mps2, self.accel_walk_mps2_rts, self.accel_range_mps2
        gyro = self.gyro_noise_radps_rthz, self.gyro_bias_radps, self.gyro_walk_radps_rts, self.gyro_range_radps
        return {
            **components("imu_accel_{}_mps2", measured(force_mps2, *accel)),
            **components("imu_gyro_{}_radps", measured(rotated(rotation, spin_radps, inverse=True), *gyro)),
        }


@dataclass(frozen=True, config=CHECKED)
class Gnss:
    """The position's error is a Gauss-Markov process. Outages take `dropout_share` of the time, `dropout_s` at a go."""

    mount_m: Mount = (0.0, 0.0, 0.0)
    rate_hz: Positive = 10.0
    horizontal_std_m: NonNegative = 0.0
    vertical_std_m: NonNegative = 0.0
    correlation_s: Positive = 60.0
    velocity_std_mps: NonNegative = 0.0
    dropout_share: Annotated[Number, Field(ge=0, le=0.5)] = 0.0
    dropout_s: Positive = 2.0

    def rows_per_fix(self, step_s: float) -> int:
        rows = round(1 / self.rate_hz / step_s)
        if not math.isclose(rows * step_s * self.rate_hz, 1):
            raise ValueError(f"sensors.gnss.rate_hz={self.rate_hz} should divide the rows' rate of {1 / step_s:g} Hz")
        return rows

    def read(self, samples: Structured, step_s: float, seeds: np.random.SeedSequence) -> Columns:
        """Rows hold the last fix. The first row always has one."""
        due = np.arange(0, len(samples), self.rows_per_fix(step_s))
        for_position, for_velocity, for_outages = map(np.random.default_rng, seeds.spawn(3))
        decay = math.exp(-1 / self.rate_hz / self.correlation_s)
        errors = accumulate(
            for_position.standard_normal((len(due), 3)),
            lambda last, kick: decay * last + math.sqrt(1 - decay**2) * kick,
        )
        error_m = np.reshape(list(errors), (-1, 3)) * (
            self.horizontal_std_m,
            self.horizontal_std_m,
            self.vertical_std_m,
        )
        arm_m = rotated(samples["rotation"][due], np.array(self.mount_m))
        position_m = samples["position_m"][due] + arm_m + error_m
        velocity_mps = samples["velocity_mps"][due] + np.cross(samples["angular_velocity_radps"][due], arm_m)
        velocity_mps += self.velocity_std_mps * for_velocity.standard_normal((len(due), 3))

        ending = min(1 / self.rate_hz / self.dropout_s, 1.0)
        starting = ending * self.dropout_share / (1 - self.dropout_share)
        chances = for_outages.random(len(due)).tolist()[1:]
        received = np.flatnonzero(
            list(accumulate(chances, lambda on, chance: chance >= starting if on else chance < ending, initial=True))
        )[: len(due)]
        rows = np.arange(len(samples))
        last = received[np.searchsorted(due[received], rows, side="right") - 1]
        return {
            **components("gnss_{}_m", position_m[last]),
            **components("gnss_vel_{}_mps", velocity_mps[last]),
            "gnss_age_s": step_s * (rows - due[last]).astype(float),
        }


@dataclass(frozen=True, config=CHECKED)
class Encoders:
    counts_per_turn: Annotated[int, Field(strict=True, ge=1, le=2**20)] = 4096

    def read(self, angles_rad: Mapping[str, Floats], step_s: float) -> Columns:
        """The rate is what the counts gained since the last row, and 0 in the first."""
        count_rad, columns = math.tau / self.counts_per_turn, {}
        for name, true_rad in angles_rad.items():
            counted_rad = np.rint(np.asarray(true_rad) / count_rad) * count_rad
            columns[f"encoder_{name}_rad"] = counted_rad
            columns[f"encoder_{name}_radps"] = np.diff(counted_rad, prepend=counted_rad[:1]) / step_s
        return columns


@dataclass(frozen=True, config=CHECKED)
class JointSensors:
    encoders: Encoders

    def read(self, angles_rad: Floats, step_s: float) -> Columns:
        return self.encoders.read({f"joint_{joint}": each for joint, each in enumerate(angles_rad.T)}, step_s)


@dataclass(frozen=True, config=CHECKED)
class VehicleSensors:
    """The noise follows from the episode's id and `seed`, in a stream for each sensor."""

    imu: Imu | None = None
    gnss: Gnss | None = None
    encoders: Encoders | None = None
    seed: Annotated[int, Field(strict=True, ge=0)] = 0

    def read(self, episode_id: str, samples: Structured, spins_radps: Mapping[str, Floats], step_s: float) -> Columns:
        imu, gnss = np.random.SeedSequence(self.seed, spawn_key=hashlib.sha256(episode_id.encode()).digest()).spawn(2)
        # The trapezoidal rule, from 0 in the first row
        angles_rad = {name: step_s * (spin.cumsum() - (spin + spin[:1]) / 2) for name, spin in spins_radps.items()}
        return {
            **(self.imu.read(samples, step_s, imu) if self.imu else {}),
            **(self.gnss.read(samples, step_s, gnss) if self.gnss else {}),
            **(self.encoders.read(angles_rad, step_s) if self.encoders else {}),
        }
