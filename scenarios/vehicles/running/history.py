"""A running vehicle's rows so far, and what its channels have made of them."""

import copy
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Columns, Floats
from scenarios.channels.channel import ByName, Channel, cell_type

# A read costs about the same for few rows as for many. So an observation reads so many again, before they are settled.
_MOST_UNREAD = 12


class History:
    """A batch is an array of some rows, with the world's columns at their `places`.

    Channels read a batch only when somebody asks. From then on only its `stored` columns are kept, in single precision.
    """

    last_batch: Floats

    def __init__(
        self, places: Mapping[str, int], stored: Collection[str], channels: Sequence[Channel[Any]], episode_id: str
    ) -> None:
        self._places, self._readers = places, [channel.reader(episode_id) for channel in channels]
        # Of the channels' columns
        self.types = {field.name: cell_type(field.type) for channel in channels for field in channel.fields()}
        self._stored = {name: place for name, place in places.items() if name in stored and name not in self.types}
        self._stored_places = np.array(list(self._stored.values()), int)
        self._read: list[NDArray[np.float32]] = []
        self._unread: list[Floats] = []
        self._added: list[Columns] = []

    def add(self, batch: Floats) -> None:
        self._unread.append(batch)
        self.last_batch = batch

    def catch_up(self, world: object, completely: bool = True) -> None:
        if not self._unread:
            return
        batch, self._unread = np.concatenate(self._unread) if self._unread[1:] else self._unread[0], []
        with np.errstate(all="ignore"):  # rows that have blown up are cut off later
            if self._readers:
                added = (
                    each for reader in self._readers for each in reader.read(ByName(batch, self._places), world).items()
                )
                self._added.append({name: values.astype(self.types[name].base) for name, values in added})
            self._read.append(batch.astype(np.float32).T[self._stored_places])
        for reader in self._readers if completely else ():
            reader.complete(self._added[-1], world)

    def restart(self, world: object) -> None:
        """The rows so far will not be stored."""
        self.catch_up(world, completely=False)
        for reader in self._readers:
            reader.restart()

    def observed(self, channel: int, cell: Any, name: str, world: object) -> Any:
        return self._readers[channel].observed(cell, name, world)

    def peek(self, channel: int, present: Floats | None, world: object, alone: bool) -> Columns:
        """That channel's columns up to the last row, or with `present` as the next; if `alone`, of that one only."""
        if not alone and len(self._unread) > _MOST_UNREAD:
            self.catch_up(world, completely=False)
        batches = ([] if alone else self._unread) + ([] if present is None else [present])
        if not batches:
            return self._added[-1]
        return self._readers[channel].snapshot().read(ByName(np.concatenate(batches), self._places), world)

    def columns(self, first: int, world: object) -> Columns:
        """From this row on."""
        self.catch_up(world, completely=False)
        values = np.concatenate([np.empty((len(self._stored), 0), np.float32), *self._read], 1)
        self._read = [values]  # so that the parts are freed
        added = {
            name: np.concatenate([np.empty(0, kind), *(each[name] for each in self._added)])
            for name, kind in self.types.items()
        }
        columns = {name: each[first:] for name, each in (dict(zip(self._stored, values, strict=True)) | added).items()}
        for reader in self._readers:
            reader.complete(columns, world)
        return columns

    def snapshot(self) -> Self:
        twin = copy.copy(self)
        twin._read, twin._unread, twin._added = self._read.copy(), self._unread.copy(), self._added.copy()
        twin._readers = [reader.snapshot() for reader in self._readers]
        return twin
