"""Run a collector as a SLURM array, on the shards, or parts of them, that are not finished."""

import re
import shlex
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from collectors.errors import InputError
from collectors.run.cli import add_config_options, primary_of
from collectors.run.collection import Collection
from collectors.run.config import COLLECTORS, compose
from collectors.run.overrides import as_override, split
from collectors.run.resume import resumed
from collectors.store.files import missing_folders
from collectors.tools import count, user_path
from collectors.tools.slurm import Array, array_of, asks_for_memory, max_array_size, sbatch

_SCRIPT = Path(__file__).parents[2] / "slurm" / "collect.sbatch"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("collector", help=f"{', '.join(COLLECTORS)}, or one of --config-dir")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="as for the collector itself")
    add_config_options(parser)
    parser.add_argument("--partition")
    parser.add_argument("--account")
    parser.add_argument("--time", help="each task's limit, such as 2:00:00; a task that reaches it requeues")
    parser.add_argument("--cpus", type=count, help="for each task, which runs one worker on each")
    parser.add_argument("--mem", "--memory", help="for each task, such as 4G (default: 1G for each CPU)")
    parser.add_argument("--tasks", type=count, help="the most tasks to queue; each then runs several shards in turn")
    parser.add_argument("--throttle", type=count, help="the most tasks that run at once")
    parser.add_argument(
        "--sbatch", action="append", default=[], metavar="OPTION", help="more, as in --sbatch=--qos=low"
    )
    parser.add_argument("--script", type=user_path, default=_SCRIPT, help="your edited copy of slurm/collect.sbatch")
    parser.add_argument("--print", action="store_true", help="show the sbatch command and submit nothing")


def run(arguments: Namespace) -> int:
    if any(re.match("-a|--arr", each) for each in arguments.sbatch):
        raise InputError(
            "submit chooses the array itself; use shard=, --tasks or --throttle in place of --sbatch=--array"
        )
    request = compose(arguments.collector, arguments.overrides, arguments.config_dir, primary_of(arguments))
    collection = resumed(Collection(request))
    if collection.config.dry_run or collection.config.plan_file:
        raise InputError(
            "dry_run and plan_file do not go with submit; give them to the collector itself, or use --print"
        )
    if not arguments.script.is_file():
        raise InputError(f"--script {arguments.script} does not exist; check the path")
    if collection.config.part is not None:
        raise InputError("part does not go with submit, which gives each task its own; leave it out")
    parts = collection.config.parts
    pieces = list(_unfinished_pieces(collection, parts))
    if not pieces:
        print(f"Nothing to submit: {collection.out} is finished.")
        return 0
    logs = collection.out.absolute() / "logs"
    among = range(collection.shards[0] * parts, (collection.shards[-1] + 1) * parts)
    array = array_of(pieces, among, max_array_size(), arguments.tasks)
    command = [*_sbatch_command(arguments, collection, array, logs), *_task_command(arguments, collection, parts)]
    if arguments.print:
        print(shlex.join(["mkdir", "-p", str(logs)]), "&&", shlex.join(command))
        return 0

    collection.check_runnable()
    for line in collection.survey_lines():
        print(line)
    if not shutil.which("sbatch"):
        raise InputError("sbatch is not on the PATH; submit from a cluster's login node, or use --print")
    created = missing_folders(logs)
    logs.mkdir(parents=True, exist_ok=True)
    try:
        job = sbatch(command)
    except BaseException:
        for folder in created:
            with suppress(OSError):
                folder.rmdir()
        raise
    collection.open_folder()  # so that `status` works while the tasks wait
    work = f"{len(pieces):,} parts of " * (parts > 1) + f"{len({piece // parts for piece in pieces}):,} shards"
    print(f"Submitted job {job} for {work}, as {len(array.indices):,} tasks. Logs are in {logs}")
    print(f"Follow it with: {shlex.join(['python', '-m', 'collectors', 'status', str(collection.out)])}")
    return 0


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


def _sbatch_command(arguments: Namespace, collection: Collection, array: Array, logs: Path) -> list[str]:
    options = {
        "job-name": collection.plan.name,
        "array": array.text + (f"%{arguments.throttle}" if arguments.throttle else ""),
        "output": str(logs).replace("%", "%%") + "/%A_%3a.log",
        "partition": arguments.partition,
        "account": arguments.account,
        "time": arguments.time,
        "cpus-per-task": arguments.cpus,
        "mem": arguments.mem,
        "mem-per-cpu": None if arguments.mem or asks_for_memory(arguments.sbatch, arguments.script) else "1G",
    }
    chosen = [f"--{name}={value}" for name, value in options.items() if value]
    numbers = map(str, (array.first, array.last, array.stride))
    return ["sbatch", "--parsable", *chosen, *arguments.sbatch, str(arguments.script), *numbers]


def _task_command(arguments: Namespace, collection: Collection, parts: int) -> list[str]:
    """Tasks get the values that resolvers gave now, and the folder that was chosen now."""
    name, resolved = arguments.collector, collection.request.resolved
    module = [f"collectors.{name}"] if name in COLLECTORS else ["collectors", "run", name]
    flags = {key: getattr(arguments, key.replace("-", "_")) for key in ("config-dir", "config-name", "config-path")}
    fixed = resolved | ({} if collection.config.out else {"out": str(collection.out)})
    fixed.pop("parts", None)
    return [
        *(sys.executable, "-m", *module, *(f"--{key}={value}" for key, value in flags.items() if value)),
        *(each for each in arguments.overrides if split(each)[0] not in ("parts", *fixed)),
        *(as_override(key, value) for key, value in fixed.items()),
        *([f"parts={parts}"] if parts > 1 else []),
    ]
