"""Run one of our commands in a process of its own, forked from one that has done the slow imports."""

import multiprocessing
import multiprocessing.forkserver
import os
import runpy
import sys
import tempfile
from pathlib import Path
from unittest import mock

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, "collectors.run.runner", "collectors.run.resume", "collectors.health"])


def run(module, arguments, variables, timeout_s):
    """As `python -m MODULE ARGUMENTS`. Returns its exit status, its output and its errors."""
    with mock.patch.dict(os.environ, variables | {"OPENBLAS_NUM_THREADS": "1"}):  # its threads would not survive a fork
        multiprocessing.forkserver.ensure_running()
    with tempfile.TemporaryDirectory() as folder:
        streams = Path(folder, "stdout"), Path(folder, "stderr")
        process = _CONTEXT.Process(target=_main, args=(module, arguments, variables, streams))
        process.start()
        process.join(timeout_s)
        process.kill()
        return process.exitcode, *(stream.read_text() for stream in streams)


def _main(module, arguments, variables, streams):
    for descriptor, stream in enumerate(streams, 1):
        os.dup2(os.open(stream, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv[1:] = arguments
    sys.path.insert(0, str(Path.cwd()))
    runpy.run_module(module, run_name="__main__", alter_sys=True)
