"""Run a collector as a SLURM array, on the shards that are not finished."""

import re
import shlex
import shutil
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from collectors.errors import InputError
from collectors.run.collection import Collection
from collectors.run.config import COLLECTORS, compose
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
    shards = _unfinished_shards(collection)
    if not shards:
        print(f"Nothing to submit: {collection.out} is finished.")
        return 0
    logs = collection.out.absolute() / "logs"
    command = _sbatch_command(arguments, collection, shards, logs)
    if arguments.print:
        print(shlex.join(["mkdir", "-p", str(logs)]), "&&", shlex.join(command))
        return 0

    collection.check_runnable()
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
    print(f"Submitted job {answer.stdout.strip().partition(';')[0]} for {len(shards):,} shards. Logs are in {logs}")
    print(f"Follow it with: {shlex.join(['python', '-m', 'collectors', 'status', str(collection.out)])}")
    return 0


def _unfinished_shards(collection: Collection) -> list[int]:
    folder = collection.find_folder()
    if folder is None:
        return collection.shards
    sizes = collection.plan.grown_to(sum(folder.shard_sizes())).shard_sizes()

    def finished(number: int) -> bool:
        missing = collection.missing_ids(folder, number, sizes[number])
        # With `limit`, a shard never completes.
        return missing is None or (not missing and len(collection.wanted_ids(number)) < sizes[number])

    return [number for number in collection.shards if not finished(number)]


def _sbatch_command(arguments: Namespace, collection: Collection, shards: list[int], logs: Path) -> list[str]:
    # A task's index is its shard's number, wrapped round where the cluster allows no index so high.
    stride, first, last = _max_array_size(), collection.shards[0], collection.shards[-1]
    tasks = _ranges(sorted({(shard - first) % stride for shard in shards}))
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
        *arguments.overrides,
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
