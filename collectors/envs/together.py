"""Step several environments of the same settings at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from collect_base.types import Floats, Integers
from scenarios.convoy import Convoy
from scenarios.world import World


class Member(Protocol):
    """As `ChronoEnv` describes."""

    @property
    def end_reason(self) -> str | None: ...

    def begin_step(self) -> tuple[World, int]: ...

    def finish_step(self, command: Floats) -> float: ...

    def restore(self, saved: Any) -> None: ...

    def observe_together(self, convoy: Convoy, envs: Sequence[Any]) -> Any: ...


class Rollouts(NamedTuple):
    """The first two are by sample and step. After its `steps`, a sample's observation stays, and it earns 0."""

    observed: Any
    rewards: Floats
    steps: Integers
    end_reasons: list[str | None]


def step_together(convoy: Convoy, envs: Sequence[Member], commands: Floats) -> list[float]:
    """Each has its row of `commands`. Returns their rewards."""
    begun = [env.begin_step() for env in envs]
    blocks = commands[:, None].repeat(max((ticks for _, ticks in begun), default=0), axis=1)
    worlds, own_blocks = (
        [world for world, _ in begun],
        [each[:ticks] for each, (_, ticks) in zip(blocks, begun, strict=True)],
    )
    convoy.advance(worlds, own_blocks, then_look=True)
    return [env.finish_step(command) for env, command in zip(envs, commands, strict=True)]


def rolled_out(convoy: Convoy, envs: Sequence[Member], saved: Any, commands: Floats) -> Rollouts:
    """An environment whose sample is over takes the next."""
    (samples, steps, _), unused = commands.shape, iter(range(len(commands)))
    rewards, taken, reasons = np.zeros((samples, steps)), np.zeros(samples, int), list[str | None]([None] * samples)
    # Each round's observations, and for each sample and step its place among them all
    seen, places, count = list[Any](), np.zeros((samples, steps), int), 0
    busy: dict[Member, int] = {}
    while True:
        for env, sample in zip([each for each in envs if each not in busy], unused, strict=False):
            env.restore(saved)
            busy[env] = sample
        if not busy:
            return Rollouts(_picked(seen, np.maximum.accumulate(places, axis=1)), rewards, taken, reasons)
        members, chosen = [each for each in envs if each in busy], [busy[each] for each in envs if each in busy]
        now = chosen, taken[chosen]
        rewards[now] = step_together(convoy, members, commands[now])
        seen.append(members[0].observe_together(convoy, members))
        places[now], count = range(count, count + len(members)), count + len(members)
        taken[chosen] += 1
        for env, sample, is_over in zip(members, chosen, (taken[chosen] == steps).tolist(), strict=True):
            reasons[sample] = env.end_reason
            if is_over or reasons[sample]:
                del busy[env]


def _picked(batches: list[Any], places: Integers) -> Any:
    """What has a varying number of rows becomes an array of arrays."""
    if isinstance(batches[0], dict):
        return {name: _picked([each[name] for each in batches], places) for name in batches[0]}
    if len({each.shape[1:] for each in batches}) > 1:
        return np.fromiter((each for batch in batches for each in batch), object)[places]
    return np.concatenate(batches)[places]
