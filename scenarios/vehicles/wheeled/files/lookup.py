"""Find a vehicle's files, and make the copies of a user's own that go with a dataset."""

import functools
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from collect_base.plugins import digest
from collect_base.text import decoded, parse_json
from scenarios.multibody.installation import vehicle_data_file
from scenarios.vehicles.sheet import Sheet

ASSETS = "assets/vehicles"
# In a record, it marks a name as Chrono's, whatever lies in the working folder.
OF_CHRONO = "chrono:"
_COPY = re.compile(r"\w+_[0-9a-f]{16}\.json")
_DEEPEST = 4


class Source(NamedTuple):
    """`name` is relative to Chrono's `data/vehicle`, and None for a user's own file."""

    path: Path
    name: str | None

    @property
    def is_copy(self) -> bool:
        return self.path.parent.as_posix().endswith(ASSETS) and bool(_COPY.fullmatch(self.path.name))


class Files:
    """Reads vehicle files, and remembers which of Chrono's it has read."""

    def __init__(self, contents: dict[Path, bytes] | None = None) -> None:
        """What is in `contents` is not read again, and what is read goes there."""
        self._contents = {} if contents is None else contents
        self.of_chrono: set[str] = set()
        # By their names in `ASSETS`
        self.copies: dict[str, bytes] = {}
        self._sources: dict[str, Source] = {}
        self._sheets: dict[str, Sheet] = {}

    @property
    def own_sheets(self) -> list[Sheet]:
        return [sheet for file, sheet in self._sheets.items() if self._sources[file].name is None]

    def open(self, name: str, key: str, vehicle: Sheet | None = None) -> Sheet:
        """The file that a config key names: a path of the user's, one near their `vehicle`, or else one of Chrono's."""
        if name.startswith(OF_CHRONO):
            return self.of_chronos(name.removeprefix(OF_CHRONO))
        path = Path(name).expanduser()
        if not path.is_file() and vehicle and (own := self.near(vehicle, name)):
            return own
        source = Source(path.absolute(), None) if path.is_file() else _of_chrono(name)
        if source is None:
            raise ValueError(f"{key}={name} is no file, here or in Chrono's data/vehicle; check the path")
        return self._read(source)

    def near(self, sheet: Sheet, name: str) -> Sheet | None:
        source = self._near(sheet, name)
        return self._read(source) if source else None

    def mesh(self, sheet: Sheet, name: str) -> Source | None:
        """The user's own wins over Chrono's."""
        return self._near(sheet, name) or _of_chrono(name)

    def _near(self, sheet: Sheet, name: str) -> Source | None:
        """The user's own file of this name, from the folder of their `sheet` or the nearest above it.

        Chrono's names begin with a vehicle's folder, which a copy may have lost or renamed. So within the copy, the
        name's end is enough.
        """
        parent, parts = self._sources[sheet.file], Path(name.replace("\\", "/")).parts
        if parent.name is not None:
            return None
        for height, folder in enumerate(parent.path.parents[: 1 if parent.is_copy else None]):
            is_within = height < len(parts) - 1 and not parent.is_copy
            for start in range(len(parts) - min(height, 1) if is_within else 1):
                if (path := folder.joinpath(*parts[start:])).is_file():
                    return Source(path, None)
        return None

    def of_chronos(self, name: str) -> Sheet:
        return self._read(Source(vehicle_data_file(name), name))

    def named_in(self, sheet: Sheet, key: str) -> Sheet:
        """The user's own wins over Chrono's."""
        name, parent = sheet.text(key), self._sources[sheet.file]
        if own := self.near(sheet, name):
            return own
        source = _of_chrono(name)
        if source is None and parent.name:
            source = _of_chrono(Path(parent.name).with_name(Path(name).name).as_posix())
        if source is None:
            raise sheet.error(key, f"names {name}, which is neither near that file nor in Chrono's data; correct it")
        return self._read(source)

    def source(self, sheet: Sheet) -> Source:
        return self._sources[sheet.file]

    def keep(self, sheet: Sheet, depth: int = 0) -> str:
        """Its name in a dataset. A copy is named by what it says, and names the other copies."""
        if name := self.source(sheet).name:
            return name
        if depth > _DEEPEST:
            raise ValueError(f"{sheet.file} names itself, directly or through other files; correct it")
        text = json.dumps(self.renamed(sheet, lambda inner: self.keep(inner, depth + 1)), indent=1, sort_keys=True)
        name = f"{re.sub(r'\W', '', sheet.text('Template'))[:40]}_{digest(text)}.json"
        if self.source(sheet).is_copy and self.source(sheet).path.name != name:
            raise ValueError(f"{sheet.file} has changed since its dataset was begun; restore it")
        self.copies[name] = text.encode()
        return name

    def renamed(self, sheet: Sheet, name_of: Callable[[Sheet], str]) -> Any:
        """Its values, with these names for the files that it names."""

        def inner(key: str, value: Any) -> Any:
            if key.endswith("Input File"):
                return name_of(self.named_in(sheet, key))
            if isinstance(value, dict):
                return self.renamed(sheet.section(key), name_of)
            if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
                return [self.renamed(each, name_of) for each in sheet.sections(key)]
            return value

        return {key: inner(key, value) for key, value in sheet.values.items()}

    def _read(self, source: Source) -> Sheet:
        try:
            if source.path not in self._contents:
                self._contents[source.path] = source.path.read_bytes()
            values = _parsed(self._contents[source.path])
        except (OSError, ValueError) as error:
            raise ValueError(f"cannot parse {source.path} ({error}); correct it") from None
        file = source.name or str(source.path)
        if not isinstance(values, dict):
            raise ValueError(f"{file} should be one section in braces, as Chrono's vehicle files are; correct it")
        self._sources[file] = source
        self.of_chrono |= {source.name} if source.name else set()
        return self._sheets.setdefault(file, Sheet(values, file, set()))


@functools.lru_cache(maxsize=64)
def _parsed(content: bytes) -> Any:
    return parse_json(decoded(content, "replace"), repeats=True)


def _of_chrono(name: str) -> Source | None:
    try:
        return Source(vehicle_data_file(name), Path(name).as_posix())
    except ValueError:
        vehicle_data_file("hmmwv/vehicle/HMMWV_Vehicle_4WD.json")  # says so, if all of Chrono's files are missing
        return None


def is_chronos_mesh(name: str) -> bool:
    """Whether it is one of Chrono's OBJ files, and so the same wherever a dataset goes."""
    return name.endswith(".obj") and not Path(name).is_absolute() and ".." not in name and bool(_of_chrono(name))
