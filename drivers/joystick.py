"""The tabletop robot's three-axis joystick."""

import math
from dataclasses import asdict
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Count, Number, Seed
from collect_base.types import Floats, Json
from drivers.base import Driver, Recipe, integer_seed, python_random, shard_suffix
from drivers.policy import RobotScenario

FRAME_S = 0.04
SETTLING_FRAMES = 125
# An episode's pictures are held in memory: about 0.1 MB a frame.
MOST_FRAMES = 15_000
Frames = Annotated[int, Field(strict=True, ge=1, le=MOST_FRAMES)]
Expert = Literal["push_to_goal", "pick_and_place"]


@dataclass(frozen=True, config=CHECKED)
class Stick:
    """`iid` noise forgets the state at every frame. With `seek`, a script visits the objects, and that is its pace."""

    noise: Literal["ou", "iid"] = "ou"
    theta_per_s: Annotated[Number, Field(gt=0, le=1 / FRAME_S)] = 5.0
    sigma: Annotated[Number, Field(ge=0, le=5)] = 0.5
    minimum_norm: Annotated[Number, Field(ge=0, le=2)] = 0.8
    deadzone: Annotated[Number, Field(ge=0, le=1)] = 0.1
    seek: Annotated[Number, Field(ge=0, le=2)] = 0.0

    def next_state(self, state: Floats, noise: Floats) -> Floats:
        """An Euler-Maruyama step, stretched to the minimum norm."""
        pull = self.theta_per_s * FRAME_S
        kept = (1 - pull) * state if self.noise == "ou" else 0.0
        state = kept + self.sigma * math.sqrt(FRAME_S) * noise
        if not (length := math.hypot(*state)):
            return self.minimum_norm * noise / math.hypot(*noise)
        return state * max(self.minimum_norm / length, 1.0)

    def action(self, state: Floats) -> Floats:
        return np.where(np.abs(state) < self.deadzone, 0.0, state)


class ObjectState(BaseModel):
    """As in the `objects` column."""

    model_config = CHECKED
    position_m: tuple[Number, Number, Number]
    quaternion: tuple[Number, Number, Number, Number] = (1.0, 0.0, 0.0, 0.0)
    velocity_mps: tuple[Number, Number, Number] = (0.0, 0.0, 0.0)
    angular_velocity_radps: tuple[Number, Number, Number] = (0.0, 0.0, 0.0)

    @model_validator(mode="after")
    def _turns(self) -> Self:
        if abs(math.hypot(*self.quaternion) - 1) > 0.01:
            raise ValueError("quaternion should have a length of 1, with its scalar first")
        return self


class TabletopScenario(BaseModel):
    """`seed` decides the objects, the goal and the noise. `actions` or an `expert` replace the joystick."""

    model_config = CHECKED
    name: str
    family: str = ""
    seed: Seed
    frames: Frames
    settling_frames: Annotated[int, Field(strict=True, ge=0, le=1000)] = SETTLING_FRAMES
    joystick: Stick = Stick()
    actions: list[tuple[Annotated[Number, Field(ge=-3, le=3)], ...]] | None = None
    expert: Expert | None = None
    start: list[ObjectState] | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        sizes = [len(action) for action in self.actions or ()]
        if self.actions is not None and sizes not in ([3] * self.frames, [5] * self.frames):
            raise ValueError(
                f"actions should hold three numbers, or a gripper's five, for each of the {self.frames} frames"
            )
        if self.actions and self.expert:
            raise ValueError("actions and expert do not go together; leave one out")
        self.family = self.family or self.name
        return self


class TabletopPolicyScenario(RobotScenario):
    start: list[ObjectState] | None = None


@dataclass(frozen=True, config=CHECKED)
class Joystick(Driver, Stick):
    frames_range: tuple[Frames, Frames] = (300, 600)
    settling_frames: Annotated[int, Field(strict=True, ge=0, le=1000)] = SETTLING_FRAMES

    def __post_init__(self) -> None:
        if self.frames_range[0] > self.frames_range[1]:
            raise ValueError("frames_range should be [low, high] with low <= high")

    def scenario(self, name: str, seeds: np.random.SeedSequence) -> Json:
        stick = asdict(self)
        return {
            "name": name,
            "family": "seek" if self.seek else self.noise,
            "seed": integer_seed(seeds),
            "frames": python_random(seeds).randint(*stick.pop("frames_range")),
            "settling_frames": stick.pop("settling_frames"),
            "joystick": stick,
        }


@dataclass(frozen=True, config=CHECKED)
class Demonstrations(Driver):
    """An episode ends when the expert has succeeded, or else after `frames`."""

    expert: Expert
    frames: Frames = 750
    settling_frames: Annotated[int, Field(strict=True, ge=0, le=1000)] = 25

    def scenario(self, name: str, seeds: np.random.SeedSequence) -> Json:
        return {"name": name, "family": self.expert, "seed": integer_seed(seeds), **asdict(self)}


@dataclass(frozen=True, config=CHECKED)
class TabletopRecipe(Recipe):
    """The published sizes: 60 s episodes in three training shards, and a last small one for evaluation."""

    name: str
    shards: Count = 4
    episodes_per_shard: Count = 60
    eval_episodes: Count = 3
    frames: Frames = 1375

    def shard_sizes(self) -> list[int]:
        return [*[self.episodes_per_shard] * (self.shards - 1), self.eval_episodes]

    def split(self, shard: int) -> str:
        return "val" if shard == self.shards - 1 else "train"

    def scenarios(self, shard: int, seed: int | None) -> list[Json]:
        joystick, name = Joystick(frames_range=(self.frames, self.frames)), self.dataset_name(shard, seed)
        # The published set had no seeds, so a name is all there is to start from.
        return [
            joystick.scenario(f"{name}_{number:04d}", np.random.SeedSequence(list(name.encode()), spawn_key=(number,)))
            for number in range(self.shard_sizes()[shard])
        ]

    def dataset_name(self, shard: int, seed: int | None) -> str:
        return self.name + shard_suffix(shard, seed)

    def generator(self, shard: int, seed: int | None) -> Json:
        return {"seed": seed, "frames": self.frames, "joystick": asdict(Stick())}
