"""Write what an agent does as an ordinary dataset."""

import dataclasses
import fcntl
import hashlib
import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium
import pyarrow as pa

from collect_base.types import Json
from collectors.envs.env import ChronoEnv
from collectors.errors import InputError
from collectors.run.components import blaming
from collectors.run.episode import CannotWriteError, EpisodeWriter, Tabulated, installed_versions
from collectors.run.keywords import Folder, check_recordable
from collectors.run.plans import EPISODES_PER_SHARD
from collectors.run.shard_files import listed, write_config, write_index
from collectors.run.sources import changed_sources, data_sources, plugin_sources, plugin_targets
from collectors.store.folder import DatasetFolder, differences
from collectors.store.spec import EpisodeSpec, name_in_split
from scenarios.stepped import SteppedScene


class Record(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """An episode is written when it ends, and at a `reset` or `close` that cuts it short.

    Any number of these may add to one folder, in turn or at once. Each writes shards of its own.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], out: Folder) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, out=out)
        gymnasium.Wrapper.__init__(self, env)
        if not isinstance(inner := env.unwrapped, ChronoEnv):
            raise InputError("Record takes one environment of ours; in a vector environment, wrap each of its members")
        self._inner, self._out, collection = inner, Path(out).expanduser().absolute(), inner.collection
        check_recordable(collection.request, "terrain", in_workers=False)
        assert isinstance(collection.scene, SteppedScene)
        self._scene, self._name = collection.scene, f"{collection.config_name}_agent"
        self._settings: Json = {"name": self._name} | {
            key: collection.settings[key] for key in ("scene", "validation_ratio")
        }
        with blaming(""):
            self._sources = data_sources(self._scene) | plugin_sources(plugin_targets(self._settings))
        if folder := DatasetFolder.find(self._out):
            self._check_fits(folder)
        self._writer: EpisodeWriter | None = None
        self._shard, self._listed, self._own_plans = 0, list[Json](), list[Path]()
        self._unwritten = False

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Any, Json]:
        self._write()
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Json]:
        observation, reward, terminated, truncated, info = super().step(action)
        self._unwritten = True
        if terminated or truncated:
            self._write()
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        self._write()
        super().close()

    def _write(self) -> None:
        if not (self._unwritten and self._inner.stop()):
            return
        self._unwritten, start = False, self._inner.attempt.spec
        try:
            ids = self._ids(self._inner.rows())
            spec, episode = self._inner.recorded(ids[start.split])
        except ValueError as error:
            logging.getLogger(__name__).warning("an episode is not recorded: %s", error)
            return
        writer = self._writer = self._writer or self._open()
        with _alone_in(writer.folder.path):  # or two that make the same episode at once would both keep it
            shards = map(writer.folder.shard, writer.folder.shard_numbers())
            if not any(shard.sidecar_path(each).exists() for shard in shards for each in ids.values()):
                self._store(writer, spec, episode)

    def _store(self, writer: EpisodeWriter, spec: EpisodeSpec, episode: Tabulated) -> None:
        folder = writer.folder
        if len(self._listed) in (0, EPISODES_PER_SHARD):
            self._shard, self._listed = self._new_shard(folder), []
        try:
            sidecar = writer.store(dataclasses.replace(spec, shard=self._shard), episode)
        except CannotWriteError as error:
            raise error.args[0] from None
        self._listed.append(listed(self._scene, sidecar))
        write_index(folder, self._shard, self._shard_name(self._shard), self._scene, self._listed)
        self._record_plan(folder)

    def _ids(self, rows: pa.Table) -> dict[str, str]:
        """For each split. They follow from the true motion, so that folders merge and a repeat is known as one."""
        motion = rows.select(["time_s", *self._scene.ACTION.columns, *self._scene.OBSERVED]).to_pydict()
        digest = hashlib.sha256(json.dumps([self._settings, motion]).encode()).hexdigest()[:16]
        ratio = self._settings["validation_ratio"]
        splits = [split for split, share in (("train", 1 - ratio), ("val", ratio)) if share]
        return {split: name_in_split(f"{self._name}_{digest}", split, ratio) for split in splits}

    def _open(self) -> EpisodeWriter:
        description = self._inner.collection.description(self._settings, self._sources)
        self._check_fits(folder := DatasetFolder.create(self._out, description, self._scene.assets()))
        folder.add_assets(self._scene.assets())
        return EpisodeWriter(folder, installed_versions(), self._sources)

    def _check_fits(self, folder: DatasetFolder) -> None:
        if folder.settings["name"] != self._name:
            raise InputError(
                f"{self._out} holds {folder.settings['name']}, which is not this; record into a new folder"
            )
        differing = differences(folder.settings | {"sources": None}, self._settings)
        if differing := differing or changed_sources(folder.settings["sources"], self._sources):
            raise InputError(
                f"{self._out} was recorded with other settings: {differing}; match them or choose a new folder"
            )

    def _new_shard(self, folder: DatasetFolder) -> int:
        while True:
            number = max(folder.shard_numbers(), default=-1) + 1
            with suppress(FileExistsError):  # another recorder was quicker
                folder.shard(number).path.mkdir()
                write_config(folder, number, self._shard_name(number), self._scene, {}, [])
                write_index(folder, number, self._shard_name(number), self._scene, [])
                return number

    def _shard_name(self, number: int) -> str:
        return f"{self._name}_s{number:03d}"

    def _record_plan(self, folder: DatasetFolder) -> None:
        """The plan is what is there. Whoever writes last has seen every episode, and the largest plan counts."""
        sizes = [len(folder.shard(number).done_ids()) for number in range(max(folder.shard_numbers()) + 1)]
        self._own_plans.append(folder.record_plan(sizes))
        while len(self._own_plans) > 2:  # a reader may just have chosen the one before
            self._own_plans.pop(0).unlink(missing_ok=True)


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks; `verify` still finds a repeat
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
