"""Simulate one episode and store it. This is all that a worker does."""

import contextlib
import importlib.metadata
import platform
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from collect_base.names import class_named, trust
from collect_base.types import Json
from collectors.run.components import with_values
from collectors.run.held import note_shared_arrays
from collectors.run.records import rebuild, rebuild_scene
from collectors.run.sources import (
    Sources,
    array_sources,
    changed_sources,
    data_sources,
    file_sources,
    plugin_sources,
    plugin_targets,
    policy_sources,
)
from collectors.store.folder import FORMAT_VERSION, DatasetFolder
from collectors.store.spec import EpisodeSpec
from collectors.store.tables import episode_table, finite_rows
from scenarios import Episode, Scene
from scenarios.convoy import Convoy, Rolling, alone
from scenarios.health.endings import NON_FINITE
from scenarios.multibody.installation import chrono_version
from scenarios.scene import Progress
from scenarios.stepped import SteppedScene


class Tabulated(NamedTuple):
    """The rows up to the first non-finite one, what the sidecar says about them, and the episode's other files."""

    table: pa.Table
    notes: Json
    files: Mapping[str, bytes]


def simulate(scene: Scene, spec: EpisodeSpec, progress: Progress) -> Tabulated:
    return tabulated(scene, spec, scene.simulate(spec.scenario, progress))


def tabulated(scene: Scene, spec: EpisodeSpec, episode: Episode) -> Tabulated:
    table = episode_table(scene.schema(), spec.labels, episode.columns)
    rows = finite_rows(table)
    notes = {
        **{key: label for key, label in spec.labels.items() if key in scene.index_keys},
        **({"csv_path": f"episodes/{spec.episode_id}.csv"} if "csv_path" in scene.index_keys else {}),
        "rows": rows,
        **episode.notes,
        **{f"drawn_{key.replace('.', '_')}": value for key, value in spec.drawn.items()},
        "end_reason": episode.end_reason if rows == table.num_rows else NON_FINITE,
        "simulated_s": episode.simulated_s,
    }
    if (still := scene.standstill_rows(table.slice(0, rows))) is not None:
        notes["standstill_rows"] = still
    if tallies := scene.tallies(table.slice(0, rows)):
        notes["tallies"] = tallies
    if lacking := set(scene.index_keys) - notes.keys():
        raise ValueError(f"the scene's index_keys name {', '.join(sorted(lacking))}; add that to its episodes' notes")
    return Tabulated(table.slice(0, rows), notes, episode.files)


def recorded_spec(folder: DatasetFolder, spec: EpisodeSpec) -> Json:
    """All that decides the episode's rows."""
    return {"scene": with_values(folder.settings["scene"], spec.drawn), "scenario": spec.scenario}


@dataclass(frozen=True)
class EpisodeWriter:
    """It builds the scene from the dataset's record, as a replay does, so the record cannot leave anything out."""

    folder: DatasetFolder
    versions: Json
    # As they were when the run began
    sources: Sources = field(default_factory=dict)
    # Those that the user's command names, for a worker to import
    plugins: frozenset[str] = frozenset()
    allow_changed_sources: bool = False
    # Whether the run is long enough to repay compiling for lanes
    compiles_lanes: bool = True

    @cached_property
    def scene(self) -> Scene:
        return rebuild_scene(self.folder.settings["scene"], self.folder.path)

    def convoy(self) -> Convoy:
        return self.scene.convoy(self.compiles_lanes) if isinstance(self.scene, SteppedScene) else Convoy()

    def __call__(self, spec: EpisodeSpec, progress: Progress) -> Json:
        return alone(self.writing(spec, progress, in_company=False))

    def writing(self, spec: EpisodeSpec, progress: Progress, in_company: bool) -> Rolling[Json]:
        recorded = recorded_spec(self.folder, spec)
        trust(self.plugins | plugin_targets(spec.scenario))  # the run's own plan has made or checked the scenario
        note_shared_arrays(map(class_named, self.plugins | plugin_targets(spec.scenario)))
        scene = rebuild_scene(recorded["scene"], self.folder.path) if spec.drawn else self.scene
        self._sources_of(plugin_targets(recorded))
        if in_company and isinstance(scene, SteppedScene):
            episode = yield from scene.simulating(spec.scenario, progress)
        else:
            episode = scene.simulate(spec.scenario, progress)
        sidecar = self.store(spec, tabulated(scene, spec, episode))
        return {key: sidecar.get(key) for key in ("rows", "end_reason", "simulated_s", "standstill_rows", "tallies")}

    def store(self, spec: EpisodeSpec, episode: Tabulated) -> Json:
        """Returns the sidecar."""
        (table, sidecar, files), recorded = episode, recorded_spec(self.folder, spec)
        sidecar |= {
            "shard": spec.shard,
            "format_version": FORMAT_VERSION,
            "fingerprint": self.folder.manifest["fingerprint"],
            "versions": self.versions,
            "sources": self._sources_of(plugin_targets(recorded)) | self._reloaded_sources(recorded),
            "spec": recorded,
        }
        try:
            return self.folder.shard(spec.shard).commit(table, sidecar, files)
        except OSError as error:
            raise CannotWriteError(error) from None

    @cached_property
    def _loaded_sources(self) -> dict[frozenset[str], Sources]:
        return {}

    def _sources_of(self, plugins: frozenset[str]) -> Sources:
        """A worker loads each file once, and one that starts late may find it edited."""
        if plugins not in self._loaded_sources:
            record = self.folder.settings["scene"]
            self._check_unchanged(array_sources(record, lambda: rebuild(record, "scene", self.folder.path)))
            self._check_unchanged(loaded := data_sources(self.scene) | plugin_sources(plugins))
            self._loaded_sources[plugins] = self.sources | loaded
        return self._loaded_sources[plugins]

    def _reloaded_sources(self, recorded: Json) -> Sources:
        """A policy is built for each episode, and may read its files again while a training run replaces them."""
        files = file_sources(recorded)
        self._check_unchanged(files | policy_sources([recorded["scenario"]], steady_only=False))
        return files

    def _check_unchanged(self, now: Sources) -> None:
        if (changed := changed_sources(self.sources, now)) and not self.allow_changed_sources:
            raise ValueError(
                f"{changed} changed during the run; undo that and run the command again, "
                "or if no row depends on it, add allow_changed_sources=true"
            )


class CannotWriteError(Exception):
    """Wraps an OSError of the store. It is no fault of the episode, and would meet every other one too."""


def installed_versions() -> Json:
    versions: Json = {"python": platform.python_version(), "chrono": chrono_version(), "git_commit": git_commit()}
    for package in ("chrono-collect", "numpy", "numba", "pyarrow"):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return versions


def git_commit() -> str | None:
    """The checkout's commit, marked if the tree differs from it. None for an installed package."""
    root = Path(__file__).parents[2]
    if not (root / ".git").exists():
        return None
    # `describe --dirty` would take the index lock, and a killed run could leave it behind.
    git = ["git", "--no-optional-locks", "-C", str(root)]
    try:
        commit, changes = (
            subprocess.run([*git, *command], capture_output=True, text=True, check=True, timeout=10).stdout.strip()
            for command in (["rev-parse", "HEAD"], ["status", "--porcelain", "--untracked-files=no"])
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return commit + ("-dirty" if changes else "")
