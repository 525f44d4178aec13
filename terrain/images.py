"""Read a height map file, however it was saved."""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

SUFFIXES = (".bmp", ".png", ".tif", ".tiff", ".npy")
MAX_PIXELS = 8193 * 8193
# Chrono's weights. They are exact in binary, so a grey pixel saved as RGB keeps its height.
_LUMA = np.array([77, 150, 29]) / 256
_TIFF_BITS, _TIFF_PHOTOMETRIC, _TIFF_PLANAR = 258, 262, 284


class Raster(NamedTuple):
    """Grey levels are scaled to run from 0 to 1; other numbers are as the file has them."""

    values: NDArray[np.float64]
    grey_levels: bool


def read_raster(path: Path) -> Raster:
    try:
        with warnings.catch_warnings(action="ignore"):
            pixels = _read_array(path) if path.suffix.lower() == ".npy" else _read_image(path)
    except _TooLargeError:
        raise ValueError(f"{path} has over {MAX_PIXELS:,} pixels; crop it or scale it down") from None
    except Exception as error:  # each decoder has its own ways to fail
        raise ValueError(f"cannot read {path} ({error}); save it as BMP, PNG, TIFF or .npy") from None

    if pixels.dtype.kind not in "uif" or not (pixels.ndim == 2 or (pixels.ndim == 3 and 1 <= pixels.shape[2] <= 4)):
        raise ValueError(f"{path} holds {pixels.dtype} values of shape {pixels.shape}; save a 2-D array of numbers")
    if min(pixels.shape[:2]) < 2:
        raise ValueError(f"{path} has shape {pixels.shape}; a height map needs at least 2 x 2 pixels")
    grey_levels = pixels.dtype.kind == "u" and pixels.dtype.itemsize <= 2
    white = np.iinfo(pixels.dtype).max if grey_levels else 1
    if pixels.ndim == 3:
        pixels = pixels[..., :3] @ _LUMA if pixels.shape[2] >= 3 else pixels[..., 0]
    if not np.isfinite(pixels).all():
        raise ValueError(f"{path} holds NaN or infinite heights; fill them in")
    return Raster(np.divide(pixels, white, dtype=np.float64), grey_levels)


class _TooLargeError(Exception):
    pass


def _read_array(path: Path) -> NDArray[Any]:
    array = np.lib.format.open_memmap(path, mode="r")
    if np.prod(array.shape[:2]) > MAX_PIXELS:
        raise _TooLargeError
    return np.array(array)


def _read_image(path: Path) -> NDArray[Any]:
    try:
        image = Image.open(path, formats=["BMP", "PNG", "TIFF"])
    except Image.DecompressionBombError:
        raise _TooLargeError from None
    except UnidentifiedImageError:
        return _read_exotic_tiff(path)
    with image:
        if image.width * image.height > MAX_PIXELS:
            raise _TooLargeError
        tags = getattr(image, "tag_v2", {})
        if image.format == "TIFF" and max(tags.get(_TIFF_BITS, [1])) > 8:
            return _read_deep_tiff(path, tags)
        content = path.read_bytes()
        if image.format == "PNG" and content[24] == 16:
            # Pillow would cut 16-bit colour down to 8 bits.
            import imagecodecs

            return imagecodecs.png_decode(content)
        upright = ImageOps.exif_transpose(image)
        return np.asarray(upright if upright.mode == "L" else upright.convert("RGBA"))


def _read_deep_tiff(path: Path, tags: Any) -> NDArray[Any]:
    import imagecodecs

    pixels = imagecodecs.tiff_decode(path.read_bytes())
    if pixels.ndim == 3 and tags.get(_TIFF_PLANAR) == 2:
        pixels = np.moveaxis(pixels, 0, -1)
    white_is_zero = tags.get(_TIFF_PHOTOMETRIC) == 0 and pixels.dtype.kind == "u"
    return ~pixels if white_is_zero else pixels


def _read_exotic_tiff(path: Path) -> NDArray[Any]:
    """Pillow does not know 16-bit grey with alpha, or doubles."""
    with path.open("rb") as file:
        if file.read(2) not in (b"II", b"MM"):
            raise ValueError("not an image")
    pixels = _read_deep_tiff(path, {})
    if np.prod(pixels.shape[:2]) > MAX_PIXELS:
        raise _TooLargeError
    return pixels
