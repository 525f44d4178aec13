"""A scene's world, stepped by an agent."""

import copy
import difflib
import functools
import math
import multiprocessing
import numbers
import zlib
from collections.abc import Sequence
from typing import Any, Self

import gymnasium
import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from collect_base.types import Floats, Json
from collectors.envs import spaces
from collectors.envs.attempt import Attempt
from collectors.envs.rewards import Present, Reward, goal_of, judged
from collectors.envs.snapshots import NO_SNAPSHOT, Settings, Snapshot, adopted_spec
from collectors.envs.together import Rollouts, rolled_out
from collectors.errors import InputError, suggestion
from collectors.run.collection import Collection
from collectors.run.components import blaming
from collectors.run.episode import tabulated
from collectors.run.held import input_stamps
from collectors.run.keywords import Folder, request_of
from collectors.run.plans import DrawnPlan, with_start
from collectors.run.sources import file_sources
from collectors.store.spec import EpisodeSpec
from scenarios import Episode
from scenarios.continuations import split_continuation
from scenarios.convoy import Convoy
from scenarios.health.endings import GOAL, OUT_OF_BOUNDS, SUCCESS, TIME_LIMIT, check_start
from scenarios.rollout import roll_out
from scenarios.stepped import SteppedScene
from scenarios.world import World

# After these the task would have gone on. All other ends are terminal.
TRUNCATING = TIME_LIMIT, OUT_OF_BOUNDS
_OPTIONS = "episode", "scenario", "start"
_KEYWORDS = "observe", "control_step_s", "reward", "duration_s", "render_mode"
_EPISODES = 10**6


