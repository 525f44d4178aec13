"""Worlds that advance together."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from collect_base.types import Floats
from scenarios.world import World

# Work that stops whenever a world is to advance under some commands, so that others can advance with it
type Rolling[Result] = Generator[tuple[World, Floats], None, Result]


def alone[Result](rolling: Rolling[Result]) -> Result:
    with closing(rolling):
        while True:
            try:
                world, commands = next(rolling)
            except StopIteration as done:
                return done.value
            world.advance(commands)


class Convoy:
    """This one takes them one by one. Any other gives the same bits."""

    # How many worlds it takes to be fastest
    SIZE = 1

    def advance(self, worlds: Sequence[World], commands: Sequence[Floats], then_look: bool = False) -> None:
        for world, its_commands in zip(worlds, commands, strict=True):
            world.advance(its_commands)
            if then_look:
                world.look()

    def observe(self, worlds: Sequence[World], names: Iterable[str]) -> dict[str, Any]:
        """Each column's values, with the worlds along the first axis."""
        return {name: stacked([world.value(name) for world in worlds]) for name in names}


def stacked(values: Sequence[Any]) -> Any:
    """Along a new first axis. What has a varying number of rows becomes an array of arrays."""
    if isinstance(values[0], dict):
        return {name: stacked([each[name] for each in values]) for name in values[0]}
    return np.array(values) if len({each.shape for each in values}) == 1 else np.fromiter(values, object)
