"""Open a map file. Its pixels are read a few rows at a time, so that a large one takes little memory."""

import ctypes
import os
import re
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, TiffImagePlugin

from collect_base.spool import NoRoomError

SUFFIXES = ".tif", ".tiff", ".asc", ".bil", ".flt", ".hgt", ".png", ".jpg", ".jpeg", ".bmp", ".npy"
# Those that describe the map beside them
COMPANION_SUFFIXES = ".prj", ".hdr", ".stx", ".tfw", ".pgw", ".jgw", ".bpw", ".wld", ".xml", ".ovr", ".msk"
# Other drivers, such as VRT, would follow what a downloaded file names.
_DRIVERS = ["GTiff", "AAIGrid", "EHdr", "SRTMHGT", "PNG", "JPEG", "BMP"]
_TIFF_STARTS = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_COMPANION_STARTS = {
    ".msk": _TIFF_STARTS,
    ".ovr": (*_TIFF_STARTS, b"EHFA_HEADER_TAG\0"),
    ".aux": (b"EHFA_HEADER_TAG\0",),
}
_DECODER_CACHE_BYTES = 2**25


class RefusedError(ValueError):
    pass


class Header(NamedTuple):
    """What a file says of its numbers. `transform` leads from (column, row) to the coordinates of `crs`."""

    transform: Any = None
    crs: Any = None
    unit: str | None = None
    scale: float = 1.0
    offset: float = 0.0
    nodata: str | None = None
    # Where its mask comes from
    masks: str = ""


class MapFile(NamedTuple):
    """`pixels` takes rows and columns, and gives their bands last, masked where the file has no data.

    `orientation` is EXIF's. `palette` has a row of red, green and blue for each pixel value.
    """

    path: Path
    shape: tuple[int, int]
    bands: int
    dtype: np.dtype[Any]
    pixels: Callable[[range, range], np.ma.MaskedArray[Any, Any]]
    header: Header = Header()
    bits: int | None = None
    in_colour: bool = False
    from_white: bool = False
    palette: NDArray[Any] | None = None
    orientation: int = 1
    dataset: Any = None


