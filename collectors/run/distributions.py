"""The distributions that a config value can be. Each turns a share between 0 and 1 into a value."""

import math
from statistics import NormalDist
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from collect_base.fields import CHECKED, Number, Positive, ordered
from collectors.run.components import blaming


class _Normal(BaseModel):
    model_config = CHECKED
    mean: Number
    std: Positive
    low: Number
    high: Number

    @model_validator(mode="after")
    def _bounds_hold_the_mean(self) -> Self:
        if not self.low <= self.mean <= self.high:
            raise ValueError("should have low <= mean <= high")
        return self


class Distribution(BaseModel):
    model_config = CHECKED
    uniform: Annotated[tuple[Number, Number], AfterValidator(ordered)] | None = None
    log_uniform: Annotated[tuple[Positive, Positive], AfterValidator(ordered)] | None = None
    normal: _Normal | None = None
    choice: Annotated[list[bool | int | float | str], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("should have exactly one of uniform, log_uniform, normal and choice")
        return self

    def at(self, share: float) -> Any:
        """The quantile. A normal distribution is cut off at its bounds, and does not pile up there."""
        if self.choice:
            return self.choice[min(int(share * len(self.choice)), len(self.choice) - 1)]
        low, high = self.extremes()
        if self.normal:
            curve = NormalDist(self.normal.mean, self.normal.std)
            below = curve.cdf(low) + share * (curve.cdf(high) - curve.cdf(low))
            value = curve.inv_cdf(min(max(below, 1e-300), 1 - 1e-16))
        else:
            value = low * math.pow(high / low, share) if self.log_uniform else low + share * (high - low)
        return min(max(value, low), high)

    def moved(self, start: float, end: float, limits: tuple[float, float]) -> Self:
        """Stretched from 0 so that `start` comes to `end`. A `start` of 0 is shifted there. It stays in `limits`."""
        if start == end:
            return self
        factor, shift = (end / start, 0.0) if start else (1.0, end - start)

        def to(value: float) -> float:
            return min(max(float(f"{factor * value + shift:.12g}"), limits[0]), limits[1])

        if normal := self.normal:
            bounds = {name: to(getattr(normal, name)) for name in ("mean", "low", "high")}
            return self.model_validate({"normal": bounds | {"std": factor * normal.std}})
        [(kind, values)] = self.model_dump(exclude_none=True).items()
        return self.model_validate({kind: list(map(to, values))})

    def extremes(self) -> list[Any]:
        return (
            [self.normal.low, self.normal.high]
            if self.normal
            else list(self.uniform or self.log_uniform or self.choice or ())
        )


def is_distribution(value: object) -> bool:
    return isinstance(value, dict) and bool(value.keys() & Distribution.model_fields.keys())


def parsed(key: str, value: object) -> Distribution:
    with blaming(key):
        return Distribution.model_validate(value)
