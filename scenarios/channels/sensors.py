"""The `sensors` keys of each kind of scene."""

from collections.abc import Iterator, Mapping

from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Seed
from scenarios.channels.channel import Channel
from scenarios.channels.encoders import EncoderChannel, Encoders
from scenarios.channels.gnss import Gnss, GnssChannel
from scenarios.channels.imu import Imu, ImuChannel

_JOINTS = {f"joint_{joint}": f"q_{joint}" for joint in range(4)}


@dataclass(frozen=True, config=CHECKED)
class JointSensors:
    encoders: Encoders

    def channel(self, step_s: float) -> Channel[object]:
        return EncoderChannel(self.encoders, _JOINTS, step_s, on_wheels=False)


@dataclass(frozen=True, config=CHECKED)
class VehicleSensors:
    """The noise follows from the episode's id and `seed`."""

    imu: Imu | None = None
    gnss: Gnss | None = None
    encoders: Encoders | None = None
    seed: Seed = 0

    def channels(self, spins: Mapping[str, str], step_s: float) -> Iterator[Channel[object]]:
        """`spins` has the column of each encoder's wheel speed."""
        if self.imu:
            yield ImuChannel(self.imu, step_s, self.seed)
        if self.gnss:
            yield GnssChannel(self.gnss, step_s, self.seed)
        if self.encoders:
            yield EncoderChannel(self.encoders, spins, step_s, on_wheels=True)