@contextmanager
def opened(path: Path, companions: bool = True) -> Iterator[MapFile]:
    """Without `companions`, what a viewer has left beside it does not count."""
    try:
        with warnings.catch_warnings(action="ignore"):
            if path.suffix.lower() == ".npy":
                yield _array(path)
                return
            import rasterio

            alone = {} if companions else {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR", "GDAL_PAM_ENABLED": False}
            # GDAL's quick way with a whole PNG, and libjpeg, take a cut-off file for a sound one.
            strict = {"GDAL_PNG_WHOLE_IMAGE_OPTIM": False, "GDAL_ERROR_ON_LIBJPEG_WARNING": True}
            with rasterio.Env(GDAL_CACHEMAX=_DECODER_CACHE_BYTES, **strict, **alone), _offline():
                if companions:
                    _check_companions(path)
                with _self_contained(path, _DRIVERS) as dataset:
                    yield _raster(dataset, path)
    except (RefusedError, NoRoomError, MemoryError):
        raise
    except Exception as error:  # each decoder has its own ways to fail
        raise ValueError(f"cannot read {path} ({error.__cause__ or error}); save it as GeoTIFF, PNG or .npy") from None


@contextmanager
def _offline() -> Iterator[None]:
    """PROJ would download grids to convert coordinates, and conda switches that on. rasterio has no call for it."""
    import rasterio.crs

    gdal = ctypes.CDLL(rasterio.crs.__file__)  # it links to the GDAL that is in use
    was_online = gdal.OSRGetPROJEnableNetwork()
    gdal.OSRSetPROJEnableNetwork(0)
    try:
        yield
    finally:
        gdal.OSRSetPROJEnableNetwork(was_online)


@contextmanager
def _self_contained(path: Path, drivers: list[str]) -> Iterator[Any]:
    import rasterio

    with rasterio.DatasetReader(str(path.absolute()), driver=drivers) as dataset:
        if dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS") is not None:
            raise RefusedError(f"{path} names another file for its overviews, which GDAL would open; save it without")
        yield dataset


def _check_companions(path: Path) -> None:
    """GDAL opens a mask, an overview or an .aux file as whatever it finds it to be, and a VRT names other files."""
    for name in os.listdir(path.parent):  # noqa: PTH208 (Path objects cost more)
        suffix = name[-4:].lower()
        if suffix in _COMPANION_STARTS and name.lower().startswith(f"{path.stem.lower()}."):
            with (companion := path.with_name(name)).open("rb") as file:
                if not file.read(16).startswith(_COMPANION_STARTS[suffix]):
                    raise RefusedError(f"{companion} is no real {suffix} file, and could name other files; delete it")
            with _self_contained(companion, ["GTiff", "HFA"]):
                pass


def with_namesakes(files: list[Path]) -> list[Path]:
    """Those of one folder's files that another file there may describe."""
    stems = Counter(each.name.partition(".")[0] for each in files[0].parent.iterdir())
    return [file for file in files if stems[file.name.partition(".")[0]] > 1]


def needs_companions(path: Path) -> bool:
    """Whether a file beside it, such as a world file, changes what it means."""
    with opened(path) as together, tempfile.TemporaryDirectory() as empty, suppress(ValueError):
        (link := Path(empty, path.name)).symlink_to(path.absolute())
        with opened(link) as alone:
            return alone.header != together.header
    return True


def _array(path: Path) -> MapFile:
    array = np.lib.format.open_memmap(path, mode="r")
    bands_first = array.ndim == 3 and (len(array) == 1 or len(array) <= 4 < array.shape[2])
    by_columns = array.ndim == 2 and not array.flags.c_contiguous

    def arranged(whole: NDArray[Any]) -> NDArray[Any]:
        return np.moveaxis(whole, 0, -1) if bands_first else np.atleast_3d(whole.T if by_columns else whole)

    def pixels(rows: range, columns: range) -> np.ma.MaskedArray[Any, Any]:
        whole = np.load(path, "r")  # mapped anew, since pages count as memory while they are mapped
        return np.ma.asarray(arranged(whole)[rows.start : rows.stop, columns.start : columns.stop])

    if array.dtype.kind not in "uif" or array.ndim not in (2, 3) or not 1 <= arranged(array).shape[2] <= 4:
        raise RefusedError(f"{path} holds {array.dtype} values of shape {array.shape}; save a 2-D array of numbers")
    rows, columns, bands = arranged(array).shape
    return MapFile(
        path, (rows, columns), bands, array.dtype, pixels, in_colour=bands >= 3, orientation=5 if by_columns else 1
    )


def _raster(dataset: Any, path: Path) -> MapFile:
    if "complex" in dataset.dtypes[0]:
        raise RefusedError(f"{path} holds complex numbers; save a 2-D array of heights")
    structure = dataset.tags(ns="IMAGE_STRUCTURE") | dataset.tags(1, ns="IMAGE_STRUCTURE")
    placed, colours = not dataset.transform.is_identity, [each.name for each in dataset.colorinterp]
    unit, upwards = _vertical_axis(dataset)
    header = Header(
        dataset.transform if placed else None,
        dataset.crs or None,
        dataset.units[0] or unit,
        upwards * dataset.scales[0],
        upwards * dataset.offsets[0],
        None if dataset.nodata is None else repr(dataset.nodata),  # as text, since NaN equals nothing
        repr(dataset.mask_flag_enums),
    )
    in_colour = colours[:3] == ["red", "green", "blue"]

    def pixels(rows: range, columns: range) -> np.ma.MaskedArray[Any, Any]:
        window = (rows.start, rows.stop), (columns.start, columns.stop)
        return dataset.read([1, 2, 3] if in_colour else [1], window=window, masked=True).transpose(1, 2, 0)

    return MapFile(
        path,
        dataset.shape,
        len(colours) - colours.count("alpha"),
        np.dtype(dataset.dtypes[0]),
        pixels,
        header,
        int(structure["NBITS"]) if "NBITS" in structure else None,
        in_colour,
        "MINISWHITE" in structure,
        np.array(list(dataset.colormap(1).values()))[:, :3] if colours[0] == "palette" else None,
        1 if placed else _orientation(path, dataset.driver),
        dataset,
    )


def _vertical_axis(dataset: Any) -> tuple[str | None, int]:
    """The unit of heights that its coordinate system has, and -1 for depths. GDAL reports only a GeoTIFF's."""
    for system in dataset.crs.to_dict(projjson=True).get("components", ()) if dataset.crs else ():
        system = system.get("source_crs", system)
        if system["type"] == "VerticalCRS":
            [axis] = system["coordinate_system"]["axis"]
            unit = axis["unit"]["name"] if isinstance(axis["unit"], dict) else axis["unit"]
            return unit, -1 if axis["direction"] == "down" else 1
    for name in (each for each in dataset.files if each.lower().endswith(".prj")):
        if found := re.search(rb"(?im)^zunits\s+(?!no\b)(\S+)", Path(name).read_bytes()):  # ArcInfo's own format
            return found[1].decode("ascii", "replace"), 1
    return None, 1


def _orientation(path: Path, driver: str) -> int:
    """GDAL does not report it."""
    if driver == "GTiff":  # Pillow reads the tags of any TIFF, and opens only some
        with path.open("rb") as file:
            start = file.read(16)
            tags = TiffImagePlugin.ImageFileDirectory_v2(start if start[2] == 43 else start[:8])
            file.seek(tags.next)
            tags.load(file)
            return int(tags.get(ExifTags.Base.Orientation, 1))
    if driver in ("PNG", "JPEG"):
        with suppress(Image.DecompressionBombError), Image.open(path) as image:
            return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    return 1
