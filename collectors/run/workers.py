"""Worker processes that can crash or hang without taking other episodes with them.

They are joblib's (loky) processes, supervised here: `joblib.Parallel` drops every task in flight when one worker
dies, and cannot tell which task killed it.
"""

import ctypes
import functools
import gc
import os
import signal
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from multiprocessing import resource_tracker as standard_tracker
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Self

import joblib
from joblib.externals.loky.backend import get_context, resource_tracker

from collect_base import compiling
from collect_base.types import Json
from collectors.run.batch import Batch
from collectors.run.episode import CannotWriteError, EpisodeWriter
from collectors.store.spec import EpisodeSpec

_ATTEMPTS = 2
_BEAT_S = 0.25
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_PR_SET_PDEATHSIG = 1
# The last message of a worker that has filled the kernel cache. A new one does without the compiler's memory.
_RETIRING = "retiring"


@dataclass
class Task:
    """A worker takes up to `company` such episodes at once. `result` stays None if every attempt failed."""

    spec: EpisodeSpec
    company: int
    simulated_s: float = 0.0
    result: Json | None = None
    errors: list[str] = field(default_factory=list)


def usable_cpus() -> int:
    """joblib knows of affinity and cgroups. SLURM may enforce neither, and still allots CPUs."""
    per_task, on_node = (os.environ.get(f"SLURM_CPUS_{each}", "") for each in ("PER_TASK", "ON_NODE"))
    # A job's only task has all that the job has, which under --exclusive is more than it asked for.
    allotted = (on_node or per_task) if os.environ.get("SLURM_NTASKS", "1") == "1" else (per_task or on_node)
    return min(joblib.cpu_count(), int(allotted)) if allotted.isdigit() else joblib.cpu_count()


class Workers:
    """Leaving the `with` block kills them, which is safe because their files appear atomically."""

    def __init__(self, work: EpisodeWriter, jobs: int, threads: int, stall_timeout_s: float) -> None:
        self._work, self._jobs, self._threads, self._stall_timeout_s = work, jobs, threads, stall_timeout_s
        self._workers: list[_Worker] = []
        self._started = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.kill()

    def run(self, tasks: Iterator[Task], on_beat: Callable[[list[tuple[EpisodeSpec, float]]], None]) -> Iterator[Task]:
        """Yields them as they are done. `on_beat` gets the episodes under way, with their simulated seconds."""
        waiting: deque[Task] = deque()
        while busy := self._hand_out(waiting, tasks):
            started_s = time.monotonic()
            ready = wait([worker.connection for worker in busy], _BEAT_S)
            # Time for which the whole run was suspended is not the workers' silence.
            waited_s = min(time.monotonic() - started_s, _BEAT_S)
            for worker in busy:
                ended = worker.receive() if worker.connection in ready else worker.wait(waited_s, self._stall_timeout_s)
                # Even after a mere exception, it is not to be trusted.
                if worker.has_retired or any(task.result is None for task in ended):
                    worker.kill()
                    self._workers.remove(worker)
                    waiting += worker.tasks.values()
                for task in ended:
                    if task.result is None and len(task.errors) < _ATTEMPTS:
                        task.company = 1  # so that a second failure is surely its own
                        waiting.append(task)
                    else:
                        yield task
            on_beat([(task.spec, task.simulated_s) for worker in self._workers for task in worker.tasks.values()])

    def _hand_out(self, waiting: deque[Task], tasks: Iterator[Task]) -> list["_Worker"]:
        """Every worker gets an episode before any gets a second."""
        while task := waiting.popleft() if waiting else next(tasks, None):
            if len(self._workers) < self._jobs and all(worker.tasks for worker in self._workers):
                # Only the first ones may retire, or a cache that cannot be read back would keep the run from ending.
                self._workers.append(_Worker(self._work, self._threads, may_retire=self._started < self._jobs))
                self._started += 1
            worker = min(self._workers, key=lambda each: each.load)
            if worker.load + Fraction(1, task.company) > 1:
                waiting.appendleft(task)
                break
            worker.start(task)
        return [worker for worker in self._workers if worker.tasks]


