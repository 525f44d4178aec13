"""How a command ends badly: with one line, never a traceback."""

import argparse
import difflib
import errno
import logging
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn

_CLEAN_UP_S = 3
_REMEDIES = {
    errno.ENOSPC: "free some space",
    errno.EDQUOT: "free some space or raise the quota",
    errno.EFBIG: "raise the file size limit",
    errno.EROFS: "choose a folder that you can write to",
    errno.EACCES: "check the permissions",
    errno.EPERM: "check the permissions",
}


class InputError(ValueError):
    """Something that the user can put right. The message names the key or file, and the fix."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


class Stopped(KeyboardInterrupt):
    """A signal asked the command to stop."""

    def __init__(self, signal_number: int) -> None:
        super().__init__()
        self.signal_number = signal_number


class _Once(logging.Filter):
    """A command may check its input more than once."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        is_new = record.getMessage() not in self._said
        self._said.add(record.getMessage())
        return is_new and not record.name.startswith("rasterio")  # ours say what a map's faults mean


def suggestion(word: str, choices: Iterable[str]) -> str:
    choices = sorted(choices)
    closest = difflib.get_close_matches(word, choices, n=1)
    return f"did you mean {closest[0]}?" if closest else f"choose from {', '.join(choices)}"


@contextmanager
def command_line(after_stop: str = "") -> Iterator[None]:
    """Exit with 2 on bad input, 1 on a file system error or out of memory, and 128 plus its number on a signal."""
    (handler := logging.StreamHandler()).addFilter(_Once())
    logging.basicConfig(format="warning: %(message)s", handlers=[handler])
    stopping = (signal.SIGINT, signal.SIGTERM)

    def stop(signal_number: int, _: FrameType | None) -> None:
        # A second signal must not break into the clean-up. But Python drops an exception that it meets in a finaliser,
        # so the alarm raises it again.
        for each in stopping:
            signal.signal(each, signal.SIG_IGN)
        signal.signal(signal.SIGALRM, lambda _, frame: stop(signal_number, frame))
        signal.alarm(_CLEAN_UP_S)
        raise Stopped(signal_number)

    for each in stopping:
        signal.signal(each, stop)
    try:
        yield
        sys.stdout.flush()
    except InputError as error:
        _exit(2, f"error: {error}")
    except BrokenPipeError:  # the reader of our output has gone, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except OSError as error:
        what = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        _exit(1, f"error: {what}; {_REMEDIES.get(error.errno or 0, 'check the path')}, then run the command again")
    except ModuleNotFoundError as error:
        _exit(
            1, f"error: this needs the package {error.name}; install the whole of chrono-collect (docs/installing.md)"
        )
    except MemoryError:
        _exit(1, "error: out of memory; lower jobs= or ask for more (--mem under SLURM), then run the command again")
    except Stopped as stopped:
        print(f"Stopped. {after_stop}", file=sys.stderr, flush=True)
        # Python's own exit would wait for a worker that the signal caught half started.
        os._exit(128 + stopped.signal_number)


def _exit(status: int, message: str) -> NoReturn:
    print(" ".join(message.splitlines()).strip(), file=sys.stderr)
    sys.exit(status)
