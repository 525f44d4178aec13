"""A running vehicle's rows so far, and what its channels have made of them."""

import copy
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

import numpy as np

from collect_base.types import Columns, Floats
from scenarios.channels.channel import ByName, Channel, cell_type
from scenarios.vehicles.running.pile import Pile

# A read costs about the same for few rows as for many. So an observation reads so many again, before they are settled.
_MOST_UNREAD = 12
# The world's stored columns, as one matrix
_OWN = ""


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
        self._read = Pile({_OWN: np.dtype((np.float32, (len(self._stored),))), **self.types}, _OWN)
        self._unread: list[Floats] = []

    def add(self, batch: Floats) -> None:
        self._unread.append(batch)
        self.last_batch = batch

    def catch_up(self, world: object, completely: bool = True) -> None:
        if not self._unread:
            return
        batch, self._unread = np.concatenate(self._unread) if self._unread[1:] else self._unread[0], []
        with np.errstate(all="ignore"):  # rows that have blown up are cut off later
            part = {_OWN: batch.astype(np.float32).T[self._stored_places].T}
            for reader in self._readers:
                added = reader.read(ByName(batch, self._places), world)
                part |= {name: values.astype(self.types[name].base) for name, values in added.items()}
        self._read.add(part)
        for reader in self._readers if completely else ():
            reader.complete(part, world)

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
            return self._read.last
        return self._readers[channel].snapshot().read(ByName(np.concatenate(batches), self._places), world)

    def columns(self, first: int, world: object) -> Columns:
        """From this row on."""
        self.catch_up(world, completely=False)
        added = {name: values[first:] for name, values in self._read.whole().items()}
        columns = dict(zip(self._stored, added.pop(_OWN).T, strict=True)) | added
        for reader in self._readers:
            reader.complete(columns, world)
        return columns

    def snapshot(self) -> Self:
        twin = copy.copy(self)
        twin._read, twin._unread = self._read.snapshot(), self._unread.copy()
        twin._readers = [reader.snapshot() for reader in self._readers]
        return twin
