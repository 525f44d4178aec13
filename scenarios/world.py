"""One running simulation."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from collect_base.types import Floats


class End(NamedTuple):
    """`tick` is the one that the world could not complete, or after which it cannot go on."""

    reason: str
    tick: int


class World(ABC):
    """It takes one command for each tick: a vehicle's physics step, the arm's control step, the tabletop's frame.

    It keeps the rows that it has made, and knows nothing of how long its episode is to be.
    """

    # Whether it has a `snapshot` and a `restore` of its own, and so need not remember its commands
    SAVES_STATE = False

    def __init__(self, tick_s: float, action_size: int) -> None:
        self.tick, self.tick_s = 0, tick_s
        self.end: End | None = None
        self.last_command: Floats = np.zeros(action_size)
        self._played: list[Floats] = []

    @property
    def time_s(self) -> float:
        return round(self.tick * self.tick_s, 10)

    def advance(self, commands: Floats) -> None:
        """Take a tick for each row, until the world ends.

        Commands are rounded as their columns store them, so that those alone give the episode again.
        """
        if not self.end and len(commands):
            self._play(np.array(commands.astype(np.float32), float, order="C"))

    def finish(self, outcome: str) -> None:
        """End here, by a driver's verdict."""
        self.end = self.end or End(outcome, self.tick)

    def observe(self, names: Iterable[str]) -> dict[str, Any]:
        """Columns of the row that this moment would have if the last command were held, in their stored precision.

        It may find that the world has ended. An ended world shows the last moment that was sound.
        """
        return {name: self.value(name) for name in names}

    @abstractmethod
    def value(self, name: str) -> Any:
        """One column, as `observe` describes."""

    def picture(self) -> Any:
        """Of the present moment, for people to watch: RGB, by row and column."""
        raise ValueError("this scene cannot be rendered")

    def look(self) -> None:
        """Find out whether the present moment is sound, where `advance` has not."""
        return

    def catch_up(self) -> None:
        """Compute the channels of the rows so far, which otherwise wait until somebody reads them."""
        return

    def forget_rows(self) -> None:
        """Nobody will read the rows so far, so their channels need not be computed."""
        return

    def snapshot(self) -> object:
        """What `restore` needs, in this or another process. Unless a world can save its state, that is its commands."""
        return tuple(self._played)

    def restore(self, saved: Any) -> bool:
        """`saved` is from a world of the same scene and scenario. False if only a new world can get there."""
        done = len(self._played)
        if done > len(saved) or any(ours is not theirs for ours, theirs in zip(self._played, saved, strict=False)):
            return False
        for commands in saved[done:]:
            self._play(commands)
        return True

    def adopt(self, saved: Any) -> None:
        """As `restore`, from a world whose scene differs as far as it `may_differ`. Raises ValueError if it cannot."""
        raise ValueError("it has other physics, and this engine cannot take over a state")

    def close(self) -> None:
        """Free what garbage collection does not."""
        return

    @abstractmethod
    def _advance(self, commands: Floats) -> None:
        """It counts `tick` up, and sets `end`."""

    def _play(self, commands: Floats) -> None:
        if not self.SAVES_STATE:
            self._played.append(commands)
        self._advance(commands)
        self.last_command = commands[-1]
