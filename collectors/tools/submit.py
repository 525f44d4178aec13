"""Run a collector as a SLURM array, on the shards, or parts of them, that are not finished."""

import re
import shlex
import shutil
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from collectors.errors import InputError
from collectors.run.collection import Collection
from collectors.run.config import COLLECTORS, compose, split
from collectors.run.resume import resumed
from collectors.store.files import missing_folders
from collectors.tools import count, user_path

_SCRIPT = Path(__file__).parents[2] / "slurm" / "collect.sbatch"
_DEFAULT_MAX_ARRAY_SIZE = 1001


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("collector", help=f"{', '.join(COLLECTORS)}, or one of --config-dir")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="as for the collector itself")
    parser.add_argument("--config-dir", type=user_path, help="as for the collector itself")
    parser.add_argument("--partition")
    parser.add_argument("--account")
    parser.add_argument("--time", help="each task's limit, such as 2:00:00; a task that reaches it requeues")
    parser.add_argument("--cpus", type=count, help="for each task, which runs one worker on each")
    parser.add_argument("--mem", "--memory", help="for each task, such as 4G (default: 1G for each CPU)")
    parser.add_argument("--throttle", type=count, help="the most tasks that run at once")
    parser.add_argument(
        "--sbatch", action="append", default=[], metavar="OPTION", help="more, as in --sbatch=--qos=low"
    )
    parser.add_argument("--script", type=user_path, default=_SCRIPT, help="your edited copy of slurm/collect.sbatch")
    parser.add_argument("--print", action="store_true", help="show the sbatch command and submit nothing")


def run(arguments: Namespace) -> int:
    collection = resumed(Collection(compose(arguments.collector, arguments.overrides, arguments.config_dir)))
    if collection.config.dry_run or collection.config.plan_file:
        raise InputError(
            "dry_run and plan_file do not go with submit; give them to the collector itself, or use --print"
        )
    if not arguments.script.is_file():
        raise InputError(f"--script {arguments.script} does not exist; check the path")
    parts = _parts(collection, arguments.script)
    pieces = list(_unfinished_pieces(collection, parts))
    if not pieces:
        print(f"Nothing to submit: {collection.out} is finished.")
        return 0
    logs = collection.out.absolute() / "logs"
    command = _sbatch_command(arguments, collection, pieces, parts, logs)
    if arguments.print:
        print(shlex.join(["mkdir", "-p", str(logs)]), "&&", shlex.join(command))
        return 0

    collection.check_runnable()
    for line in collection.terrain.remarks() if collection.terrain else ():
        print(line)
    if not shutil.which("sbatch"):
        raise InputError("sbatch is not on the PATH; submit from a cluster's login node, or use --print")
    created = missing_folders(logs)
    logs.mkdir(parents=True, exist_ok=True)
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if answer.returncode:
        for folder in created:
            with suppress(OSError):
                folder.rmdir()
        raise InputError(f"SLURM refused the job ({answer.stderr.strip()}); change the options and submit again")
    collection.open_folder()  # so that `status` works while the tasks wait
    work = f"{len(pieces):,} parts of " * (parts > 1) + f"{len({piece // parts for piece in pieces}):,} shards"
    print(f"Submitted job {answer.stdout.strip().partition(';')[0]} for {work}. Logs are in {logs}")
    print(f"Follow it with: {shlex.join(['python', '-m', 'collectors', 'status', str(collection.out)])}")
    return 0


def _parts(collection: Collection, script: Path) -> int:
    """Among how many tasks each shard is shared."""
    if collection.config.part is not None:
        raise InputError("part does not go with submit, which gives each task its own; leave it out")
    if collection.config.parts == 1 or b"part=" in script.read_bytes():
        return collection.config.parts
    if "parts" in collection.request.given:
        raise InputError(f"--script {script} runs whole shards; leave parts out, or copy slurm/collect.sbatch anew")
    return 1


def _unfinished_pieces(collection: Collection, parts: int) -> Iterator[int]:
    """A piece is a part of a shard. They are counted through, shard after shard."""
    folder = collection.find_folder()
    sizes = collection.plan.grown_to(sum(folder.shard_sizes())).shard_sizes() if folder else []
    for number, wanted in zip(collection.shards, collection.covered_sizes, strict=True):
        if folder is None:
            yield from range(number * parts, number * parts + min(parts, wanted))
        elif missing := collection.missing_ids(folder, number, sizes[number]):
            ids = collection.plan.episode_ids(number)
            yield from sorted({number * parts + k % parts for k, each in enumerate(ids) if each in missing})
        elif missing is not None and wanted == sizes[number]:  # only its index is lacking; with `limit` it gets none
            yield number * parts


def _sbatch_command(
    arguments: Namespace, collection: Collection, pieces: list[int], parts: int, logs: Path
) -> list[str]:
    # A task's index is its piece's number, wrapped round where the cluster allows no index so high.
    stride, first, last = _max_array_size(), collection.shards[0] * parts, (collection.shards[-1] + 1) * parts - 1
    tasks = _ranges(sorted({(piece - first) % stride for piece in pieces}))
    options = {
        "job-name": collection.plan.name,
        "array": tasks + (f"%{arguments.throttle}" if arguments.throttle else ""),
        "output": str(logs).replace("%", "%%") + "/%A_%3a.log",
        "partition": arguments.partition,
        "account": arguments.account,
        "time": arguments.time,
        "cpus-per-task": arguments.cpus,
        "mem": arguments.mem,
        "mem-per-cpu": None if arguments.mem or any(each.startswith("--mem") for each in arguments.sbatch) else "1G",
    }
    name = arguments.collector
    module = [f"collectors.{name}"] if name in COLLECTORS else ["collectors", "run", name]
    return [
        *(
            "sbatch",
            "--parsable",
            *(f"--{name}={value}" for name, value in options.items() if value),
            *arguments.sbatch,
        ),
        *(str(arguments.script), str(first), str(last), str(stride)),
        *(sys.executable, "-m", *module, *([f"--config-dir={arguments.config_dir}"] if arguments.config_dir else [])),
        *(each for each in arguments.overrides if split(each)[0] != "parts"),
        *([f"parts={parts}"] if parts > 1 else []),
    ]


def _max_array_size() -> int:
    try:
        config = subprocess.run(["scontrol", "show", "config"], capture_output=True, text=True, timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        config = ""
    limits = re.findall(r"(?:^MaxArraySize\s*=\s*|max_array_tasks=)(\d+)", config, re.MULTILINE)
    return max(min(map(int, limits), default=_DEFAULT_MAX_ARRAY_SIZE), 1)


def _ranges(numbers: list[int]) -> str:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
