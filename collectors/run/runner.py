"""Run whatever a collection still lacks."""

import itertools
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from collectors.errors import InputError
from collectors.health import Health
from collectors.run.collection import Collection
from collectors.run.episode import EpisodeWriter, installed_versions, recorded_spec
from collectors.run.headway import check_headway
from collectors.run.progress import RunProgress, speed_text
from collectors.run.records import completed, rebuild
from collectors.run.shard_files import listed, write_config, write_index
from collectors.run.sources import plugin_targets
from collectors.run.workers import Task, Workers, usable_cpus
from collectors.store.spec import EpisodeSpec
from scenarios.health.endings import counted
from scenarios.stepped import SteppedScene

# For each worker. One by one they take about as long as compiling for lanes does.
_STEPS_THAT_REPAY_LANES = 4_000_000


@dataclass
class Summary:
    already_done: int = 0
    failed: int = 0
    rows: int = 0
    simulated_s: float = 0.0
    elapsed_s: float = 0.0
    end_reasons: Counter[str] = field(default_factory=Counter)
    health: Health = field(default_factory=Health)

    def lines(self) -> list[str]:
        lines = []
        if written := self.end_reasons.total():
            reasons = counted(self.end_reasons)
            speed = speed_text(self.simulated_s, self.elapsed_s)
            lines.append(
                f"Wrote {written:,} episodes ({reasons}) and {self.rows:,} rows in {self.elapsed_s:.0f} s, {speed}."
            )
            lines.append(f"Their health: {self.health.text()}.")
        if self.already_done:
            lines.append(f"{self.already_done:,} episodes were already done.")
        if self.failed:
            lines.append(
                f"{self.failed:,} episodes failed, as recorded in shard_*/failures. The same command tries only those."
            )
        return lines


class Runner:
    def __init__(self, collection: Collection) -> None:
        self._collection, self._config = collection, collection.config
        self._folder = collection.open_folder()
        # An earlier run may have asked for more episodes, and a shard is complete only with those.
        self._plan = collection.plan.grown_to(sum(self._folder.shard_sizes()))
        self._sizes = self._plan.shard_sizes()
        self._asked_sizes = collection.plan.shard_sizes()
        self._summary = Summary()
        self._pending: dict[int, set[str]] = {}

    def run(self) -> Summary:
        started_s = time.monotonic()
        for shard in self._collection.shards:
            self._find_pending(shard)
        if self._pending:
            check_headway(self._folder, self._config, sum(map(len, self._pending.values())))
            self._simulate()
        self._folder.check_in_place()
        self._summary.elapsed_s = time.monotonic() - started_s
        return self._summary

    def _find_pending(self, number: int) -> None:
        missing = self._collection.missing_ids(self._folder, number, self._sizes[number])
        self._summary.already_done += len(range(self._asked_sizes[number])[self._collection.covered]) - len(
            missing or ()
        )
        if missing is None:
            self._folder.shard(number).tidy()
        elif missing:
            self._pending[number] = missing
        else:
            self._complete_if_whole(number)

    def _simulate(self) -> None:
        def specs() -> Iterator[EpisodeSpec]:
            for number, missing in list(self._pending.items()):
                self._folder.shard(number).index_path.unlink(missing_ok=True)
                self._write_config(number)
                yield from (spec for spec in self._collection.specs(number) if spec.episode_id in missing)

        episodes = sum(map(len, self._pending.values()))
        jobs = min(self._config.jobs or max(usable_cpus() // self._config.threads, 1), episodes)
        # Damaged assets are one error here, and would be a failure for every episode in the workers.
        rebuild(self._folder.settings["scene"], "scene", self._folder.path)
        plugins, first = plugin_targets(self._collection.settings), next(remaining := specs())
        steps = self._collection.scene.planned_rows(first.scenario) * self._collection.scene.simulation.steps_per_row
        work = EpisodeWriter(
            self._folder,
            installed_versions(),
            self._collection.sources,
            plugins,
            self._config.allow_changed_sources,
            compiles_lanes=steps * episodes / jobs >= _STEPS_THAT_REPAY_LANES,
        )
        tasks = (Task(spec, self._company(spec)) for spec in itertools.chain([first], remaining))
        workers = Workers(work, jobs, self._config.threads, self._config.stall_timeout_s)
        with closing(RunProgress(episodes)) as progress, workers:
            progress.say(f"Collecting {episodes:,} episodes into {self._folder.path} with jobs={jobs}")
            for outcome in workers.run(tasks, lambda under_way: self._beat(under_way, progress)):
                self._account_for(outcome, progress)

    def _company(self, spec: EpisodeSpec) -> int:
        """Users' classes may keep what belongs to one episode, and so see only one at a time."""
        scene = self._collection.scene
        if isinstance(scene, SteppedScene) and not plugin_targets(recorded_spec(self._folder, spec)):
            return scene.company(spec.scenario)
        return 1

    def _beat(self, under_way: list[tuple[EpisodeSpec, float]], progress: RunProgress) -> None:
        scene = self._collection.scene
        shares = (
            min(simulated_s / scene.simulation.record_step_s / max(scene.planned_rows(spec.scenario), 1), 0.99)
            for spec, simulated_s in under_way
        )
        progress.beat(sum(simulated_s for _, simulated_s in under_way), sum(shares))

    def _account_for(self, outcome: Task, progress: RunProgress) -> None:
        spec, summary = outcome.spec, self._summary
        if outcome.errors:
            verdict = "succeeded on its retry" if outcome.result else "failed twice"
            progress.say(f"warning: {spec.episode_id} {verdict}: {outcome.errors[-1].strip().splitlines()[-1]}")
        if outcome.result:
            summary.rows += outcome.result["rows"]
            summary.simulated_s += outcome.result["simulated_s"]
            summary.end_reasons[outcome.result["end_reason"]] += 1
            summary.health.add(*(outcome.result[key] for key in ("end_reason", "rows", "standstill_rows", "tallies")))
        else:
            summary.failed += 1
            self._folder.shard(spec.shard).record_failure(spec.episode_id, outcome.errors)
        progress.finish_episode(outcome.result["simulated_s"] if outcome.result else 0.0)
        self._pending[spec.shard].remove(spec.episode_id)
        if not self._pending[spec.shard]:
            self._complete_if_whole(spec.shard)

    def _write_config(self, number: int) -> None:
        plan, scene = self._plan, self._collection.scene
        name, scenarios = plan.dataset_name(number), list(plan.scenarios(number))
        write_config(self._folder, number, name, scene, plan.config_sections(number), scenarios)

    def _complete_if_whole(self, number: int) -> None:
        shard, order = self._folder.shard(number), self._plan.index_order(number)
        if not shard.whole_ids().issuperset(order):
            return
        scene, found = self._collection.scene, {}
        for spec in self._plan.specs(number):
            sidecar = shard.sidecar(spec.episode_id)
            if completed(sidecar["spec"]) != completed(recorded_spec(self._folder, self._collection.with_draws(spec))):
                raise InputError(
                    f"{shard.sidecar_path(spec.episode_id)} is not the episode that this command plans; "
                    "delete it and run again, or choose a new out="
                )
            found[spec.episode_id] = listed(scene, sidecar)
        if number not in self._pending:  # otherwise this run has written it
            self._write_config(number)
        write_index(self._folder, number, self._plan.dataset_name(number), scene, map(found.__getitem__, order))
        shard.tidy()
