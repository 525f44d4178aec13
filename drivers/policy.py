"""Closed-loop drivers: an observation goes in, and a command comes out."""

import dataclasses
import re
from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, Field, InstanceOf, field_serializer, model_validator
from pydantic.dataclasses import dataclass
from pydantic_core import to_jsonable_python

from collect_base.fields import CHECKED, NonNegative, Number, Seed
from collect_base.names import class_named, name_of
from collect_base.types import Json
from drivers.base import Driver, Duration, integer_seed
from drivers.start import Start


class Observation(NamedTuple):
    """The values that the columns of these names have at this time."""

    time_s: float
    pos_x_m: float
    pos_y_m: float
    pos_z_m: float
    roll_rad: float
    pitch_rad: float
    yaw_rad: float
    vel_body_x_mps: float
    vel_body_y_mps: float
    yaw_rate_radps: float


class Command(NamedTuple):
    """Steering is clamped to -1..1, positive to the left, and the pedals to 0..1."""

    steering: float = 0.0
    throttle: float = 0.0
    braking: float = 0.0

    def in_reverse(self) -> tuple[float, float, float, float]:
        """For a scene with `reverse`."""
        return *self, 1.0


@dataclasses.dataclass(frozen=True)
class Outcome:
    """In place of a command: the episode ends here, with `name` as its end reason."""

    name: str

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and re.fullmatch(r"[a-z][a-z0-9_]{0,39}", self.name)):
            raise ValueError(f"the outcome {self.name!r} should be a short name in lower case, such as goal")


class Handling(NamedTuple):
    """What a driver should know of a vehicle. `lock_rad` is how far full steering turns the wheels to the left."""

    wheelbase_m: float
    lock_rad: float
    top_speed_mps: float


class Seen(dict[str, Any]):
    """The columns that a policy observes, as `seen["speed_mps"]` or as `seen.speed_mps`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"{name} is not observed; add it to the policy's observe")
        return self[name]


# From an `Observation` or a `Seen` to a `Command`, to the numbers of a robot's action, or to an `Outcome`
type Controller = Callable[[Any], Any]


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class Policy(Driver):
    """A subclass is a dataclass with a `controller`. Its fields are config keys, and are saved with each episode.

    It may name columns in an attribute `observe`. Without that, it gets an `Observation` of a vehicle, and the
    default observation of a robot's environment.
    """

    duration_s: Duration = 50.0
    warmup_s: NonNegative = 0.0
    control_step_s: Annotated[Number, Field(ge=1e-3, le=10)] = 0.05

    @abstractmethod
    def controller(self, rng: np.random.Generator, limits_m: tuple[float, float]) -> Controller:
        """Called once for each episode, whose randomness must all come from `rng`.

        The result is called every `control_step_s` from `warmup_s` on, and its command holds until the next call.
        The episode ends if |x| or |y| exceeds `limits_m`, which are infinite on flat ground.
        """

    def controller_from(self, start: Start, rng: np.random.Generator, limits_m: tuple[float, float]) -> Controller:
        """For a policy that must know where a vehicle is when it takes the wheel."""
        return self.controller(rng, limits_m)

    def suited_to(self, handling: Handling) -> Self:
        """The policy to use in its place. `collectors.wheeled` asks before each episode."""
        return self

    def scenario(self, name: str, seeds: np.random.SeedSequence) -> Json:
        settings = {  # a field that JSON cannot hold comes from an object, which is then used as it is
            field.name: to_jsonable_python(getattr(self, field.name), fallback=repr)
            for field in dataclasses.fields(self)
        }
        timing = {key: settings.pop(key) for key in ("duration_s", "warmup_s")}
        policy = {"_target_": name_of(type(self)), **settings}
        family = type(self).__name__.lower()
        return {"name": name, "family": family, **timing, "driver": {"policy": policy, "seed": integer_seed(seeds)}}


class PolicyDriver(BaseModel):
    """A scenario's `driver`: a policy's settings or the policy itself, and the seed of its generator."""

    model_config = CHECKED
    policy: Json | InstanceOf[Policy] | None = None
    seed: Seed | None = None

    @field_serializer("policy")
    def _as_json(self, policy: Json | Policy | None) -> Json | None:
        return {"_target_": name_of(type(policy))} if isinstance(policy, Policy) else policy

    def built(self, duration_s: float, warmup_s: float) -> Policy | None:
        return _build_policy(self.policy, duration_s, warmup_s) if isinstance(self.policy, dict) else self.policy


class RobotScenario(BaseModel):
    """What `Policy.scenario` gives, as the arm and the tabletop take it."""

    model_config = CHECKED
    name: str
    family: str = ""
    duration_s: Duration
    warmup_s: NonNegative = 0.0
    driver: PolicyDriver

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.driver.policy is None:
            raise ValueError("driver.policy is required; add it")
        if self.warmup_s >= self.duration_s:
            raise ValueError(f"warmup_s {self.warmup_s} should be less than duration_s {self.duration_s}")
        self.family = self.family or self.name
        return self

    def policy(self) -> Policy:
        policy = self.driver.built(self.duration_s, self.warmup_s)
        assert policy
        return policy


def _build_policy(settings: Json, duration_s: float, warmup_s: float) -> Policy:
    target, keys = settings.get("_target_"), {key: value for key, value in settings.items() if key != "_target_"}
    kind = class_named(target)
    if not (isinstance(kind, type) and issubclass(kind, Policy)):
        raise ValueError(f"the policy {target} should be derived from drivers.Policy")
    try:
        return kind(**keys, duration_s=duration_s, warmup_s=warmup_s)
    except TypeError as error:
        raise ValueError(f"the policy {target} does not take these keys: {error}") from None
