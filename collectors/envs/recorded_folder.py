"""The folder that recorders share. It has no plan: each episode goes into the last shard, until that is full."""

import dataclasses
import hashlib
import json
from functools import cached_property
from pathlib import Path

from collect_base.types import Json
from collectors.errors import InputError
from collectors.run.collection import Collection
from collectors.run.episode import CannotWriteError, EpisodeWriter, installed_versions, tabulated
from collectors.run.plans import EPISODES_PER_SHARD
from collectors.run.records import check_models, completed
from collectors.run.shard_files import listed, write_config, write_index
from collectors.run.sources import changed_sources
from collectors.store.folder import DatasetFolder, differences, written_folders
from collectors.store.locks import alone_in
from collectors.store.names import check_links
from collectors.store.spec import EpisodeSpec, name_in_split, split_of
from scenarios import Episode
from scenarios.health.endings import SUCCESS
from scenarios.stepped import SteppedScene


class RecordedFolder:
    """Nothing is written before the first episode."""

    def __init__(self, collection: Collection, out: Path) -> None:
        assert isinstance(collection.scene, SteppedScene)
        self._collection, self._out, self.scene = collection, out, collection.scene
        self.settings: Json = {"name": f"{collection.config_name}_agent"}
        self.settings |= {key: collection.settings[key] for key in ("scene", "validation_ratio")}
        self._sources, self.has_repeated = collection.scene_sources, False
        if folder := DatasetFolder.find(out):
            self._check_fits(folder)
        # The last shard, what its index lists, and by their motion the ids in all shards before it
        self._shard, self._listed, self._earlier_ids = 0, dict[str, Json](), dict[str, list[str]]()

    @property
    def is_open(self) -> bool:
        return "_writer" in vars(self)

    def add(self, spec: EpisodeSpec, episode: Episode, judgement: Json) -> bool:
        """False if the folder has it already. Ids follow from the content, so that folders merge."""
        rows = tabulated(self.scene, spec, episode).table
        motion = _digest(
            self.settings, rows.select(["time_s", *self.scene.action.columns, *self.scene.observed]).to_pydict()
        )
        is_judged = judgement["goal"] or any(judgement["rewards"]) or episode.end_reason == SUCCESS
        stem = f"{self.settings['name']}_{motion}" + f"_{_digest(judgement, episode.end_reason)[:8]}" * bool(is_judged)
        folder, ratio = self._writer.folder, self.settings["validation_ratio"]
        with alone_in(folder.path):  # or two that make the same episode at once would both keep it
            done = self._find_room(folder)
            alike = [*self._earlier_ids.get(motion, ()), *(each for each in done if self._motion_of(each) == motion)]
            split = split_of(alike[0], ratio) if alike else spec.split  # no motion may be in both
            if (name := name_in_split(stem, split, ratio)) in alike:
                return False
            self._store(
                EpisodeSpec(name, split, self._shard, spec.scenario | {"name": name}, spec.drawn), episode, judgement
            )
            self._write_index(folder, done | {name})
        return True

    def _store(self, spec: EpisodeSpec, episode: Episode, judgement: Json) -> None:
        if not self._writer.folder.shard(self._shard).config_path.exists():
            write_config(self._writer.folder, self._shard, self._shard_name, self.scene, {}, [])
        judged = dataclasses.replace(episode, notes=episode.notes | judgement)
        try:
            sidecar = self._writer.store(spec, tabulated(self.scene, spec, judged))
        except CannotWriteError as error:
            raise error.args[0] from None
        self._listed[spec.episode_id] = listed(self.scene, sidecar)

    def _motion_of(self, episode_id: str) -> str:
        return episode_id.removeprefix(f"{self.settings['name']}_").partition("_")[0]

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
            for episode_id in done:
                self._earlier_ids.setdefault(self._motion_of(episode_id), []).append(episode_id)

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
        check_links(self._out, written_folders(self._out))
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


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
