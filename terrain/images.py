"""Read a height map file. It is decoded a few rows at a time, so that a large one takes little memory."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from collect_base.types import Floats
from terrain.grids import NoRoomError, blocks, new_grid

SUFFIXES = (".bmp", ".png", ".tif", ".tiff", ".npy")
MAX_PIXELS = 8193 * 8193
# Chrono's weights. They are exact in binary, so a grey pixel saved as RGB keeps its height.
_LUMA = np.array([77, 150, 29]) / 256
_DECODER_CACHE_BYTES = 2**25
# For each EXIF orientation: whether the stored rows are the picture's columns, and the ways in which both run
_ORIENTATIONS = {2: (False, 1, -1), 3: (False, -1, -1), 4: (False, -1, 1), 5: (True, 1, 1)}
_ORIENTATIONS |= {6: (True, -1, 1), 7: (True, -1, -1), 8: (True, 1, -1)}


class Raster(NamedTuple):
    """Its bottom row is first. Grey levels are scaled to run from 0 to 1; other numbers are as the file has them."""

    values: Floats
    grey_levels: bool


class _Stored(NamedTuple):
    """`rows` gives some pixels, with any channels last. `white` is None for plain numbers."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    rows: Callable[[slice], NDArray[Any]]
    white: int | None
    orientation: int = 1


def read_raster(path: Path) -> Raster:
    with _opened(path) as stored:
        if problem := _problem(stored):
            raise _RefusedError(f"{path} {problem}")
        (rows, columns), (turned, down, across) = stored.shape[:2], _ORIENTATIONS.get(stored.orientation, (False, 1, 1))
        values = new_grid(columns, rows) if turned else new_grid(rows, columns)
        as_stored = (values[::-1].T if turned else values[::-1])[::down, ::across]
        for block in blocks(as_stored):
            pixels = stored.rows(block)
            if pixels.ndim == 3:
                pixels = pixels[..., :3] @ _LUMA if pixels.shape[2] >= 3 else pixels[..., 0]
            if not np.isfinite(pixels).all():
                raise _RefusedError(f"{path} holds NaN or infinite heights; fill them in")
            as_stored[block] = np.divide(pixels, stored.white or 1, dtype=np.float64)
    return Raster(values, stored.white is not None)


class _RefusedError(ValueError):
    pass


def _problem(stored: _Stored) -> str | None:
    shape = stored.shape
    if stored.dtype.kind not in "uif" or not (len(shape) == 2 or (len(shape) == 3 and 1 <= shape[2] <= 4)):
        return f"holds {stored.dtype} values of shape {shape}; save a 2-D array of numbers"
    if min(shape[:2]) < 2:
        return f"has shape {shape}; a height map needs at least 2 x 2 pixels"
    return f"has over {MAX_PIXELS:,} pixels; crop it or scale it down" if shape[0] * shape[1] > MAX_PIXELS else None


@contextmanager
def _opened(path: Path) -> Iterator[_Stored]:
    try:
        with warnings.catch_warnings(action="ignore"):
            if path.suffix.lower() == ".npy":
                yield _array(path)
                return
            import rasterio

            # Its quick way with a whole PNG takes a cut-off file for a sound one.
            settings = rasterio.Env(GDAL_CACHEMAX=_DECODER_CACHE_BYTES, GDAL_PNG_WHOLE_IMAGE_OPTIM=False)
            with settings, rasterio.DatasetReader(str(path.absolute()), driver=["BMP", "PNG", "GTiff"]) as file:
                yield _picture(file, path)
    except (_RefusedError, NoRoomError):
        raise
    except Exception as error:  # each decoder has its own ways to fail
        raise ValueError(
            f"cannot read {path} ({error.__cause__ or error}); save it as BMP, PNG, TIFF or .npy"
        ) from None


def _white(dtype: np.dtype[Any]) -> int | None:
    return np.iinfo(dtype).max if dtype.kind == "u" and dtype.itemsize <= 2 else None


def _array(path: Path) -> _Stored:
    """It is mapped anew for each block, since pages count as memory while they are mapped."""
    array = np.lib.format.open_memmap(path, mode="r")
    if array.ndim == 2 and not array.flags.c_contiguous:
        return _Stored(array.shape[::-1], array.dtype, lambda rows: np.load(path, "r").T[rows], _white(array.dtype), 5)
    return _Stored(array.shape, array.dtype, lambda rows: np.load(path, "r")[rows], _white(array.dtype))


def _picture(file: Any, path: Path) -> _Stored:
    dtype = np.dtype(np.uint8 if file.dtypes[0] == "int8" else file.dtypes[0])
    white, structure = _white(dtype), file.tags(ns="IMAGE_STRUCTURE") | file.tags(1, ns="IMAGE_STRUCTURE")
    levels: NDArray[Any] | None = None
    orientation = 1
    if dtype == np.uint8:
        white = 2 ** int(structure.get("NBITS", 8)) - 1
        with suppress(UnidentifiedImageError, Image.DecompressionBombError), Image.open(path) as image:
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if white and "MINISWHITE" in structure:
        levels = np.arange(white, -1, -1)
    elif file.colorinterp[0].name == "palette":
        levels, white = np.array(list(file.colormap(1).values()))[:, :3] @ _LUMA, 255

    def rows(block: slice) -> NDArray[Any]:
        pixels = np.moveaxis(file.read(window=((block.start, block.stop), (0, file.width))).view(dtype), 0, -1)
        return pixels if levels is None else levels[pixels]

    return _Stored((file.height, file.width, file.count), dtype, rows, white, orientation)
