"""Read a mesh file."""

import re
from pathlib import Path
from typing import Any, Literal

import numpy as np

from collect_base.types import Floats
from terrain.meshes.sizes import LARGEST_BYTES, is_too_large

type Up = Literal["y", "z"]

SUFFIXES = ".obj", ".stl", ".glb", ".gltf", ".ply"
_MOST_TRIANGLES = 200_000
_Y_TO_Z = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])


def existing(file: str) -> Path:
    path = Path(file).expanduser()
    if not path.is_file():
        raise ValueError(f"{path} does not exist; give a mesh's file as OBJ, STL or GLB")
    return path


def read_mesh(
    path: Path,
    scale: float,
    up: Up | None,
    sizes_m: tuple[float, float],
    resolver: Any = None,
    scale_key: str = "scale",
) -> tuple[Any, Floats]:
    """A `Trimesh` as it was saved, and the matrix that makes it upright and gives it a length within `sizes_m`."""
    import trimesh

    suffix = path.suffix.lower()
    try:
        if suffix not in SUFFIXES:
            raise ValueError("its ending is not known")
        with np.errstate(invalid="ignore"):  # a scan's slivers have normals that are NaN
            mesh = (
                None if is_too_large(path, _MOST_TRIANGLES) else trimesh.load_scene(path, resolver=resolver).to_mesh()
            )
    except Exception as error:  # each decoder has its own ways to fail
        raise unreadable(path, error) from None
    if mesh is None:
        raise ValueError(f"{path} has over {_MOST_TRIANGLES:,} triangles or {LARGEST_BYTES >> 20} MiB; simplify it")
    if not 4 <= len(mesh.faces) <= _MOST_TRIANGLES:
        raise ValueError(f"{path} has {len(mesh.faces):,} triangles; save a solid of 4 to {_MOST_TRIANGLES:,}")
    if not sizes_m[0] <= scale * mesh.extents.max() <= sizes_m[1]:
        raise ValueError(
            f"{path} would be {scale * mesh.extents.max():.3g} m long; give it a {scale_key} that makes that "
            f"{sizes_m[0]} to {sizes_m[1]}, such as 0.001 for millimetres"
        )
    if np.linalg.svd(scale * (mesh.vertices - mesh.vertices.mean(axis=0)), compute_uv=False)[2] < 1e-6:
        raise ValueError(f"{path} is flat; give it a thickness")
    return mesh, scale * (_Y_TO_Z if (up or ("y" if suffix.startswith(".gl") else "z")) == "y" else np.eye(3))


def unreadable(path: Path, error: Exception) -> ValueError:
    return ValueError(f"cannot read {path} ({error}); save it as OBJ, STL or GLB")


def copy_name(path: Path, digest: str) -> str:
    """For a dataset's copy."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', path.stem)[:40]}.{digest[:12]}"
