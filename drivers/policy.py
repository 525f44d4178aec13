"""Closed-loop drivers: an observation goes in, and a command comes out."""

import dataclasses
import pkgutil
from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass
from pydantic_core import to_jsonable_python

from collect_base.fields import CHECKED, NonNegative, Number
from collect_base.names import name_of, stable_name
from collect_base.types import Json
from drivers.base import Driver, Duration, integer_seed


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


type Controller = Callable[[Observation], Command]


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class Policy(Driver):
    """A subclass is a dataclass with a `controller`. Its fields are config keys, and are saved with each episode."""

    duration_s: Duration = 50.0
    warmup_s: NonNegative = 0.0
    control_step_s: Annotated[Number, Field(ge=1e-3, le=10)] = 0.05

    @abstractmethod
    def controller(self, rng: np.random.Generator, limits_m: tuple[float, float]) -> Controller:
        """Called once for each episode, whose randomness must all come from `rng`.

        The result is called every `control_step_s` from `warmup_s` on, and its command holds until the next call.
        The episode ends if |x| or |y| exceeds `limits_m`, which are infinite on flat ground.
        """

    def scenario(self, name: str, seeds: np.random.SeedSequence) -> Json:
        settings = {field.name: to_jsonable_python(getattr(self, field.name)) for field in dataclasses.fields(self)}
        timing = {key: settings.pop(key) for key in ("duration_s", "warmup_s")}
        policy = {"_target_": name_of(type(self)), **settings}
        family = type(self).__name__.lower()
        return {"name": name, "family": family, **timing, "driver": {"policy": policy, "seed": integer_seed(seeds)}}


def build_policy(settings: Json, duration_s: float, warmup_s: float) -> Policy:
    """It imports the class. For a scenario that may be a download, check the name first."""
    target, keys = settings.get("_target_"), {key: value for key, value in settings.items() if key != "_target_"}
    try:
        kind = pkgutil.resolve_name(stable_name(target))
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"cannot import the policy {target} ({error}); put its module on PYTHONPATH") from None
    if not (isinstance(kind, type) and issubclass(kind, Policy)):
        raise ValueError(f"the policy {target} should be derived from drivers.Policy")
    try:
        return kind(**keys, duration_s=duration_s, warmup_s=warmup_s)
    except TypeError as error:
        raise ValueError(f"the policy {target} does not take these keys: {error}") from None
