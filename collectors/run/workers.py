"""Worker processes that can crash or hang without taking other episodes with them.

They are joblib's (loky) processes, supervised here: `joblib.Parallel` drops every task in flight when one worker
dies, and cannot tell which task killed it.
"""

import ctypes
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
from multiprocessing import resource_tracker as standard_tracker
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Self

import joblib
from joblib.externals.loky.backend import get_context, resource_tracker

from collect_base import compiling
from collect_base.types import Json
from collectors.run.episode import CannotWriteError
from collectors.store.spec import EpisodeSpec
from scenarios.scene import Progress

type Work = Callable[[EpisodeSpec, Progress], Json]

_ATTEMPTS = 2
_BEAT_S = 0.25
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_PR_SET_PDEATHSIG = 1


@dataclass
class Outcome:
    """`result` stays None if every attempt failed."""

    spec: EpisodeSpec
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

    def __init__(self, work: Work, jobs: int, threads: int, stall_timeout_s: float) -> None:
        self._work, self._jobs, self._threads, self._stall_timeout_s = work, jobs, threads, stall_timeout_s
        self._workers: list[_Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.kill()

    def run(
        self, specs: Iterator[EpisodeSpec], on_beat: Callable[[list[tuple[EpisodeSpec, float]]], None]
    ) -> Iterator[Outcome]:
        """Yields outcomes as they come. `on_beat` gets the episodes under way, with their simulated seconds."""
        retries: deque[Outcome] = deque()
        while busy := self._hand_out(retries, specs):
            started_s = time.monotonic()
            ready = wait([worker.connection for worker in busy], _BEAT_S)
            # Time for which the whole run was suspended is not the workers' silence.
            waited_s = min(time.monotonic() - started_s, _BEAT_S)
            for worker in busy:
                outcome = (
                    worker.receive() if worker.connection in ready else worker.wait(waited_s, self._stall_timeout_s)
                )
                if outcome is None:
                    continue
                if outcome.result is None:  # even after a mere exception, its state is not to be trusted
                    worker.kill()
                    self._workers.remove(worker)
                if outcome.result is None and len(outcome.errors) < _ATTEMPTS:
                    retries.append(outcome)
                else:
                    yield outcome
            on_beat([(worker.task.spec, worker.simulated_s) for worker in self._workers if worker.task])

    def _hand_out(self, retries: deque[Outcome], specs: Iterator[EpisodeSpec]) -> list["_Worker"]:
        while (idle := [worker for worker in self._workers if worker.task is None]) or len(self._workers) < self._jobs:
            task = retries.popleft() if retries else next(map(Outcome, specs), None)
            if task is None:
                break
            if not idle:
                idle.append(_Worker(self._work, self._threads))
                self._workers += idle
            idle[0].start(task)
        return [worker for worker in self._workers if worker.task]


class _Worker:
    def __init__(self, work: Work, threads: int) -> None:
        self.task: Outcome | None = None
        self.simulated_s = self._silent_s = 0.0
        self.connection, theirs = Pipe()
        arguments = theirs, work, os.getpid()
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

    def start(self, task: Outcome) -> None:
        self.task, self._silent_s = task, 0.0
        with suppress(OSError):  # if it is dead, `receive` finds out
            self.connection.send(task.spec)

    def receive(self) -> Outcome | None:
        self._silent_s = 0.0
        try:
            message = self.connection.recv()
        except (EOFError, OSError):
            self._process.join(_BEAT_S)
            code = self._process.exitcode or 0
            cause = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exit status {code}"
            return self._finish(f"the worker died with {cause}")
        if isinstance(message, OSError):
            raise message
        if isinstance(message, float):
            self.simulated_s = message
            return None
        return self._finish(message)

    def wait(self, waited_s: float, stall_timeout_s: float) -> Outcome | None:
        self._silent_s += waited_s
        if self._silent_s < stall_timeout_s:
            return None
        return self._finish(f"the worker hung: no progress for stall_timeout_s={stall_timeout_s:g}")

    def kill(self) -> None:
        if self._process.exitcode is None:
            os.kill(self._process.pid, signal.SIGKILL)
        self._process.join()
        self.connection.close()

    def _finish(self, result_or_error: Json | str) -> Outcome:
        assert self.task is not None
        outcome, self.task, self.simulated_s = self.task, None, 0.0
        if isinstance(result_or_error, str):
            outcome.errors.append(result_or_error)
        else:
            outcome.result = result_or_error
        return outcome


def _serve(connection: "Connection[Any, Any]", work: Work, parent: int) -> None:
    """Answers each spec with a result, a traceback or an OSError, and sends simulated seconds meanwhile."""
    if sys.platform == "linux":  # elsewhere an orphan ends at its next message
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # The default spends a third of the start-up looking for cycles among the imported modules.
    gc.set_threshold(50_000)
    last_beat_s = 0.0

    def progress(simulated_s: float) -> None:
        nonlocal last_beat_s
        if time.monotonic() - last_beat_s >= _BEAT_S:
            last_beat_s = time.monotonic()
            connection.send(float(simulated_s))

    compiling.listeners.append(lambda: progress(0.0))
    with suppress(EOFError, OSError):
        while os.getppid() == parent:
            spec = connection.recv()
            progress(0.0)
            try:
                answer = work(spec, progress)
            except CannotWriteError as error:
                answer = error.args[0]
            except Exception:
                answer = traceback.format_exc()  # type: ignore[assignment]
            connection.send(answer)
