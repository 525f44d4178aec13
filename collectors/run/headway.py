"""Stop a SLURM task that requeues itself and never finishes an episode. SLURM does not count such requeues."""

import os

from collectors.errors import InputError
from collectors.store.files import json_bytes, read_json, write_file
from collectors.store.folder import DatasetFolder
from conf.schema import CollectorConfig

MOST_FRUITLESS_ATTEMPTS = 3


def check_headway(folder: DatasetFolder, config: CollectorConfig, missing: int) -> None:
    attempt = os.environ.get("SLURM_RESTART_COUNT", "")
    if not attempt.isdecimal():  # the first attempt has no count
        return
    path = folder.path / "logs" / f".{os.environ.get('SLURM_JOB_ID')}_{config.shard}_{config.part}.json"
    last = read_json(path, "delete it", "missing", "attempt") if path.exists() else None
    if last is None or last["missing"] != missing:
        write_file(path, json_bytes({"missing": missing, "attempt": int(attempt)}), within=folder.path)
    elif int(attempt) - last["attempt"] >= MOST_FRUITLESS_ATTEMPTS:
        raise InputError(
            f"this task was stopped {MOST_FRUITLESS_ATTEMPTS} times in a row before it finished an episode; "
            "raise --time, and submit again"
        )
