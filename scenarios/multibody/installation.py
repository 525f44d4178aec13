"""Find out whether this Python has the right PyChrono, and where its files are."""

import importlib
import importlib.util
import json
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from collect_base.plugins import digest
from collect_base.text import decoded, parse_json

_REMEDY = "run the command through ./run, or install the real one: conda install -c conda-forge pychrono=10.0.0"
_NATIVE = "_chrono_collect_native"


def pychrono_folder() -> Path:
    """It looks at files only: importing PyChrono takes half a second, which the workers spend anyway."""
    spec = importlib.util.find_spec("pychrono")
    if spec is None:
        raise ValueError(f"PyChrono is not installed (and is not on PyPI); {_REMEDY}")
    folder = Path(spec.origin or next(iter(spec.submodule_search_locations or []), "")).parent
    if not (folder / "core.py").is_file() or b"ChSystemSMC" not in (core := (folder / "core.py").read_bytes()):
        raise ValueError(
            f"the pychrono in {folder} is not Project Chrono (PyPI's package of that name is unrelated); "
            f"run pip uninstall pychrono, then {_REMEDY}"
        )
    if b"AddAccumulator" not in core:
        raise ValueError(f"the PyChrono in {folder} is older than version 10; {_REMEDY}")
    return folder


def has_vehicle_module() -> bool:
    return (pychrono_folder() / "vehicle.py").is_file()


def native_module() -> ModuleType | None:
    """Our compiled stepper and solver, if they were built and load."""
    try:
        return importlib.import_module(_NATIVE)
    except ImportError:
        return None


def vehicle_data_file(name: str) -> Path:
    """One of Chrono's vehicle files, checked: Chrono itself crashes on a missing one."""
    if chosen := os.environ.get("CHRONO_DATA_DIR"):
        folders = [Path(chosen)]
    else:
        # The first is PyChrono's own idea of it, which does not exist in conda-forge's build.
        folders = [pychrono_folder() / "data", Path(sys.base_prefix, "share", "chrono", "data")]
    for folder in folders:
        if (folder / "vehicle" / name).is_file():
            return folder / "vehicle" / name
    raise ValueError(f"{folders[-1] / 'vehicle' / name} is missing; set CHRONO_DATA_DIR to Chrono's data folder")


def read_vehicle_json(name: str) -> Any:
    path = vehicle_data_file(name)
    try:
        return parse_json(decoded(path.read_bytes(), "replace"), repeats=True)
    except ValueError as error:
        raise ValueError(f"cannot parse {path} ({error}); correct it") from None


class VehicleReader:
    """Reads vehicle files, and remembers which."""

    def __init__(self) -> None:
        self.names: set[str] = set()

    def __call__(self, name: str) -> Any:
        self.names.add(name)
        return read_vehicle_json(name)


def data_file_digest(name: str) -> str:
    """Of what a vehicle file says, however it is laid out."""
    if name.endswith(".json"):
        return digest(json.dumps(read_vehicle_json(name), sort_keys=True))
    if name.endswith(".jpg"):
        return digest(vehicle_data_file(name).read_bytes().hex())
    return digest(" ".join(vehicle_data_file(name).read_text(encoding="utf-8-sig").split()))


def chrono_version() -> str | None:
    """PyChrono does not state its version, so this is the conda package's version and build."""
    package = next(Path(sys.base_prefix, "conda-meta").glob("pychrono-*.json"), None)
    return package.stem.removeprefix("pychrono-") if package else None
