"""OpenGL without a display: on a GPU where EGL finds one that is ours, and otherwise on Mesa's software driver."""

import functools
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import moderngl

_MOST_DEVICES = 17


@functools.cache
def context() -> Any:
    """One for the process. Raises ValueError if there is no EGL."""
    vendors = [Path(root, "glvnd", "egl_vendor.d") for root in ("/etc", "/usr/share", Path(sys.base_prefix, "share"))]
    # conda's EGL would look in its own environment only, and miss a GPU's driver.
    os.environ.setdefault("__EGL_VENDOR_LIBRARY_DIRS", os.pathsep.join(map(str, vendors)))
    failure: Exception | None = None
    for device, as_gpu in candidates(os.environ):
        try:
            settings: dict[str, Any] = {"backend": "egl", "device_index": device}
            found = moderngl.create_context(330, standalone=True, **settings)
        except Exception as error:  # one may be listed that this process cannot use
            failure = failure or error
            continue
        if as_gpu in (None, not any(name in found.info["GL_RENDERER"] for name in ("llvmpipe", "softpipe"))):
            return found
        found.release()
    raise ValueError(
        f"cannot start OpenGL through EGL ({failure}); on Linux install conda-forge's mesalib, libegl and libgl, "
        "or record physics alone with cameras=none"
    )


def candidates(environment: Mapping[str, str]) -> Iterator[tuple[int, bool | None]]:
    """EGL's device numbers in the order to try, each with whether it has to be a GPU, or must not be. GPUs come first.

    Where SLURM hides the others' GPUs, the numbers shift, and then any that opens is ours.
    """
    given = (environment.get(name) for name in ("SLURM_STEP_GPUS", "SLURM_JOB_GPUS", "CUDA_VISIBLE_DEVICES"))
    allotted = "-1" if environment.get("CUDA_VISIBLE_DEVICES") in ("", "-1") else next(filter(None, given), "")
    yield from ((int(each), True) for each in allotted.split(",") if each.isdecimal())
    software_only = allotted in ("-1", "NoDevFiles") or ("SLURM_JOB_ID" in environment and not allotted)
    yield from ((device, False if software_only else None) for device in range(_MOST_DEVICES))
