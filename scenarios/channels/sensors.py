"""The sensors that a scene can carry. They add columns, and leave the true ones as they are."""

import hashlib
from collections.abc import Mapping

import numpy as np
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Seed
from scenarios.channels.encoders import Encoders, JointEncoders, WheelEncoders
from scenarios.channels.gnss import Gnss, GnssReader
from scenarios.channels.imu import Imu, ImuReader
from scenarios.channels.readers import Readers

_JOINTS = {f"joint_{joint}": f"q_{joint}" for joint in range(4)}


@dataclass(frozen=True, config=CHECKED)
class JointSensors:
    encoders: Encoders

    def readers(self, step_s: float) -> Readers:
        return Readers([JointEncoders(self.encoders, _JOINTS, step_s)])

    def names(self) -> list[str]:
        return _encoder_names(_JOINTS)


@dataclass(frozen=True, config=CHECKED)
class VehicleSensors:
    """The noise follows from the episode's id and `seed`, in a stream for each sensor."""

    imu: Imu | None = None
    gnss: Gnss | None = None
    encoders: Encoders | None = None
    seed: Seed = 0

    def readers(self, episode_id: str, spins: Mapping[str, str], step_s: float) -> Readers:
        """`spins` has the column of each encoder's wheel speed."""
        imu, gnss = np.random.SeedSequence(self.seed, spawn_key=hashlib.sha256(episode_id.encode()).digest()).spawn(2)
        return Readers(
            [
                *([ImuReader(self.imu, step_s, imu)] if self.imu else []),
                *([GnssReader(self.gnss, step_s, gnss)] if self.gnss else []),
                *([WheelEncoders(self.encoders, spins, step_s)] if self.encoders else []),
            ]
        )

    def names(self, spins: Mapping[str, str]) -> list[str]:
        patterns = [
            *(["imu_accel_{}_mps2", "imu_gyro_{}_radps"] if self.imu else []),
            *(["gnss_{}_m", "gnss_vel_{}_mps"] if self.gnss else []),
        ]
        names = [pattern.format(axis) for pattern in patterns for axis in "xyz"] + ["gnss_age_s"] * bool(self.gnss)
        return names + (_encoder_names(spins) if self.encoders else [])


def _encoder_names(sources: Mapping[str, str]) -> list[str]:
    return [f"encoder_{name}_{unit}" for name in sources for unit in ("rad", "radps")]
