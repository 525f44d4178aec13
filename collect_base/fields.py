"""The types of config keys and scenario keys, which pydantic checks."""

from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field

CHECKED = ConfigDict(extra="forbid", allow_inf_nan=False)


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("should be [low, high] with low <= high")
    return bounds


# Not strict, because YAML reads 1e-3 as text.
Number = Annotated[float, BeforeValidator(_no_boolean)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Point = tuple[Number, Number, Number]
Count = Annotated[int, Field(strict=True, ge=1)]
Seed = Annotated[int, Field(strict=True, ge=0)]
