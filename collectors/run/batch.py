"""The episodes that one worker has under way."""

import functools
from collections.abc import Iterator

from collect_base.types import Json
from collectors.run.episode import EpisodeWriter
from collectors.store.spec import EpisodeSpec
from scenarios.convoy import Rolling
from scenarios.scene import Progress


class Batch:
    """After an exception, `culprits` are the episodes that it may be due to."""

    def __init__(self, writer: EpisodeWriter) -> None:
        self._writer, self._convoy = writer, functools.cache(writer.convoy)
        self._under_way: dict[str, Rolling[Json]] = {}
        self.culprits: list[str] = []

    def __len__(self) -> int:
        return len(self._under_way)

    def add(self, spec: EpisodeSpec, progress: Progress, in_company: bool) -> None:
        self._under_way[spec.episode_id] = self._writer.writing(spec, progress, in_company)

    def advance(self) -> Iterator[tuple[str, Json]]:
        """Take each on by a block of commands. Yields the results of those that are done."""
        worlds, commands = [], []
        for episode_id, rolling in list(self._under_way.items()):
            self.culprits = [episode_id]
            try:
                world, its_commands = next(rolling)
            except StopIteration as done:
                del self._under_way[episode_id]
                yield episode_id, done.value
            else:
                worlds.append(world)
                commands.append(its_commands)
        self.culprits = list(self._under_way)
        if worlds:
            self._convoy().advance(worlds, commands)
