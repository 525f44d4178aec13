"""A request made concrete: its scene, its plan, its folder, and the settings that decide its rows."""

import dataclasses
import logging
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NoReturn

from collect_base.names import class_named, targets_in, trust
from collect_base.types import Json
from collectors.errors import InputError
from collectors.run.components import blaming, build, build_own, recorded, with_values
from collectors.run.config import Request, compose
from collectors.run.distributions import Distribution, parsed
from collectors.run.held import note_shared_arrays
from collectors.run.naming import SETTINGS, Names, names_of
from collectors.run.plans import BranchedPlan, DrawnPlan, ListedPlan, Plan, RecipePlan
from collectors.run.randomization import Randomization
from collectors.run.records import check_models, completed, rebuild
from collectors.run.scenario_file import read_scenarios, storable, warn_of_doubts
from collectors.run.sources import (
    Sources,
    array_sources,
    changed_sources,
    data_sources,
    file_sources,
    plugin_sources,
    plugin_targets,
    policy_sources,
    recorded_sources,
)
from collectors.store.folder import WRITTEN_FOLDERS, DatasetFolder, differences, fingerprint
from collectors.store.names import check_links
from collectors.store.spec import EpisodeSpec, name_in_split, origin_of, split_of
from collectors.store.tables import describe_schema
from conf.schema import MOST_EPISODES, MOST_SHARDS
from drivers import Driver, Policy, Recipe
from scenarios import Scene
from scenarios.scene import SceneSettings
from scenarios.stepped import SteppedScene
from scenarios.vehicles.wheeled.files.choice import VehicleFiles
from terrain import Terrain

_OF_DRAWN_PLANS = "start", "branches", "branch_after_s", "branch_duration_s"
# A shard's scenarios are drawn together.
_MOST_IN_A_RECIPES_SHARD = 100_000


