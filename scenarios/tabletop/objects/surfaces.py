"""A mesh file's colours, or its texture."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from trimesh.resolvers import FilePathResolver

from collect_base.types import Floats

_PLAIN = 0.7, 0.7, 0.72
_LARGEST_TEXTURE_PX = 1024


class Companions(FilePathResolver):  # type: ignore[misc]
    """It notes the files that a mesh names in vain, which trimesh passes over."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self.lost: list[str] = []

    def get(self, name: str) -> bytes:
        try:
            content = super().get(name.replace("\\", "/"))
            if not name.strip().lower().endswith((".mtl", ".bin")):
                Image.open(io.BytesIO(content)).load()
        except (OSError, ValueError):
            self.lost.append(name.strip())
            raise
        return content


def surface_of(mesh: Any) -> tuple[Floats, NDArray[np.uint8] | None]:
    """Each vertex's colour. With a texture, that is its place in it: to the right, down, and 0."""
    visual = mesh.visual
    if visual.kind != "texture":
        colours = np.reshape(visual.vertex_colors, (-1, 4))[:, :3] / 255 if visual.defined else _PLAIN
        return np.broadcast_to(colours, mesh.vertices.shape), None
    image = getattr(visual.material, "image", None) or getattr(visual.material, "baseColorTexture", None)
    if visual.uv is None or image is None:
        return np.broadcast_to(visual.material.main_color[:3] / 255, mesh.vertices.shape), None
    image, tint = image.convert("RGB"), getattr(visual.material, "baseColorFactor", None)
    image.thumbnail((_LARGEST_TEXTURE_PX,) * 2)
    texture = np.asarray(image) * (1 if tint is None else tint[:3] / 255)
    return np.column_stack([visual.uv[:, 0], 1 - visual.uv[:, 1], np.zeros(len(visual.uv))]), texture.astype(np.uint8)
