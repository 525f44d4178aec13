"""A scene's world, stepped by an agent."""

import difflib
import math
import multiprocessing
import numbers
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from collect_base.types import Floats, Integers, Json
from collectors.envs import spaces
from collectors.envs.attempt import Attempt
from collectors.envs.rewards import Present, Reward, goal_of, judged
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
from scenarios.health.endings import GOAL, OUT_OF_BOUNDS, SUCCESS, TIME_LIMIT, check_start
from scenarios.rollout import roll_out
from scenarios.stepped import SteppedScene
from scenarios.world import World

# After these the task would have gone on. All other ends are terminal.
_TRUNCATING = TIME_LIMIT, OUT_OF_BOUNDS
_OPTIONS = "episode", "scenario", "start"
_KEYWORDS = "observe", "control_step_s", "reward", "duration_s", "render_mode"
_EPISODES = 10**6
_VIEW = "side_1"


class Snapshot(NamedTuple):
    settings: str
    attempt: Attempt
    world: object


class Rollouts(NamedTuple):
    """The first two are by sample and step. After its `steps`, a sample's observation stays, and it earns 0."""

    observed: Any
    rewards: Floats
    steps: Integers
    end_reasons: list[str | None]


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
        ground = scene.ground("any")  # numpy abbreviates a terrain object's arrays
        grids = (ground.heights_m, ground.frictions.values) if ground else ()
        # The record has the digests of a vehicle's files and of meshes.
        self._contents = self.collection.settings["scene"], file_sources(self.collection.settings["scene"])
        described = self.collection.scene_settings, self._contents, [zlib.crc32(grid.ravel().data) for grid in grids]
        self._settings = f"{described!r} {self._held}"
        self._stamps = input_stamps(self.collection.randomization.nominal)
        self._world: World | None = None
        self.attempt: Attempt | None = None
        self.action_columns = list(scene.action.columns)
        self._flat, columns = flat, spaces.observation_space(scene, self._observed)
        self.observation_space = spaces.flat_space(columns) if flat else columns
        self.action_space = spaces.action_space(scene)
        modes = ["rgb_array"] if _VIEW in scene.schema().names else []
        if render_mode not in (None, *modes):
            raise InputError(f"there is no render_mode={render_mode}; only a tabletop with cameras has one, rgb_array")
        self.metadata = {"render_modes": modes, "render_fps": 1 / self.control_step_s}
        self._spec_for({}, 0)

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Any, Json]:
        super().reset(seed=seed)
        episodes = _EPISODES if isinstance(self.collection.plan, DrawnPlan) else sum(self.collection.covered_sizes)
        spec = self._spec_for(options or {}, int(self.np_random.integers(episodes)))
        if self._world is None:
            self.collection.check_installation()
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
        return self.observe(), self._info(self.attempt) | {
            f"drawn_{key.replace('.', '_')}": each for key, each in spec.drawn.items()
        }

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Json]:
        world, attempt = self._running()
        if attempt.end_reason:
            raise gymnasium.error.ResetNeeded(
                f"the episode has ended as {attempt.end_reason}; call reset() or restore()"
            )
        command, last = self._command(action), attempt.ticks.stop - self._scene.CLOSING_TICKS
        self.attempt = None  # if this is interrupted, the world and the actions no longer agree
        world.advance(np.full((min(self._held, last - world.tick), len(command)), command))
        world.look()
        broke_off = world.end and world.end.tick < attempt.ticks.stop
        end_reason = world.end.reason if world.end and broke_off else TIME_LIMIT if world.tick >= last else None
        # The step counts even if its reward fails.
        self.attempt = attempt._replace(steps=attempt.steps.then(command, math.nan), end_reason=end_reason)
        attempt, reward, success = self._judged(attempt, command)
        end_reason = SUCCESS if success and not broke_off else end_reason
        self.attempt = attempt._replace(steps=attempt.steps.then(command, reward), end_reason=end_reason)
        truncated = end_reason in _TRUNCATING
        return self.observe(), reward, bool(end_reason) and not truncated, truncated, self._info(self.attempt)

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

    def render(self) -> Any:
        if self.render_mode and not self.metadata["render_modes"]:
            raise InputError("only a tabletop with cameras can be rendered")
        return self._running()[0].value(_VIEW) if self.render_mode else None

    def snapshot(self) -> Snapshot:
        """It can be pickled, and restored any number of times in an environment with the same settings."""
        world, attempt = self._running()
        return Snapshot(self._settings, attempt, world.snapshot())

    def restore(self, saved: Snapshot) -> None:
        if not isinstance(saved, Snapshot) or saved.settings != self._settings:
            raise InputError("this is no snapshot of an environment with these settings; make both in the same way")
        world, spec = self._world, saved.attempt.spec
        if not (world and self.attempt and self.attempt.spec == spec and world.restore(saved.world)):
            self._start(spec).restore(saved.world)
        self.attempt = saved.attempt

    def rollouts(self, saved: Snapshot, actions: ArrayLike) -> Rollouts:
        """Try each sample's steps of actions from that snapshot. The environment then stands where it stood."""
        actions, size = np.asarray(actions, float), math.prod(self.action_space.shape or ())
        if actions.ndim != 3 or actions.shape[2] != size or not actions.size or not np.isfinite(actions).all():
            raise InputError(f"actions has the shape {actions.shape}; give finite numbers as (samples, steps, {size})")
        before, (samples, steps, _) = self.snapshot() if self.attempt else saved, actions.shape
        seen, rewards, taken, reasons = [], np.zeros((samples, steps)), np.zeros(samples, int), []
        try:
            for sample in range(samples):
                self.restore(saved)
                info: Json = {"end_reason": None}
                for step, action in enumerate(actions[sample]):
                    if not info["end_reason"]:
                        observation, rewards[sample, step], _, _, info = self.step(action)
                        taken[sample] += 1
                    seen.append(observation)
                reasons.append(info["end_reason"])
        finally:
            self.restore(before)
        return Rollouts(spaces.stacked(seen, (samples, steps)), rewards, taken, reasons)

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

    def _command(self, action: Any) -> Floats:
        return self._scene.action.clamped(action, "the action is")

    def _judged(self, attempt: Attempt, command: Floats) -> tuple[Attempt, float, bool]:
        """With the step's reward, and whether it has succeeded."""
        return attempt, *judged(self._reward(Present(self._read), command.copy()) if self._reward else 0.0)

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
        self.close()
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

    def _info(self, attempt: Attempt) -> Json:
        ended = {"end_reason": attempt.end_reason, "is_success": attempt.end_reason in (SUCCESS, GOAL)}
        return {"episode_id": attempt.spec.episode_id, **ended}