class ChronoEnv(gymnasium.Env[Any, Any]):
    """`overrides` and the keywords that are not named here are the collector's settings."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 25}  # noqa: RUF012 (Gymnasium's own attribute)

    def __init__(
        self,
        collector: str,
        overrides: Sequence[str] = (),
        *,
        observe: Sequence[str] | None = None,
        flat: bool = False,
        control_step_s: float | None = None,
        reward: Reward | None = None,
        duration_s: float | None = None,
        render_mode: str | None = None,
        config_dir: Folder | None = None,
        **keys: Any,
    ) -> None:
        """It starts no world and no OpenGL, so that a vector environment can fork after it."""
        if multiprocessing.parent_process():
            threadpool_limits(1, "blas")  # conda's OpenBLAS hangs on the threads that a fork has left behind
        overrides = [overrides] if isinstance(overrides, str) else overrides
        for key in keys:
            if meant := difflib.get_close_matches(key, _KEYWORDS, n=1, cutoff=0.8):
                raise InputError(f"there is no keyword {key}; did you mean {meant[0]}?")
        self.collection = Collection(request_of(collector, overrides, config_dir, keys))
        if not isinstance(scene := self.collection.scene, SteppedScene):
            raise InputError(f"the scene of {collector} only simulates whole episodes; choose one that starts a world")
        if self.collection.config.branches:
            raise InputError("branches is for collecting; leave it out, and use snapshot() and restore()")
        for key, value in (("control_step_s", control_step_s), ("duration_s", duration_s)):
            if value is not None and not (isinstance(value, numbers.Real) and 0 < float(value) < math.inf):
                raise InputError(f"{key}={value!r} should be a number of seconds above 0")
        if reward is not None and not callable(reward):
            raise InputError("reward should be a function of the present columns and the action")
        self.control_step_s, self.render_mode = control_step_s or scene.control_step_s, render_mode
        with blaming(""):
            self._held = scene.ticks_in(self.control_step_s, "control_step_s")
            self._observed = scene.observable(scene.observed if observe is None else observe)
        self._scene: SteppedScene[Any] = scene
        self._reward, self._duration_s, self._readable = reward, duration_s, set(self._observed)
        # The record has the digests of a vehicle's files and of meshes.
        self._contents = self.collection.settings["scene"], file_sources(self.collection.settings["scene"])
        self._settings = self._own_settings()
        self._stamps = input_stamps(self.collection.randomization.nominal)
        self._world: World | None = None
        self.attempt: Attempt | None = None
        self._agents_action, self._twins, self._is_checked = scene.action, list[ChronoEnv](), False
        self.action_columns = list(scene.action.columns)
        self._flat, columns = flat, spaces.observation_space(scene, self._observed)
        self.observation_space = spaces.flat_space(columns) if flat else columns
        self.action_space = spaces.action_space(scene)
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"there is no render_mode={render_mode}; choose rgb_array")
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": 1 / self.control_step_s}
        self._spec_for({}, 0)

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Any, Json]:
        super().reset(seed=seed)
        episodes = _EPISODES if isinstance(self.collection.plan, DrawnPlan) else sum(self.collection.covered_sizes)
        spec = self._spec_for(options or {}, int(self.np_random.integers(episodes)))
        if not self._is_checked:
            self.collection.check_installation()
            self._is_checked = True
        world = self._start(spec)
        ticks = self._scene.ticks(spec.scenario)
        if ticks.start:
            roll_out(world, self._scene.pilot(spec.scenario, world), ticks.start, lambda _: None, keep_rows=False)
        world.look()
        if world.end:
            check_start(world.end.reason, 0, "reset to another episode or start")
            raise ValueError(f"{spec.episode_id} ends as {world.end.reason} in its warm-up; reset to another episode")
        self.attempt = Attempt(spec, ticks)
        self.attempt = self._begun(self.attempt)
        return self.observe(), self.info | {f"drawn_{key.replace('.', '_')}": each for key, each in spec.drawn.items()}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Json]:
        self.check_can_step()
        command = self._commands(self._agents_action.clamped(action, "the action is"))
        world, ticks = self.begin_step()
        world.advance(np.full((ticks, len(command)), command))
        world.look()
        reward, truncated = self.finish_step(command), self.end_reason in TRUNCATING
        return self.observe(), reward, bool(self.end_reason) and not truncated, truncated, self.info

    def check_can_step(self) -> None:
        if end_reason := self._running()[1].end_reason:
            raise gymnasium.error.ResetNeeded(f"the episode has ended as {end_reason}; call reset() or restore()")

    def commands_of(self, actions: ArrayLike, leading: tuple[int, ...] | int) -> Floats:
        """Of an array of actions with these first axes, or with so many."""
        low, high = self._agents_action.low, self._agents_action.high
        try:
            values = np.asarray(actions, float)
        except (TypeError, ValueError):
            values = np.empty(0)
        is_shaped = values.ndim == leading + 1 if isinstance(leading, int) else values.shape[:-1] == leading
        if not (is_shaped and values.size and values.shape[-1] == len(low) and np.isfinite(values).all()):
            wanted = "samples, steps" if isinstance(leading, int) else ", ".join(map(str, leading))
            raise InputError(f"actions has the shape {values.shape}; give finite numbers as ({wanted}, {len(low)})")
        return self._commands(np.minimum(np.maximum(values, low), high))

    def begin_step(self) -> tuple[World, int]:
        """The world, and the ticks by which the caller must advance it before it looks and calls `finish_step`."""
        world, self._stepping = self._running()
        self.attempt = None  # if this is interrupted, the world and the actions no longer agree
        return world, min(self._held, self._stepping.ticks.stop - self._scene.CLOSING_TICKS - world.tick)

    def finish_step(self, command: Floats) -> float:
        """Returns the reward."""
        world, attempt = self._world, self._stepping
        assert world
        broke_off = world.end and world.end.tick < attempt.ticks.stop
        is_late = world.tick >= attempt.ticks.stop - self._scene.CLOSING_TICKS
        end_reason = world.end.reason if world.end and broke_off else TIME_LIMIT if is_late else None
        # The step counts even if its reward fails.
        self.attempt = attempt.after(attempt.steps.then(command, math.nan if self._is_judged else 0.0), end_reason)
        if not self._is_judged:
            return 0.0
        attempt, reward, success = self._judged(attempt, command)
        end_reason = SUCCESS if success and not broke_off else end_reason
        self.attempt = attempt.after(attempt.steps.then(command, reward), end_reason)
        return reward

    @property
    def end_reason(self) -> str | None:
        return self._running()[1].end_reason

    @property
    def episode_id(self) -> str:
        return self._running()[1].spec.episode_id

    @property
    def info(self) -> Json:
        end_reason = self.end_reason
        return {"episode_id": self.episode_id, "end_reason": end_reason, "is_success": end_reason in (SUCCESS, GOAL)}

    @functools.cached_property
    def convoy(self) -> Convoy:
        return self._scene.convoy()

    def twin(self) -> Self:
        """Another environment with these settings, which is quicker than making one."""
        twin = copy.copy(self)
        vars(twin).pop("convoy", None)
        twin._world = twin.attempt = twin._np_random = twin._np_random_seed = None
        twin._twins, twin.action_space, twin.metadata = [], copy.deepcopy(self.action_space), dict(self.metadata)
        return twin

    @property
    def goal(self) -> Json | None:
        return goal_of(self._reward) if self._reward else None

    @property
    def route(self) -> Floats | None:
        """The present episode's waypoints, as rows of x, y and speed. The last is its goal."""
        route = getattr(self._running()[0], "route", None)
        return np.array(route.waypoints) if route else None

    def observe(self) -> Any:
        """The observation that the last `reset` or `step` gave, or that a restored snapshot had."""
        seen = self._running()[0].observe(self._observed)
        return spaces.flattened(seen) if self._flat else seen

    def observe_together(self, convoy: Convoy, envs: Sequence[Self]) -> Any:
        """The observations of these twins, along a first axis."""
        seen = convoy.observe([each._running()[0] for each in envs], self._observed)
        return spaces.flattened(seen, (len(envs),)) if self._flat else seen

    def render(self) -> Any:
        return self._running()[0].picture() if self.render_mode else None

    def snapshot(self) -> Snapshot:
        """It can be pickled, and restored any number of times in an environment with the same settings."""
        world, attempt = self._running()
        return Snapshot(self._settings, attempt, world.snapshot())

    def restore(self, saved: Snapshot) -> None:
        """A vehicle's friction, soil and payload may differ, and this environment's then hold from here on."""
        if not isinstance(saved, Snapshot):
            raise InputError(f"{NO_SNAPSHOT}; give what snapshot() returned")
        spec, is_foreign = saved.attempt.spec, False
        if saved.settings.exact != self._settings.exact:
            spec = adopted_spec(saved, self._settings, self.collection, self._scene)
            is_foreign = saved.settings.nominal != self._settings.nominal or spec != saved.attempt.spec
        world = self._world if self.attempt and self.attempt.spec == spec else None
        if is_foreign:
            try:
                (world or self._start(spec)).adopt(saved.world)
            except ValueError as error:
                raise InputError(f"{NO_SNAPSHOT}: {error}; make both in the same way") from None
        elif not (world and world.restore(saved.world)):
            self._start(spec).restore(saved.world)
        self.attempt = saved.attempt._replace(spec=spec, is_adopted=saved.attempt.is_adopted or is_foreign)

    def rollouts(self, saved: Snapshot, actions: ArrayLike) -> Rollouts:
        """Try each sample's steps of actions from that snapshot. The environment then stands where it stood."""
        commands, size = self.commands_of(actions, 2), self.convoy.SIZE
        if isinstance(saved, Snapshot) and saved.attempt.end_reason:
            raise InputError(f"the snapshot's episode has ended as {saved.attempt.end_reason}; take an earlier one")
        self._twins += [self.twin() for _ in range(min(size, len(commands)) - len(self._twins))]
        for twin in self._twins:
            twin._reward = self._reward
        return rolled_out(self.convoy, self._twins, saved, commands)

    def rows(self) -> pa.Table:
        """The episode so far, as a collector would store it. A row is complete once its action is known."""
        world, attempt = self._running()
        spec, episode = self._episode_in(world, attempt, is_over=bool(attempt.end_reason))
        return tabulated(self._scene, spec, episode).table

    def recorded(self, attempt: Attempt) -> tuple[EpisodeSpec, Episode]:
        """The attempt as a whole episode, and the spec that gives it again."""
        if self._world and attempt is self.attempt:
            return self._episode_in(self._world, attempt, is_over=True)
        self.check_files()  # the world has moved on, or was interrupted
        spec = attempt.as_spec(self._scene, self.control_step_s, attempt.ticks_so_far(self._scene, self.control_step_s))
        return spec, self.collection.scene_for(spec).simulate(spec.scenario, lambda _: None)

    def check_files(self) -> None:
        """Maps, meshes and a plugin's files are read again for later episodes."""
        now = input_stamps(self.collection.randomization.nominal)
        if touched := now.items() ^ self._stamps.items():
            if self.collection.scene_as_its_files_are_now() != self._contents:
                raise InputError(f"{min(touched)[0]} has changed since this environment was made; make it anew")
            self._stamps = now

    def _begun(self, attempt: Attempt) -> Attempt:
        return attempt

    @property
    def _is_judged(self) -> bool:
        return self._reward is not None

    def _commands(self, actions: Floats) -> Floats:
        """Of an agent's actions, which lie along the last axis and within their bounds."""
        return actions

    def _judged(self, attempt: Attempt, command: Floats) -> tuple[Attempt, float, bool]:
        """With the step's reward, and whether it has succeeded."""
        assert self._reward
        return attempt, *judged(self._reward(Present(self._read), command.copy()))

    def _own_settings(self, task: str = "") -> Settings:
        ground, (record, files) = self._scene.ground("any"), self._contents
        grids = (ground.heights_m, ground.frictions.values) if ground else ()  # numpy abbreviates an object's arrays
        checksums, rest = [zlib.crc32(grid.ravel().data) for grid in grids], f"{files!r} {self._held} {task}"
        nominal = f"{self.collection.scene_settings!r} {record!r} {checksums} {rest}"
        drawn = self.collection.randomization.settings.get("randomize", {}) | {"seed": None}
        return Settings(f"{nominal} {drawn}", nominal, record, rest)

    def _episode_in(self, world: World, attempt: Attempt, is_over: bool) -> tuple[EpisodeSpec, Episode]:
        scene, ticks, closing = self._scene, attempt.ticks, 0
        if attempt.steps and not (world.end and world.end.tick < ticks.stop):
            ticks = attempt.ticks_so_far(scene, self.control_step_s)
            closing = ticks.stop - world.tick if is_over else 0
        spec = attempt.as_spec(scene, self.control_step_s, ticks)
        saved = world.snapshot() if closing else None
        world.advance(np.tile(world.last_command, (closing, 1)))
        try:
            return spec, scene.episode(spec.scenario, world, ticks)
        finally:
            if closing:
                world.restore(saved)

    def close(self) -> None:
        for twin in self._twins:
            twin.close()
        self._end_world()

    def _end_world(self) -> None:
        if self._world:
            self._world.close()
        self._world = self.attempt = None

    def _spec_for(self, options: Json, drawn_number: int) -> EpisodeSpec:
        """One of the plan's episodes keeps its warm-up if it is asked for by number, and so can be repeated."""
        for key in options.keys() - set(_OPTIONS):
            raise InputError(f"reset has no option {key}; {suggestion(str(key), _OPTIONS)}")
        number, plan = options.get("episode", drawn_number), self.collection.plan
        if not isinstance(number, numbers.Integral) or number < 0:
            raise InputError(f"the option episode={number!r} should be an episode's number, from 0")
        if "scenario" in options:
            if not isinstance(options["scenario"], dict):
                raise InputError("the option scenario should be a dict, with the keys of an entry in a scenario file")
            if "branch" in options["scenario"]:
                raise InputError("the option scenario is a branch; reset to its parent, and step to its first row")
            scenario = self.collection.spec_of({"name": f"episode_{number}", **options["scenario"]}).scenario
        else:
            scenario = (
                plan.scenario(int(number))
                if isinstance(plan, DrawnPlan)
                else self.collection.nth_spec(int(number)).scenario
            )
        keeps_warm_up = bool(options.keys() & {"episode", "scenario"}) and "start" not in options
        scenario = with_start(scenario, options["start"]) if "start" in options else scenario
        with blaming("duration_s" if self._duration_s and "start" not in options else "scenario", joiner=": "):
            scenario = self._scene.retimed(split_continuation(scenario)[0], self._duration_s, keeps_warm_up)
        spec = self.collection.spec_of(scenario)
        ticks = self._scene.ticks(spec.scenario)
        if ticks.stop - self._scene.CLOSING_TICKS <= ticks.start:
            raise InputError("the episode is too short for a step; raise duration_s")
        return spec

    def _start(self, spec: EpisodeSpec) -> World:
        self.check_files()
        self._end_world()
        scene = self.collection.scene_for(spec)
        assert isinstance(scene, SteppedScene)
        self._scene, self._world = scene, scene.start(spec.scenario, lambda _: None)
        assert self._world
        return self._world

    def _running(self) -> tuple[World, Attempt]:
        if self._world is None or self.attempt is None:
            raise gymnasium.error.ResetNeeded("there is no episode yet; call reset() or restore()")
        return self._world, self.attempt

    def _read(self, name: str) -> Any:
        if name not in self._readable:
            self._readable.update(self._scene.observable([name]))
        return self._running()[0].value(name)
