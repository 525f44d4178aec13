"""Write one split of a cache, an episode at a time."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from collectors.errors import InputError
from collectors.read.episode import StoredEpisode
from collectors.store.files import blamed_on
from collectors.tools import with_bar
from collectors.tools.cache.presets import Fields

_STATISTICS_ROWS = 1_000_000
_LEAST_STD = 1e-6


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
            rows = episode.numpy([*fields.state, *fields.action, *fields.rollout]).astype("<f4")
            if not np.isfinite(rows).all():
                raise InputError(f"{episode.id} holds a non-finite value; run python -m collectors verify on its data")
            states, actions, rollout = np.hsplit(rows, np.cumsum([len(names.state), len(names.action)]))
            arrays = {
                "states": states[:-1],
                "actions": actions[:-1],
                "targets": np.diff(states, axis=0),
                "rollout": rollout,
            }
            for name, array in arrays.items():
                with blamed_on(Path(files[name].name)):
                    files[name].write(array.tobytes())


def normalization(folder: Path) -> dict[str, list[float]]:
    """Means and standard deviations of the train split, computed as the published ones are."""
    statistics = {}
    for kind in ("state", "action", "target"):
        count, total, squares = 0, np.zeros(1), np.zeros(1)
        for chunk in _chunks(folder / f"train_{kind}s.npy"):
            count, total = count + len(chunk), total + chunk.sum(axis=0)
            squares = squares + np.square(chunk, out=chunk).sum(axis=0)
        mean = total / count
        std = np.sqrt(np.maximum(squares / count - mean**2, 0)).astype(np.float32)
        statistics[f"{kind}_mean"] = mean.astype(np.float32).tolist()
        statistics[f"{kind}_std"] = np.maximum(std, np.float32(_LEAST_STD)).tolist()
    return statistics


def _chunks(path: Path) -> Iterable[np.typing.NDArray[np.float64]]:
    with path.open("rb") as file:
        np.lib.format.read_magic(file)
        (_, width), _, dtype = np.lib.format.read_array_header_1_0(file)
        while len(values := np.fromfile(file, dtype, _STATISTICS_ROWS * width)):
            yield values.reshape(-1, width).astype(np.float64)
