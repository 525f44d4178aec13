"""Find out whether this Python has the right PyChrono, and where its files are."""

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType

_REMEDY = "run the command through ./run, or install the real one: conda install -c conda-forge pychrono=10.0.0"
_NATIVE = "_chrono_collect_native"


def require_pychrono() -> ModuleType:
    spec = importlib.util.find_spec("pychrono")
    if spec is None:
        raise ValueError(f"PyChrono is not installed (and is not on PyPI); {_REMEDY}")
    if not any(any(Path(folder).glob("_core.*")) for folder in spec.submodule_search_locations or []):
        raise ValueError(
            f"the pychrono at {spec.origin} is not Project Chrono (PyPI's package of that name is unrelated); "
            f"run pip uninstall pychrono, then {_REMEDY}"
        )
    try:
        chrono = importlib.import_module("pychrono")
    except ImportError as error:
        raise ValueError(f"PyChrono does not load ({error}); {_REMEDY}") from None
    if not hasattr(chrono.ChBody, "AddAccumulator"):
        raise ValueError(f"this PyChrono is older than version 10; {_REMEDY}")
    return chrono


def has_vehicle_module() -> bool:
    try:
        importlib.import_module("pychrono.vehicle")
    except ImportError:
        return False
    return True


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
        # conda-forge's GetChronoDataPath() names a folder that does not exist.
        folders = [Path(require_pychrono().GetChronoDataPath()), Path(sys.base_prefix, "share", "chrono", "data")]
    for folder in folders:
        if (folder / "vehicle" / name).is_file():
            return folder / "vehicle" / name
    raise ValueError(f"{folders[-1] / 'vehicle' / name} is missing; set CHRONO_DATA_DIR to Chrono's data folder")


def chrono_version() -> str | None:
    """PyChrono does not state its version, so this is the conda package's version and build."""
    package = next(Path(sys.base_prefix, "conda-meta").glob("pychrono-*.json"), None)
    return package.stem.removeprefix("pychrono-") if package else None
