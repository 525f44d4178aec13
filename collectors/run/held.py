"""What a plugin's rows depend on beside its code and its fields: the files that those name, and the arrays it holds."""

import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from collect_base import PACKAGES
from collect_base.names import class_named, is_ours, name_of
from collectors.store.files import file_sha256
from collectors.store.folder import MANIFEST
from terrain.maps.copies import Version, joint_digest

# A larger folder is no model, and a field that names one most likely does so by chance.
_MOST_FILES = 1000
_DEEPEST = 4


def file_digests(record: Any) -> dict[str, str]:
    """Of the files and folders that the fields of the plugins in this record name."""
    found = {}
    for name in _plugins_texts(record):
        if 0 < len(files := list(islice(files_at(name), _MOST_FILES + 1))) <= _MOST_FILES:
            found[name] = joint_digest((file.name, _sha256(file)) for file in files)[:16]
    return found


def input_stamps(scene: Any) -> dict[Path, tuple[int, ...]]:
    """When each file last changed that a scene's settings name: maps, meshes, and those of plugins."""
    own = (
        value for key, value in _entries(scene) if key in ("path", "friction_path", "file") and isinstance(value, str)
    )
    plugins = (list(islice(files_at(name), _MOST_FILES + 1)) for name in _plugins_texts(scene))
    files = chain(*map(files_at, own), *(each for each in plugins if len(each) <= _MOST_FILES))
    return {file: (file.stat().st_size, file.stat().st_mtime_ns) for file in files}


def _entries(settings: Any) -> Iterator[tuple[object, object]]:
    """A vehicle keeps what it has read, so its files may change."""
    for key, value in settings.items() if isinstance(settings, dict) else enumerate(settings):
        yield key, value
        if isinstance(value, dict | list) and key != "vehicle":
            yield from _entries(value)


def files_at(name: str) -> Iterator[Path]:
    """The file, or those in the folder. Stable-Baselines3 adds `.zip` to the name that it is given."""
    with suppress(OSError, RuntimeError, ValueError):  # most text is no path
        path = Path(name).expanduser()
        yield from filter(Path.is_file, (path, Path(f"{path}.zip")))
        if path.is_dir() and not Path.cwd().is_relative_to(path.resolve()):
            for parent, folders, files in os.walk(path):
                folders[:] = [] if MANIFEST in files else sorted(each for each in folders if each[0] not in "._")
                yield from (Path(parent, each) for each in sorted(files) if each[0] != "." and MANIFEST not in files)


def array_digests(plugin: object) -> dict[str, str]:
    """Of each attribute that holds arrays, in a newly built object and in the plugins among its attributes."""
    kind: type = type(plugin)
    found = {} if is_ours(name_of(kind)) else _shared_digests(kind) | _digests(vars(plugin), plugin)
    for part in vars(plugin).values():
        if hasattr(part, "__dataclass_fields__") and hasattr(part, "__dict__") and not isinstance(part, type):
            found |= array_digests(part)
    return found


def steady_array_digests(build: Callable[[], object]) -> dict[str, str]:
    """Without those that differ between two builds, such as a network's weights before they are loaded."""
    first = array_digests(build())
    return dict(first.items() & array_digests(build()).items()) if first else {}


def note_shared_arrays(kinds: Iterable[Any]) -> None:
    """Before any episode, which may use such an array as scratch space."""
    for kind in kinds:
        if isinstance(kind, type) and not is_ours(name_of(kind)):
            _shared_digests(kind)


def _plugins_texts(record: Any, of_plugin: bool = False) -> Iterator[str]:
    if isinstance(record, dict):
        target, unwatched = record.get("_target_"), ("_target_",)
        of_plugin = of_plugin if target is None else not is_ours(target)
        if target is not None and of_plugin:
            unwatched += tuple(getattr(class_named(target), "unwatched", ()))
        record = [value for key, value in record.items() if key not in unwatched]
    if isinstance(record, list):
        for inner in record:
            if isinstance(inner, dict | list | str):
                yield from _plugins_texts(inner, of_plugin)
    elif of_plugin and isinstance(record, str):
        yield record


def _sha256(path: Path) -> str:
    return _sha256_of(Version.of(path))


@lru_cache(maxsize=2 * _MOST_FILES)
def _sha256_of(file: Version) -> str:
    return file_sha256(file.path)


@cache
def _shared_digests(kind: type) -> dict[str, str]:
    """Of NumPy arrays in the class, and in the globals that its methods use, as they were when first seen."""
    shared: dict[str, Any] = {}
    for base in (each for each in reversed(kind.__mro__) if each.__module__.partition(".")[0] not in PACKAGES):
        used = {name for each in vars(base).values() if inspect.isfunction(each) for name in _names(each.__code__)}
        shared |= {name: value for name, value in vars(sys.modules[base.__module__]).items() if name in used}
        shared |= vars(base)
    return _digests({name: value for name, value in shared.items() if isinstance(value, np.ndarray)}, kind)


def _names(code: Any) -> Iterator[str]:
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names(inner)


def _digests(attributes: dict[str, Any], owner: object) -> dict[str, str]:
    kind, found = owner if isinstance(owner, type) else type(owner), {}
    for name, value in attributes.items():
        if name not in getattr(kind, "unwatched", ()) and (arrays := list(_arrays(value, _DEEPEST))):
            digest = hashlib.sha256(repr([(each.dtype, each.shape) for each in arrays]).encode())
            for each in arrays:
                digest.update(each.tobytes())
            found[f"{name_of(kind)}.{name}"] = digest.hexdigest()[:16]
    return found


def _arrays(value: Any, depth: int) -> Iterator[np.ndarray[Any, Any]]:
    """NumPy's and PyTorch's, also in collections and in a model."""
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        with suppress(RuntimeError, TypeError, ValueError):  # a lazy layer's has no values yet
            dense = value.detach().cpu().to_dense()
            yield (dense.float() if dense.dtype == torch.bfloat16 else dense).numpy()
    elif isinstance(value, np.ndarray):
        yield from [value] * (value.dtype != object)
    elif depth and not (inspect.ismodule(value) or inspect.isroutine(value) or isinstance(value, type)):
        if torch and isinstance(value, torch.nn.Module):
            value = value.state_dict()
        elif not isinstance(value, dict | list | tuple | np.lib.npyio.NpzFile):
            is_our_own = type(value).__module__.partition(".")[0] in PACKAGES
            value = {} if is_our_own else getattr(value, "__dict__", {})
        for inner in value if isinstance(value, list | tuple) else value.values():
            yield from _arrays(inner, depth - 1)
