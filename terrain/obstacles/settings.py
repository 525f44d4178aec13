"""The `obstacles` keys."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field
from pydantic.dataclasses import dataclass
from pydantic_core import to_jsonable_python

from collect_base.fields import CHECKED, Number, Seed
from collect_base.types import Json
from terrain.base import Friction
from terrain.obstacles.placed import Mesh, Placed
from terrain.obstacles.scattered import Logs, Rocks, Scatter, Trees


@dataclass(frozen=True, config=CHECKED)
class Obstacles:
    """Nothing is scattered within `clear_m` of a start or a goal. What is `placed` is the same in every episode."""

    rocks: Rocks | None = None
    logs: Logs | None = None
    trees: Trees | None = None
    placed: Annotated[tuple[Placed, ...], Field(max_length=10_000)] = ()
    friction: Friction = 0.9
    clear_m: Annotated[Number, Field(ge=3.5, le=1000)] = 5.0
    seed: Seed = 0

    @property
    def scatters(self) -> list[Scatter]:
        return [each for each in (self.rocks, self.logs, self.trees) if each and each.per_hectare]

    def assets(self) -> dict[str, Callable[[], bytes]]:
        return {each.asset: each.as_bytes for each in self.placed if isinstance(each, Mesh)}

    def pinned(self) -> Json:
        record: Json = to_jsonable_python(self)
        return record | {"placed": [each.pinned() for each in self.placed]}
