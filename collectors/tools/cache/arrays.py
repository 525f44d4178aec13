"""Write one split of a cache, an episode at a time."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from collectors.read.episode import StoredEpisode
from collectors.read.fields import Fields
from collectors.read.transitions import Singles, Transitions, finite_numbers, normalization_of
from collectors.store.files import blamed_on
from collectors.tools import with_bar

_STATISTICS_ROWS = 250_000


def write_split(folder: Path, split: str, episodes: list[StoredEpisode], fields: Fields, names: Fields) -> None:
    """`names` has a name for each number that the columns of `fields` hold."""
    lengths = np.array([episode.rows - 1 for episode in episodes], np.int32)
    np.save(folder / f"{split}_episode_lengths.npy", lengths)
    np.save(folder / f"{split}_episode_starts.npy", np.cumsum(lengths, dtype=np.int64) - lengths)

    transitions = int(lengths.sum(dtype=np.int64))
    shapes = {
        "states": (transitions, len(names.state)),
        "actions": (transitions, len(names.action)),
        "targets": (transitions, len(names.state)),
        "rollout": (transitions + len(episodes), len(names.rollout)),
    }
    with ExitStack() as stack:
        # Appended to rather than memory-mapped: memory stays small, and a full disk is an error, not a crash.
        files = {}
        for name in shapes:
            stack.enter_context(blamed_on(path := folder / f"{split}_{name}.npy"))  # closing it may fail too
            files[name] = stack.enter_context(path.open("wb"))
        for name, shape in shapes.items():
            np.lib.format.write_array_header_1_0(files[name], {"descr": "<f4", "fortran_order": False, "shape": shape})
        for episode in with_bar(episodes, f"Caching {split}"):
            rows = finite_numbers(episode, [*fields.state, *fields.action, *fields.rollout]).astype("<f4")
            own, rollout = np.hsplit(rows, [len(names.state) + len(names.action)])
            arrays = Transitions.of(own, names.state)._asdict() | {"rollout": rollout}
            for name, array in arrays.items():
                with blamed_on(Path(files[name].name)):
                    files[name].write(array.tobytes())


def normalization(folder: Path) -> dict[str, list[float]]:
    """Of the train split."""
    parts = zip(*(_chunks(folder / f"train_{kind}.npy") for kind in Transitions._fields), strict=True)
    return {name: values.tolist() for name, values in normalization_of(map(Transitions._make, parts))._asdict().items()}


def _chunks(path: Path) -> Iterable[Singles]:
    with path.open("rb") as file:
        np.lib.format.read_magic(file)
        (_, width), _, dtype = np.lib.format.read_array_header_1_0(file)
        while len(values := np.fromfile(file, dtype, _STATISTICS_ROWS * width)):
            yield values.reshape(-1, width)
