"""The folder that recorders share. It has no plan: each episode goes into the last shard, until that is full."""

import dataclasses
import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from collect_base.types import Json
from collectors.errors import InputError
from collectors.run.collection import Collection
from collectors.run.episode import CannotWriteError, EpisodeWriter, Tabulated, installed_versions
from collectors.run.plans import EPISODES_PER_SHARD
from collectors.run.records import check_models, completed
from collectors.run.shard_files import listed, write_config, write_index
from collectors.run.sources import changed_sources
from collectors.store.folder import DatasetFolder, differences
from collectors.store.names import check_links
from collectors.store.spec import EpisodeSpec
from scenarios.stepped import SteppedScene


class RecordedFolder:
    """Nothing is written before the first episode."""

    def __init__(self, collection: Collection, out: Path) -> None:
        assert isinstance(collection.scene, SteppedScene)
        self._collection, self._out, self.scene = collection, out, collection.scene
        self.settings: Json = {"name": f"{collection.config_name}_agent"}
        self.settings |= {key: collection.settings[key] for key in ("scene", "validation_ratio")}
        self._sources = collection.scene_sources
        if folder := DatasetFolder.find(out):
            self._check_fits(folder)
        # The last shard, what its index lists, and the ids of all shards before it
        self._shard, self._listed, self._earlier_ids = 0, dict[str, Json](), set[str]()

    def add(self, spec: EpisodeSpec, episode: Tabulated, its_ids: Iterable[str]) -> bool:
        """False if the folder has it already, under any of its ids."""
        folder = self._writer.folder
        with _alone_in(folder.path):  # or two that make the same episode at once would both keep it
            done = self._find_room(folder)
            if any(each in done or each in self._earlier_ids for each in its_ids):
                return False
            if not folder.shard(self._shard).config_path.exists():
                write_config(folder, self._shard, self._shard_name, self.scene, {}, [])
            try:
                sidecar = self._writer.store(dataclasses.replace(spec, shard=self._shard), episode)
            except CannotWriteError as error:
                raise error.args[0] from None
            self._listed[spec.episode_id] = listed(self.scene, sidecar)
            self._write_index(folder, done | {spec.episode_id})
        return True

    def _find_room(self, folder: DatasetFolder) -> set[str]:
        """Go on to the shard that takes the next episode, and give its ids. Those on the way are mended."""
        while True:
            shard = folder.shard(self._shard)
            done = shard.done_ids()
            if done and not shard.config_path.exists():
                write_config(folder, self._shard, self._shard_name, self.scene, {}, [])
            if len(done) < EPISODES_PER_SHARD and not folder.shard(self._shard + 1).path.exists():
                return done
            if done and not shard.is_complete(len(done), done):
                self._write_index(folder, done)
            self._shard, self._listed = self._shard + 1, {}
            self._earlier_ids |= done

    def _write_index(self, folder: DatasetFolder, done: set[str]) -> None:
        for episode_id in sorted(done - self._listed.keys()):
            self._listed[episode_id] = listed(self.scene, folder.shard(self._shard).sidecar(episode_id))
        write_index(folder, self._shard, self._shard_name, self.scene, map(self._listed.__getitem__, self._order(done)))

    def _order(self, done: set[str]) -> list[str]:
        """As they were recorded, so that an episode keeps its position."""
        index = self._writer.folder.shard(self._shard).index() or {"sha256": {}}
        return [each for each in index["sha256"] | self._listed if each in done]

    @property
    def _shard_name(self) -> str:
        return f"{self.settings['name']}_s{self._shard:03d}"

    @cached_property
    def _writer(self) -> EpisodeWriter:
        check_links(self._out)
        description = self._collection.description(self.settings, self._sources)
        self._check_fits(folder := DatasetFolder.create(self._out, description, self.scene.assets()))
        folder.add_assets(self.scene.assets())
        return EpisodeWriter(folder, installed_versions(), self._sources)

    def _check_fits(self, folder: DatasetFolder) -> None:
        if folder.settings["name"] != self.settings["name"]:
            raise InputError(
                f"{self._out} holds {folder.settings['name']}, which is not this; record into a new folder"
            )
        check_models(folder.settings["scene"], self._out, folder.versions())
        differing = differences(completed(folder.settings) | {"sources": None}, self.settings)
        if differing := differing or changed_sources(folder.settings["sources"], self._sources):
            raise InputError(
                f"{self._out} was recorded with other settings: {differing}; match them or choose a new folder"
            )


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks; `verify` still finds a repeat
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
