"""Which of a training run's processes this is. PyTorch is asked only if the program has imported it."""

import os
import sys
from typing import NamedTuple


class Share(NamedTuple):
    number: int
    of: int

    def part_of(self, whole: range) -> range:
        return whole[len(whole) * self.number // self.of : len(whole) * (self.number + 1) // self.of]


ALL = Share(0, 1)


def ranks_share() -> Share | None:
    """The process group's rank, or until there is one, that which `torchrun` has given."""
    group = sys.modules.get("torch.distributed")
    if group and group.is_available() and group.is_initialized():
        return Share(group.get_rank(), group.get_world_size())
    if {"RANK", "WORLD_SIZE"} <= os.environ.keys():
        return Share(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
    return None


def workers_share() -> Share:
    """Among a loader's workers."""
    loading = sys.modules.get("torch.utils.data")
    worker = loading and loading.get_worker_info()
    return Share(worker.id, worker.num_workers) if worker else ALL
