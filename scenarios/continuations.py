"""Scenarios that begin as another episode does, and then go their own way.

Such a scenario is its parent's, under its own name and with one more key. Its world is the parent's in every respect,
the map and the sensors' noise included.
"""

from contextlib import closing
from typing import Annotated, Any, ClassVar, Protocol

from pydantic import BaseModel, Field, StrictBool

from collect_base.fields import CHECKED, NonNegative, Number, Positive
from collect_base.types import Json
from drivers.base import Duration
from scenarios.rollout import Pilot, roll_out
from scenarios.scene import Progress
from scenarios.world import World


class _Continuation(BaseModel):
    model_config = CHECKED
    KEY: ClassVar[str]
    parent: str

    def as_json(self) -> Json:
        return {self.KEY: self.model_dump(mode="json", exclude_none=True)}


class Branch(_Continuation):
    """From one of the parent's rows on, `scenario` commands, as from the end of its warm-up, for `duration_s` at most.

    That row is `after_s` after the first. Without that, or if the parent ends sooner, it is `share` of the way through.
    """

    KEY = "branch"
    scenario: Json
    share: Annotated[Number, Field(ge=0, lt=1)]
    after_s: NonNegative | None = None
    duration_s: Duration | None = None


class Takeover(_Continuation):
    """From the first row on, each of `actions` holds for `control_step_s`, and the last until `duration_s` are over."""

    KEY = "takeover"
    control_step_s: Positive
    duration_s: Duration
    actions: list[list[Number]] = Field(min_length=1)
    # Whether the agent's task was done by then
    succeeded: StrictBool | None = None


def split_continuation(scenario: Json) -> tuple[Json, Branch | Takeover | None]:
    """The scenario that starts the world, and what continues it."""
    for kind in (Branch, Takeover):
        if kind.KEY in scenario:
            continuation: Branch | Takeover = kind.model_validate(scenario[kind.KEY])
            own = {key: value for key, value in scenario.items() if key != kind.KEY}
            return own | {"name": continuation.parent}, continuation
    return scenario, None


class _Scene(Protocol):
    def start(self, scenario: Json, progress: Progress) -> World: ...

    def ticks(self, scenario: Json) -> range: ...

    def pilot(self, scenario: Json, world: Any) -> Pilot: ...


# A parent's branches follow each other in a plan.
_last_point: list[tuple[object, object]] = []


def forget_branch_point() -> None:
    """For a caller whose objects or classes may have changed since."""
    _last_point.clear()


def branch_point(scene: _Scene, parent: Json, branch: Branch, progress: Progress) -> object:
    """The snapshot that the branch starts from."""
    key = scene, parent, branch.share, branch.after_s
    if not _last_point or _last_point[0][0] != key:
        _last_point[:] = [(key, _find_point(scene, parent, branch, lambda _: progress(0.0)))]
    return _last_point[0][1]


def _find_point(scene: _Scene, parent: Json, branch: Branch, progress: Progress) -> object:
    ticks = scene.ticks(parent)
    with closing(scene.start(parent, progress)) as world:
        row = len(ticks) if branch.after_s is None else round(branch.after_s / world.tick_s / ticks.step)
        roll_out(
            world, scene.pilot(parent, world), min(ticks[0] + row * ticks.step, ticks.stop), progress, keep_rows=False
        )
        world.look()
        if row < len(ticks) and not world.end:
            return world.snapshot()
        if not (rows := range(ticks.start, world.tick, ticks.step)):
            raise ValueError(
                f"its parent {branch.parent} ends before its first row, so there is nothing to branch from"
            )
    with closing(scene.start(parent, progress)) as world:
        roll_out(world, scene.pilot(parent, world), rows[int(branch.share * len(rows))], progress, keep_rows=False)
        return world.snapshot()
