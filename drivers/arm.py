"""An arm scenario, the joint commands that it gives, and the published way to draw one."""

import math
import random
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BaseModel, Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Count, Number
from collect_base.types import Floats, Json
from drivers.arm_geometry import JOINT_LIMITS_RAD, JOINTS, LARGEST_STEPS_RAD
from drivers.base import Driver, Recipe, integer_seed, python_random, shard_suffix
from drivers.policy import RobotScenario

# The arm has no gravity compensation, and dips by up to a quarter of a metre as it settles.
START_CLEARANCE_M = 0.3
START_INSIDE_LIMITS_RAD = 0.06
_PUBLISHED_SEED = 2026062900
# Row 0 of every published episode. The arm still swings from the landing of the vehicle that carries it, and
# that is then fixed in mid-bounce. Its speed is not recorded, so the jolt is the one that leads to one episode's row 1.
_PUBLISHED_FIRST_ROW = {
    "q": [0.00042, -0.0683, 0.036, 0.00979],
    "qd": [-0.01124, 0.14872, -0.06287, -0.02132],
    "jolt_radps": [-0.0053, 0.3289, 0.8639, -0.9521],
}


def _within_limits(angles_rad: list[float]) -> list[float]:
    if (np.abs(angles_rad) > JOINT_LIMITS_RAD).any():
        raise ValueError("should be within the joint limits of pi, pi/2, pi/2 and pi/2")
    return angles_rad


Pose = Annotated[list[Number], Field(min_length=JOINTS, max_length=JOINTS), AfterValidator(_within_limits)]
Rates = Annotated[list[Annotated[Number, Field(ge=-5, le=5)]], Field(min_length=JOINTS, max_length=JOINTS)]
Steps = Annotated[Count, Field(le=180_000)]


class FirstRow(BaseModel):
    """The joints' angles and rates in row 0, in place of those that settling leaves. `start_q` is then the command."""

    model_config = CHECKED
    q: Pose
    qd: Rates
    # What is added to the rates just after, when the base stops dead
    jolt_radps: Rates = [0.0] * JOINTS


class ArmScenario(BaseModel):
    """The command heads for each target in turn, for `target_steps` control steps, and stays with the last."""

    model_config = CHECKED
    name: str
    start_q: Pose = [0.0] * JOINTS
    first_row: FirstRow | None = None
    targets: list[Pose] = Field(min_length=1)
    target_steps: Steps = 50
    max_steps: Steps = 500

    def commands_rad(self, start_rad: Floats | None = None) -> Floats:
        """The start pose or `start_rad`, and then the command of each control step."""
        commands_rad = np.empty((self.max_steps + 1, JOINTS))
        commands_rad[0] = self.start_q if start_rad is None else start_rad
        for first in range(0, self.max_steps, self.target_steps):
            target_rad = self.targets[min(first // self.target_steps, len(self.targets) - 1)]
            steps = np.arange(1, min(self.target_steps, self.max_steps - first) + 1)
            reach_rad = steps[:, None] * LARGEST_STEPS_RAD
            commands_rad[first + steps] = commands_rad[first] + (target_rad - commands_rad[first]).clip(
                -reach_rad, reach_rad
            )
        return commands_rad


class ArmPolicyScenario(RobotScenario):
    start_q: Pose = [0.0] * JOINTS
    first_row: FirstRow | None = None


@dataclass(frozen=True, config=CHECKED)
class ArmDriver(Driver):
    target_steps: Steps = 50
    max_steps: Steps = 500

    @property
    def target_count(self) -> int:
        return math.ceil(self.max_steps / self.target_steps)

    def scenario_from(self, name: str, start_q: list[float], targets: list[list[float]]) -> Json:
        timing = {"target_steps": self.target_steps, "max_steps": self.max_steps}
        return {"name": name, "start_q": start_q, "targets": targets, **timing}


@dataclass(frozen=True, config=CHECKED)
class UniformTargets(ArmDriver):
    """The published sampler: from home, towards targets drawn evenly within the joint limits."""

    def scenario(self, name: str, seeds: np.random.SeedSequence) -> Json:
        return self.draw(name, python_random(seeds))

    def draw(self, name: str, rng: random.Random) -> Json:
        limits_rad = JOINT_LIMITS_RAD.tolist()
        # The published generator draws one target that it never uses.
        _, *targets = ([rng.uniform(-limit, limit) for limit in limits_rad] for _ in range(self.target_count + 1))
        return self.scenario_from(name, [0.0] * JOINTS, targets)


@dataclass(frozen=True, config=CHECKED)
class ArmRecipe(Recipe):
    """The published plan: a generator of its own for each episode."""

    shards = 15
    episodes_per_shard = 1000

    def scenarios(self, shard: int, seed: int | None) -> list[Json]:
        driver = UniformTargets()
        return [
            driver.draw(f"arm{shard_suffix(shard, seed)}_ep_{number:04d}", random.Random(_seed(shard, number, seed)))
            | {"first_row": _PUBLISHED_FIRST_ROW}
            for number in range(self.episodes_per_shard)
        ]

    def dataset_name(self, shard: int, seed: int | None) -> str:
        return "arm_dynamics_v3_home_reset_fulltraj" + shard_suffix(shard, seed)

    def generator(self, shard: int, seed: int | None) -> Json:
        return {"seed": _seed(shard, 0, seed)}


def _seed(shard: int, number: int, seed: int | None) -> int:
    if seed is None:
        return _PUBLISHED_SEED + 1009 * shard + number
    return integer_seed(np.random.SeedSequence(seed, spawn_key=(_PUBLISHED_SEED, shard, number)))
