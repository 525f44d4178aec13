"""Run one of our commands in a process of its own, forked from a server that has done the slow imports.

Its workers come from that server too, unless they need threads. Give `python` any option to get the real ones.
"""

import multiprocessing
import multiprocessing.forkserver
import os
import runpy
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, "tests.preloaded"])
_SERVER = multiprocessing.forkserver._forkserver


def run(module, arguments, variables, timeout_s):
    """As `python -m MODULE ARGUMENTS`. Returns its exit status, its output and its errors."""
    # Threads would not survive a fork.
    with mock.patch.dict(os.environ, variables | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}):
        _SERVER.ensure_running()
    with tempfile.TemporaryDirectory() as folder:
        streams = Path(folder, "stdout"), Path(folder, "stderr")
        address = _SERVER._forkserver_address
        process = _CONTEXT.Process(target=_command, args=(module, arguments, variables, streams, address))
        process.start()
        process.join(timeout_s)
        process.kill()
        return process.exitcode, *(stream.read_text() for stream in streams)


def _command(module, arguments, variables, streams, server_address):
    def new_worker(target, args, env, daemon):
        return _CONTEXT.Process(
            target=_worker, args=(target, args, variables | env, streams, os.getpid()), daemon=daemon
        )

    _enter(variables, streams)
    sys.argv[1:] = arguments
    sys.path.insert(0, str(Path.cwd()))
    if not any("threads=" in each for each in arguments):
        _SERVER._forkserver_address, _SERVER.ensure_running = server_address, lambda: None
        mock.patch("collectors.run.workers.get_context", return_value=SimpleNamespace(Process=new_worker)).start()
    runpy.run_module(module, run_name="__main__", alter_sys=True)


def _worker(serve, arguments, variables, streams, command):
    _enter(variables, streams)
    with mock.patch("os.getppid", return_value=command):
        serve(*arguments)


def _enter(variables, streams):
    for descriptor, stream in enumerate(streams, 1):
        os.dup2(os.open(stream, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    os.environ.clear()
    os.environ.update(variables)
