"""The user's own height maps: one file, or a folder from which each episode takes one."""

import hashlib
import logging
import re
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Count, NonNegative, Number, Positive
from collect_base.types import Floats
from terrain.base import (
    DATASET_FOLDER,
    Fraction,
    Friction,
    FrictionMap,
    Ground,
    Length,
    Roughness,
    Terrain,
    check_height_range,
    map_index,
)
from terrain.maps import friction, survey
from terrain.maps.copies import Version, as_npy, as_tiff, digest_of, joint_digest
from terrain.maps.files import needs_companions, with_namesakes
from terrain.maps.geography import Crop
from terrain.maps.heights import Reading, read_raster
from terrain.maps.loading import Shaping, forget_last, load_heights, map_files

ASSETS = "assets/heightmaps"
_FRICTION_ASSETS = "assets/friction"
_MOST_WARNINGS = 10
_Pixel = Annotated[int, Field(strict=True, ge=0)]
_READING_KEYS = "height_scale_m", "smoothing_m", "window", "bounds", "files", "reader_version"
_FRICTION_KEYS = "friction_path", "friction_classes", "friction_sha256"

type Assets = dict[str, Callable[[], bytes]]

_last_friction: dict[object, tuple[Floats, NDArray[np.float32] | None]] = {}


@dataclass(frozen=True, config=CHECKED)
class Heightmap(Terrain):
    """Black is `height_min_m` and white `height_max_m`. What is left unset comes from the file.

    `reader_version` is 1 where the files' metadata changes nothing, so that release 202ab71 read the same ground.
    """

    path: str
    length_m: Length | None = None
    width_m: Length | None = None
    height_min_m: Number | None = None
    height_max_m: Number | None = None
    friction: Friction = 0.9
    keep_within_fraction: Fraction = 0.9
    sha256: str | None = None
    roughness: Roughness = 1.0
    height_scale_m: Positive | None = None
    smoothing_m: NonNegative = 0.0
    window: tuple[_Pixel, _Pixel, Count, Count] | None = None
    bounds: tuple[Number, Number, Number, Number] | None = None
    friction_path: str | None = None
    friction_classes: dict[int, Friction] | None = None
    friction_sha256: str | None = None
    files: tuple[str, ...] | None = None
    reader_version: Literal[1, 2] | None = None

    def __post_init__(self) -> None:
        if (self.height_min_m is None) != (self.height_max_m is None):
            raise ValueError("give both height_min_m and height_max_m")
        if self.height_min_m is not None and self.height_max_m is not None:
            check_height_range(self.height_min_m, self.height_max_m)
            if self.height_scale_m:
                raise ValueError("give either height_scale_m, or height_min_m and height_max_m")
        if self.window and self.bounds:
            raise ValueError("give either window or bounds")
        if self.friction_classes is not None and not self.friction_path:
            raise ValueError("friction_classes has no effect without a raster of them; add friction_path")
        if self._files and self.sha256 is not None and self.sha256 != self._digest:
            raise ValueError(f"the height maps in {self.path} are not those recorded; restore them")
        if self.friction_sha256 and self.friction_sha256 != digest_of(map(self._friction_file, self._files)):
            raise ValueError(f"the friction maps in {self.friction_path} are not those recorded; restore them")

    @cached_property
    def fixed_keys(self) -> tuple[str, ...]:  # type: ignore[override]
        """`friction` holds only where a friction map has no value."""
        is_felt = not self.friction_path or any(np.isnan(self._friction_numbers(file)).any() for file in self._files)
        return "path", "sha256", *_READING_KEYS, *_FRICTION_KEYS, *(() if is_felt else ("friction",))

    def ground(self, episode_id: str) -> Ground:
        return self._ground(map_index(episode_id, len(self._files)))

    def assets(self) -> Assets:
        frictions = {f"{self._friction_folder}/{name}": copy for name, copy in self._friction_copies.items()}
        return {f"{ASSETS}/{name}": copy for name, copy in self._copies.items()} | frictions

    def pinned(self) -> dict[str, Any]:
        _, warnings, plain = self._inspected
        if len(warnings) > _MOST_WARNINGS:
            warnings = [*warnings[:_MOST_WARNINGS], f"the maps have {len(warnings) - _MOST_WARNINGS} more such remarks"]
        for warning in warnings:
            logging.getLogger(__name__).warning(warning)
        pins: dict[str, Any] = {"path": DATASET_FOLDER + ASSETS, "sha256": self._digest}
        pins |= {"files": None} if self.files else {}
        pins |= {"window": None, "bounds": None, "height_scale_m": None} if self._converts else {}
        if self.friction_path:
            pins |= {"friction_path": DATASET_FOLDER + self._friction_folder, "friction_sha256": self._friction_digest}
        pins["reader_version"] = self.reader_version or (1 if plain else 2)
        forget_last()  # this process only plans
        return pins

    def maps_label(self) -> str:
        """Other smoothing or friction is the same place, as another `friction` is."""
        name = re.sub(r"[^A-Za-z0-9]+", "_", Path(self.path).expanduser().absolute().stem)[:32].strip("_")
        return "_".join(filter(None, [name, self._digest[:6]]))

    def survey_lines(self) -> list[str]:
        return survey.lines(self._inspected[0])

    def published_config(self) -> dict[str, Any]:
        """Where the user's files lie is no part of it."""
        local = {"friction_path": self._friction_folder} if self.friction_path else {}
        return {"type": "rigid_heightmap", **asdict(self), "path": ASSETS, **local}

    @cached_property
    def _listing(self) -> tuple[list[Path], list[str]]:
        return map_files(Path(self.path).expanduser(), "path", self.files)

    @cached_property
    def _files(self) -> list[Path]:
        return sorted(self._listing[0], key=self._copy_name)

    @cached_property
    def _converts(self) -> bool:
        """Whether a dataset keeps the heights themselves, because a file's copy would be too much, or too little."""
        if self.window or self.bounds:
            return True
        return self.sha256 is None and any(map(needs_companions, with_namesakes(self._listing[0])))

    def _copy_name(self, file: Path) -> str:
        if not self._converts:
            return file.name
        how = hashlib.sha256(repr((self.window, self.bounds, self.height_scale_m)).encode()).hexdigest()[:6]
        return f"{file.name}.{how}.tif"

    @property
    def _copies(self) -> Assets:
        def converted(file: Path) -> bytes:
            raster = read_raster(file, self._reading)
            return as_tiff(raster.values, raster.place and raster.place.cell_m)

        return {self._copy_name(f): partial(converted, f) if self._converts else f.read_bytes for f in self._files}

    @property
    def _friction_copies(self) -> Assets:
        def aligned(file: Path) -> bytes:
            return as_npy(self._friction_numbers(file))

        return {f"{self._copy_name(file)}.npy": partial(aligned, file) for file in self._files if self.friction_path}

    @cached_property
    def _digest(self) -> str:
        return _digest_of_copies(self._copies) if self._converts else digest_of(self._files)

    @cached_property
    def _friction_digest(self) -> str:
        return _digest_of_copies(self._friction_copies)

    @property
    def _friction_folder(self) -> str:
        return f"{_FRICTION_ASSETS}/{self._friction_digest[:12]}"

    @property
    def _reading(self) -> Reading:
        crop = Crop(self.window, self.bounds)
        # A file that is kept as it is has no companions in the dataset, so it is surveyed without them too.
        return Reading(self.height_min_m is not None, self.height_scale_m, crop, companions=self._converts)

    @property
    def _shaping(self) -> Shaping:
        range_m = None
        if self.height_min_m is not None and self.height_max_m is not None:
            range_m = self.roughness * self.height_min_m, self.roughness * self.height_max_m
        return Shaping(self.length_m, self.width_m, range_m, self.roughness, self.smoothing_m)

    @cached_property
    def _inspected(self) -> tuple[list[survey.Survey], list[str], bool]:
        """Each map's survey, all warnings, and whether all maps are plain."""
        surveys, warnings, plain = [], list(self._listing[1]), not self._converts
        for index, file in enumerate(self._files):
            ground, heights = self._ground(index), load_heights(file, self._reading, self._shaping)
            covered = float(np.isfinite(self._mapped_frictions(file)[0]).mean()) if self.friction_path else None
            surveys.append(survey.survey_of(file.name, ground, covered))
            doubts = survey.doubts(surveys[-1], ground, heights.level_m)
            warnings += [f"{file} {each}" for each in (*heights.raster.warnings, *doubts)]
            plain &= heights.plain
        return surveys, warnings, plain

    def _ground(self, index: int) -> Ground:
        file = self._files[index]
        heights = load_heights(file, self._reading, self._shaping)
        if self.reader_version == 1 and not heights.plain:
            raise ValueError(
                f"release 202ab71 ignored the voids, units or orientation of {file}, and drove on other ground; "
                "use that release to extend or replay its data, or collect into a new out="
            )
        return Ground(
            heights.raster.values,
            heights.length_m,
            heights.width_m,
            self.friction,
            self.keep_within_fraction,
            self._shaping.range_m,
            notes={"height_map_index": index, "height_map": self._copy_name(file)},
            friction_map=self._friction_map(file, heights.length_m, heights.width_m) if self.friction_path else None,
        )

    def _friction_map(self, file: Path, length_m: float, width_m: float) -> FrictionMap:
        values, classes = self._mapped_frictions(file)
        cell_m = length_m / (values.shape[1] - 1), width_m / (values.shape[0] - 1)
        return FrictionMap(np.nan_to_num(values, nan=self.friction), cell_m, classes=classes)

    def _mapped_frictions(self, file: Path) -> tuple[Floats, NDArray[np.float32] | None]:
        """With the classes, if it has them. Both are NaN where the raster has no value."""
        source = self._friction_file(file)
        key = Version.of(file), Version.of(source), self._reading, repr(self.friction_classes)
        if key not in _last_friction:
            _last_friction.clear()
            numbers = self._friction_numbers(file)
            if self.friction_classes is None and self.friction_sha256 is None:  # a dataset's own is what it is
                friction.refuse_classes(numbers, source)
            classes = None if self.friction_classes is None else numbers.astype(np.float32)
            _last_friction[key] = friction.coefficients(numbers, self.friction_classes, source), classes
        return _last_friction[key]

    def _friction_numbers(self, file: Path) -> Floats:
        raster = load_heights(file, self._reading, self._shaping).raster
        crop = self._reading.crop
        return friction.read_aligned(self._friction_file(file), file, raster.values.shape, raster.place, crop)

    def _friction_file(self, file: Path) -> Path:
        """In a folder, each height map has its own, of the same name."""
        path = Path(self.friction_path or "").expanduser()
        for each in self._friction_files:
            if not path.is_dir() or each.stem == file.name:
                return each
        for each in self._friction_files:
            if each.stem == file.stem:
                return each
        raise ValueError(f"{path} has no friction map for {file.name}; add one named {file.stem}, of any format")

    @cached_property
    def _friction_files(self) -> list[Path]:
        return map_files(Path(self.friction_path or "").expanduser(), "friction_path", None)[0]


def _digest_of_copies(copies: Assets) -> str:
    return joint_digest((name, hashlib.sha256(copy()).hexdigest()) for name, copy in copies.items())