class _Worker:
    def __init__(self, work: EpisodeWriter, threads: int, may_retire: bool) -> None:
        self.tasks: dict[str, Task] = {}
        self._silent_s, self.has_retired = 0.0, False
        self.connection, theirs = Pipe()
        arguments = theirs, work, os.getpid(), may_retire
        # Mesa's software renderer counts its helper threads only.
        env = _ONE_THREAD | {"NUMBA_NUM_THREADS": str(threads), "LP_NUM_THREADS": str(threads if threads > 1 else 0)}
        self._process = get_context("loky").Process(target=_serve, args=arguments, env=env, daemon=True)
        # Ctrl-C reaches the whole process group, and only the parent is to act on it. Workers inherit this mask.
        # The trackers would lift it as they start.
        resource_tracker.ensure_running()
        standard_tracker.ensure_running()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self._process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        theirs.close()

    @property
    def load(self) -> Fraction:
        return sum((Fraction(1, task.company) for task in self.tasks.values()), Fraction())

    def start(self, task: Task) -> None:
        self._silent_s = self._silent_s if self.tasks else 0.0
        self.tasks[task.spec.episode_id], task.simulated_s = task, 0.0
        with suppress(OSError):  # if it is dead, `receive` finds out
            self.connection.send((task.spec, task.company > 1))

    def receive(self) -> list[Task]:
        """Those that have ended."""
        self._silent_s = 0.0
        try:
            message = self.connection.recv()
        except (EOFError, OSError):
            self._process.join(_BEAT_S)
            code = self._process.exitcode or 0
            cause = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exit status {code}"
            return self._finish(list(self.tasks), f"the worker died with {cause}")
        if isinstance(message, OSError):
            raise message
        if message == _RETIRING:
            self.has_retired = True
            return []
        if isinstance(message, tuple):
            return self._finish(*message)
        for episode_id, simulated_s in message.items():
            self.tasks[episode_id].simulated_s = simulated_s
        return []

    def wait(self, waited_s: float, stall_timeout_s: float) -> list[Task]:
        self._silent_s += waited_s
        if self._silent_s < stall_timeout_s:
            return []
        return self._finish(list(self.tasks), f"the worker hung: no progress for stall_timeout_s={stall_timeout_s:g}")

    def kill(self) -> None:
        if self._process.exitcode is None:
            os.kill(self._process.pid, signal.SIGKILL)
        self._process.join()
        self.connection.close()

    def _finish(self, episode_ids: list[str], result_or_error: Json | str) -> list[Task]:
        ended = list(map(self.tasks.pop, episode_ids))
        for task in ended:
            if isinstance(result_or_error, str):
                task.errors.append(result_or_error)
            else:
                task.result = result_or_error
        return ended


def _serve(connection: "Connection[Any, Any]", work: EpisodeWriter, parent: int, may_retire: bool) -> None:
    """Sends ids with their result or traceback, an OSError or `_RETIRING`, and meanwhile the simulated seconds."""
    if sys.platform == "linux":  # elsewhere an orphan ends at its next message
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # The default spends a third of the start-up looking for cycles among the imported modules.
    gc.set_threshold(50_000)
    batch, last_beat_s, simulated_s = Batch(work), 0.0, dict[str, float]()

    def beat() -> None:
        nonlocal last_beat_s
        if time.monotonic() - last_beat_s >= _BEAT_S:
            last_beat_s = time.monotonic()
            connection.send(simulated_s)

    def progress(episode_id: str, time_s: float) -> None:
        if may_retire and compiling.has_filled_cache():
            connection.send(_RETIRING)
            os._exit(0)  # a user's scene could catch an exception
        simulated_s[episode_id] = float(time_s)
        beat()

    compiling.listeners.append(beat)
    with suppress(EOFError, OSError):
        while os.getppid() == parent:
            while not batch or connection.poll():
                spec, in_company = connection.recv()
                batch.add(spec, functools.partial(progress, spec.episode_id), in_company)
            beat()
            try:
                for episode_id, result in batch.advance():
                    simulated_s.pop(episode_id, None)
                    connection.send(([episode_id], result))
            except CannotWriteError as error:
                connection.send(error.args[0])
                return
            except Exception:
                connection.send((batch.culprits, traceback.format_exc()))
                return