class Collection:
    """Constructing one checks all input, and writes nothing."""

    def __init__(self, request: Request) -> None:
        self.request, self.config = request, request.config
        self._readings: list[str] = []
        self.randomization = Randomization(request)
        self.scene_settings: SceneSettings = build(self.randomization.nominal, "scene")
        self.scene = self.scene_settings.composed()
        self._scene_record = recorded(self.scene_settings, self.randomization.nominal, "scene")
        with blaming("terrain"):
            self._names = names_of(request, self.scene_settings)
        self.config_name = self._names.config
        if self.config.drive and not self.config.scenario_file:
            raise InputError("the drive keys have no effect without a recorded drive; add scenario_file=")
        own_plan = self._listed_plan if self.config.scenario_file else self._drawn_plan
        self.plan, self._plan_settings = self._recipe_plan() if self.config.dataset else own_plan()
        self.out = Path(self.config.out or self._default_out(self._names)).expanduser()

        sizes = self.plan.shard_sizes()
        if 0 in sizes:
            raise InputError(f"shards={len(sizes)} is more than the {sum(sizes)} episodes; lower it")
        if self.config.shard is not None and self.config.shard >= len(sizes):
            raise InputError(f"shard={self.config.shard} is out of range; this plan has shards 0 to {len(sizes) - 1}")
        self.shards = list(range(len(sizes))) if self.config.shard is None else [self.config.shard]
        part, parts = self.config.part, self.config.parts
        if part is not None and part >= parts:
            raise InputError(f"part={part} is out of range for parts={parts}; count from 0, or raise parts")
        # The episodes of each shard that this run is to cover
        self.covered = slice(None, self.config.limit) if part is None else slice(part, self.config.limit, parts)
        self._check_scenarios()
        note_shared_arrays(map(class_named, plugin_targets(self.randomization.nominal)))

    @cached_property
    def settings(self) -> Json:
        plan = {"name": self.plan.name, "validation_ratio": self.config.validation_ratio, **self._plan_settings}
        return {"scene": self._scene_record, **plan, **self.randomization.settings}

    @cached_property
    def sources(self) -> Sources:
        """Unlike the settings, these need Chrono installed."""
        scenarios = self.plan.listed if isinstance(self.plan, ListedPlan) else [next(self.plan.scenarios(0))]
        with blaming(""):
            found = self.scene_sources | plugin_sources(plugin_targets(self.settings, *scenarios))
            found |= file_sources(self.settings, *scenarios) | policy_sources(scenarios)
            if "driver" in self.settings and not isinstance(getattr(self.plan, "driver", None), Policy):
                found |= array_sources(self.config.driver, lambda: build(self.config.driver, "driver"))
        return found

    @cached_property
    def scene_sources(self) -> Sources:
        record = self._scene_record
        with blaming(""):
            found = data_sources(self.scene) | plugin_sources(plugin_targets(record)) | file_sources(record)
            return found | array_sources(record, lambda: build(self.randomization.nominal, "scene"))

    def differences_from(self, folder: DatasetFolder) -> str:
        return differences(completed(folder.settings) | {"sources": None}, self.settings)

    def find_folder(self) -> DatasetFolder | None:
        """The dataset at `out`, if there is one. Refuses one that has other settings."""
        folder = DatasetFolder.find(self.out)
        if folder and (differing := self.differences_from(folder)):
            self.refuse(folder, differing)
        return folder

    def refuse(self, folder: DatasetFolder, differing: str) -> NoReturn:
        check_models(folder.settings["scene"], self.out, folder.versions())
        if "reader_version (1 there, 2 here)" in differing:
            with blaming(str(self.out)):  # the map says what is wrong with it
                rebuild(folder.settings["scene"], "scene", folder.path).terrain.survey_lines()
        raise InputError(f"{self.out} was collected with other settings: {differing}; match them or choose a new out=")

    def specs(self, shard: int) -> Iterator[EpisodeSpec]:
        """The shard's episodes that this run is to cover."""
        return map(self.with_draws, self.undrawn_specs(shard))

    def with_draws(self, spec: EpisodeSpec) -> EpisodeSpec:
        return dataclasses.replace(spec, drawn=self.randomization.draw(origin_of(spec.scenario, spec.episode_id)))

    @cached_property
    def covered_sizes(self) -> list[int]:
        """How many episodes this run is to cover, in each of its shards."""
        sizes = self.plan.shard_sizes()
        return [len(range(sizes[shard])[self.covered]) for shard in self.shards]

    def nth_spec(self, number: int) -> EpisodeSpec:
        """Counting through the episodes that this run is to cover."""
        left = number
        for shard, size in zip(self.shards, self.covered_sizes, strict=True):
            if 0 <= left < size:
                return self.with_draws(next(islice(self.undrawn_specs(shard), left, None)))
            left -= size
        raise InputError(f"the plan has no episode number={number}; count from 0, or raise episodes")

    def spec_of(self, scenario: Json) -> EpisodeSpec:
        """For a scenario from outside the plan, which it checks."""
        with blaming("scenario", joiner=": "):
            trust(targets_in(scenario))
            checked = self.scene.checked_scenario(storable(scenario))
        warn_of_doubts(self.scene, [checked])
        split = split_of(checked["name"], self.config.validation_ratio)
        return self.with_draws(EpisodeSpec(checked["name"], split, 0, checked))

    def scene_for(self, spec: EpisodeSpec) -> Scene:
        return self._built_anew(spec.drawn).composed() if spec.drawn else self.scene

    def scene_as_its_files_are_now(self) -> tuple[Json, Sources]:
        """Its record, which has the digests of maps and meshes, and those of its plugins' files."""
        record = recorded(self._built_anew({}), self.randomization.nominal, "scene")
        return record, file_sources(record)

    def _built_anew(self, drawn: Json) -> SceneSettings:
        settings = with_values(self.randomization.nominal, drawn)
        # A vehicle has read its files once, and a new one would read them again.
        vehicle = getattr(self.scene_settings, "vehicle", None)
        return build(settings | ({"vehicle": vehicle} if isinstance(vehicle, VehicleFiles) else {}), "scene")

    def wanted_ids(self, shard: int) -> set[str]:
        return set(self.plan.episode_ids(shard)[self.covered])

    @property
    def terrain(self) -> Terrain | None:
        terrain = getattr(self.scene_settings, "terrain", None)
        return terrain if isinstance(terrain, Terrain) else None

    def survey_lines(self) -> list[str]:
        """How the user's files were understood: the vehicle, the maps and the drives."""
        with blaming(""):
            vehicle = self.scene.survey_lines(self.config.dry_run)
            return [*vehicle, *(self.terrain.survey_lines() if self.terrain else ()), *self._readings]

    def check_installation(self) -> None:
        with blaming(""):
            self.scene.check_installation()

    def check_runnable(self) -> None:
        if not self.config.dry_run:
            self.check_installation()
            if changed := self._changed_sources():
                message = "%s changed since %s was begun; each episode's sidecar has the digests that it was made with"
                logging.getLogger(__name__).warning(message, changed, self.out)

    def missing_ids(self, folder: DatasetFolder, shard: int, planned: int) -> set[str] | None:
        """The wanted episodes that the folder lacks, or None if the shard is complete with `planned` episodes."""
        done = (stored := folder.shard(shard)).whole_ids()
        return None if stored.is_complete(planned, done) else self.wanted_ids(shard) - done

    def description(self, settings: Json, sources: Sources) -> Json:
        """For a dataset's manifest."""
        return {
            "name": settings["name"],
            "config_name": self.config_name,
            "kind": self.scene_settings.KIND,
            "settings": settings | {"sources": sources},
            "index_keys": self.scene.index_keys,
            "columns": describe_schema(self.scene.schema()),
        }

    def open_folder(self) -> DatasetFolder:
        check_links(self.out, [*WRITTEN_FOLDERS, *(f"shard_{number:03d}" for number in self.shards)])
        folder = DatasetFolder.create(self.out, self.description(self.settings, self.sources), self.scene.assets())
        self._changed_sources()  # another run may have come first
        folder.add_assets(self.scene.assets())
        folder.record_plan(self.plan.shard_sizes())
        folder.tidy()
        return folder

    def undrawn_specs(self, shard: int) -> Iterator[EpisodeSpec]:
        return islice(self.plan.specs(shard), self.covered.start, self.covered.stop, self.covered.step)

    def _default_out(self, names: Names) -> Path:
        """The ids of a recipe or a file are fixed, so only their folder can show the ground."""
        drawn = not (self.config.dataset or self.config.scenario_file)
        start = [names.stream, f"seed{self.config.seed or 0}"] if drawn else [self.plan.name, *names.ground]
        return Path("datasets", "_".join([*start, *names.variant]))

    def _changed_sources(self) -> str:
        """Those that the user allows. Any other difference from the folder is refused."""
        folder = self.find_folder()
        changed = changed_sources(recorded_sources(folder.settings), self.sources) if folder else ""
        if changed and not self.config.allow_changed_sources:
            raise InputError(
                f"{changed} changed since {self.out} was begun; undo that or choose a new out=, "
                "or if no row depends on the change, add allow_changed_sources=true"
            )
        return changed

    def _recipe_plan(self) -> tuple[Plan, Json]:
        request, config = self.request, self.config
        source = f"dataset={self.config_name}"
        self._refuse_keys(source, "episodes", "shards", "driver", "scenario_file", *_OF_DRAWN_PLANS)
        # The recipe's ids must not stand for episodes on other ground.
        for group in request.given.intersection(SETTINGS):
            if request.choices.get(group) != compose(request.collector, [source], request.config_dir).choices.get(
                group
            ):
                self._refuse_keys(source, group)
        assert config.dataset
        recipe = build_own(config.dataset, "dataset", Recipe)
        too_large = recipe.shards > MOST_SHARDS or recipe.episodes_per_shard > _MOST_IN_A_RECIPES_SHARD
        if too_large or sum(recipe.shard_sizes()) > MOST_EPISODES:
            raise InputError(
                f"a recipe may have {MOST_SHARDS:,} shards of {_MOST_IN_A_RECIPES_SHARD:,} episodes, and "
                f"{MOST_EPISODES:,} in all; lower dataset.shards or dataset.episodes_per_shard"
            )
        if recipe.episode_split(0, 0, config.seed):
            self._refuse_keys(source, "validation_ratio")
        name = f"{self.config_name}_published" + ("" if config.seed is None else f"_seed{config.seed}")
        settings: Json = {"seed": config.seed, "dataset": recorded(recipe, config.dataset, "dataset")}
        return RecipePlan(name, config.validation_ratio, recipe, config.seed), settings

    def _listed_plan(self) -> tuple[Plan, Json]:
        self._refuse_keys("scenario_file", "episodes", "driver", *_OF_DRAWN_PLANS)
        config, path = self.config, Path(self.config.scenario_file or "").expanduser()
        listed = read_scenarios(
            path, self.scene, config.drive, self._scene_record.get("terrain"), config.trust, self._readings
        )
        listed = [_in_its_parents_split(scenario, config.validation_ratio) for scenario in listed]
        if len({scenario["name"].casefold() for scenario in listed}) < len(listed):
            raise InputError(f"{path} has a branch whose name in its parent's split is taken; rename one")
        name = f"{self.config_name}_{re.sub(r'[^\w-]+', '_', path.absolute().stem)}"
        settings = {"shards": config.shards, "scenario_file": f"sha256:{fingerprint({'scenarios': listed})}"}
        return ListedPlan(name, config.validation_ratio, len(listed), config.shards, listed), settings

    def _drawn_plan(self) -> tuple[Plan, Json]:
        config = self.config
        seed, driver = config.seed or 0, self.request.driver or build_own(config.driver, "driver", Driver)
        note_shared_arrays([type(driver)])
        stream = self._names.stream
        described = recorded(driver, config.driver, "driver") if dataclasses.is_dataclass(driver) else {}
        settings: Json = {"seed": seed, "shards": config.shards, "driver": described}
        settings |= {"start": config.start} if config.start else {}
        name, sizes = f"{stream}_seed{seed}", (config.episodes, config.shards)
        plan = DrawnPlan(
            name, config.validation_ratio, *sizes, driver, seed, stream, self._start, bool(self.request.driver)
        )
        timing = {"after_s": config.branch_after_s, "duration_s": config.branch_duration_s}
        timing = {key: value for key, value in timing.items() if value is not None}
        if not config.branches:
            if timing:
                raise InputError(f"branch_{next(iter(timing))} has no effect without branches; add branches=4, say")
            return plan, settings
        if not isinstance(self.scene, SteppedScene):
            raise InputError("this scene has no world that could be saved, and so no branches; leave the key out")
        if config.episodes * (1 + config.branches) > MOST_EPISODES:
            raise InputError(f"with its branches the plan has over {MOST_EPISODES:,} episodes; lower episodes")
        settings |= {"branches": config.branches} | {f"branch_{key}": value for key, value in timing.items()}
        return BranchedPlan(name, config.validation_ratio, plan, config.branches, timing), settings

    @cached_property
    def _start(self) -> dict[str, Distribution]:
        given = (self.config.start or {}).items()
        return {
            key: parsed(f"start.{key}", each if isinstance(each, dict) else {"choice": [each]}) for key, each in given
        }

    def _check_scenarios(self) -> None:
        """The first, and for a start that is drawn, its extremes."""
        scenarios = list(islice(self.plan.scenarios(self.shards[0]), 2 if self.config.branches else 1))
        starts = [{key: value} for key, each in self._start.items() for value in each.extremes()]
        with blaming("the plan's first scenario", joiner=": "):
            for scenario in [*scenarios, *(scenarios[0] | {"start": start} for start in starts)]:
                self.scene.checked_scenario(storable(scenario))

    def _refuse_keys(self, source: str, *keys: str) -> None:
        for key in sorted(self.request.given):
            if key.partition(".")[0] in keys:
                raise InputError(
                    f"{key} does not go with {source}; leave it out (shard= and limit= run part of a plan)"
                )


def _in_its_parents_split(scenario: Json, validation_ratio: float) -> Json:
    """A branch's id was chosen for the ratio of the run that planned it, which may not be this run's."""
    name = scenario["name"]
    split = split_of(origin_of(scenario, name), validation_ratio)
    is_there = split_of(name, validation_ratio) == split
    return scenario if is_there else scenario | {"name": name_in_split(name, split, validation_ratio)}
