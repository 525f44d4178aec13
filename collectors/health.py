"""How healthy data is: which episodes broke down, how much of it stands still, and which rows cannot be true."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from collect_base.names import class_named, is_ours, targets_in
from collect_base.types import Json
from collectors.errors import InputError
from collectors.run.records import completed, rebuild
from collectors.store.spec import origin_of
from drivers.joystick import FRAME_S
from scenarios.health.audit import Known, Propulsion
from scenarios.health.endings import BREAKDOWNS, FALSE_STARTS, counted
from scenarios.scene import SceneSettings
from scenarios.vehicles.wheeled.files.choice import VehicleFiles
from terrain import Crm, Ground, Terrain

# They may be those of a method that is gone, and none changes the soil's untouched surface.
_OF_THE_SOILS_METHOD = "model_version", "method", "contact_onset", "dragged_layer_m", "tire_markers", "active_height_m"


@dataclass
class Health:
    """`judged_rows` are those of scenes that know what a standstill is."""

    episodes: int = 0
    broke_down: Counter[str] = field(default_factory=Counter)
    impossible: int = 0
    without_ground: int = 0
    defects: set[str] = field(default_factory=set)
    judged_rows: int = 0
    standstill_rows: int = 0
    tallies: Counter[str] = field(default_factory=Counter)

    def add(self, end_reason: str | None, rows: int, standstill_rows: int | None, tallies: Json | None) -> None:
        self.tallies.update(tallies or {})
        self.episodes += end_reason is not None
        if end_reason in BREAKDOWNS:
            self.broke_down[end_reason] += 1
        if standstill_rows is not None:
            self.judged_rows += rows
            self.standstill_rows += standstill_rows

    @property
    def is_clean(self) -> bool:
        return not (self.broke_down or self.impossible or self.without_ground or self.defects)

    def as_json(self) -> Json:
        return {
            "broke_down": dict(self.broke_down.most_common()),
            "impossible": self.impossible,
            "without_ground": self.without_ground,
            "defects": sorted(self.defects),
            "standstill_share": self.standstill_rows / self.judged_rows if self.judged_rows else None,
        } | ({"touches": _touches(self.tallies)} if self.tallies["frames"] else {})

    def text(self) -> str:
        return health_text(self.as_json()) if self.episodes else "how the episodes ended is not recorded"


def _touches(tallies: Counter[str]) -> Json:
    return {
        "per_minute": 60 * tallies["touches"] / (FRAME_S * tallies["frames"]),
        "share_of_objects": tallies["touched_objects"] / tallies["objects"],
        "share_of_frames": tallies["touching_frames"] / tallies["frames"],
        "limited_share": tallies["limited_frames"] / tallies["frames"],
    }


def health_text(health: Json) -> str:
    broken, share = Counter[str](health["broke_down"]), health["standstill_share"]
    parts = [f"{_episodes(broken.total())} broke down ({counted(broken)})" if broken else "no episode broke down"]
    if health["impossible"]:
        parts.append(f"{_episodes(health['impossible'])} with impossible rows")
    if health["without_ground"]:
        parts.append(f"{_episodes(health['without_ground'])} not checked against the ground, which cannot be loaded")
    if share is not None:
        parts.append(f"{share:.1%} of the rows are at a standstill")
    if touches := health.get("touches"):
        parts.append(
            "the robot makes {per_minute:.1f} touches a minute, on {share_of_objects:.0%} of the objects and in "
            "{share_of_frames:.0%} of the frames, and is clipped or at its force limit in {limited_share:.0%}".format(
                **touches
            )
        )
    return "; ".join([*parts, *health.get("defects", ())])


class Inspector:
    """Judges a dataset's stored episodes. It may be a download, so of the classes that it names only ours are used."""

    def __init__(self, dataset: Path, health: Health | None = None) -> None:
        self.health = Health() if health is None else health
        self._dataset, self._last_built = dataset, dict[str, tuple[str, object]]()
        self._first_digests: dict[tuple[str, str], str] = {}

    def inspect(self, metadata: Json, table: pa.Table) -> str | None:
        """Count the episode in `health`, and say what is impossible in its rows."""
        scene, end_reason = _scene_of(metadata), metadata.get("end_reason")
        still = scene.standstill_rows(table) if scene else metadata.get("standstill_rows")
        self.health.add(end_reason, len(table), still, scene.tallies(table) if scene else None)
        if defects := scene and scene.known_defects(_scene_record(metadata)):
            self.health.defects.add(defects)
        for name, digest in (metadata.get("sources") or {}).items():
            if self._first_digests.setdefault((metadata.get("fingerprint", ""), name), digest) != digest:
                self.health.defects.add(f"its episodes were made with different versions of {name}")
        problem, ground = None, self.ground(metadata) if scene else None
        self.health.without_ground += bool(scene and not ground and "terrain" in _scene_record(metadata))
        if scene and not len(table) and end_reason in FALSE_STARTS:
            problem = f"has no rows: its start ended as {end_reason}"
        elif scene and (
            found := scene.audit(table, Known(ground, self._propulsion(metadata), _scene_record(metadata)))
        ):
            problem = f"is impossible from row {found.row} on: {found.what}"
        self.health.impossible += problem is not None
        return problem

    def ground(self, metadata: Json) -> Ground | None:
        """None for a plugin's terrain, and where the maps are lost or need GDAL. Its friction may be another's."""
        with suppress(InputError, ValueError, ModuleNotFoundError):
            if isinstance(terrain := self._built(metadata, "terrain"), Terrain):
                return terrain.ground(origin_of(metadata["spec"]["scenario"], metadata["episode_id"]))
        return None

    def _propulsion(self, metadata: Json) -> Propulsion | None:
        """None where the vehicle's files are lost, and under the physics whose powertrains know no bounds."""
        with suppress(InputError, ValueError):
            vehicle = self._built(metadata, "vehicle")
            if isinstance(vehicle, VehicleFiles) and _scene_record(metadata).get("physics") != "published":
                return vehicle.propulsion
        return None

    def _built(self, metadata: Json, key: str) -> object:
        """A part of the episode's scene, if it is ours. The last is kept, since maps and files are slow to read."""
        record = completed(_scene_record(metadata)).get(key)
        if not isinstance(record, dict) or not all(map(is_ours, targets_in(record))):
            return None
        if record["_target_"] == "terrain.Crm":
            record |= {name: getattr(Crm, name) for name in _OF_THE_SOILS_METHOD}
        shape = json.dumps(record | {"friction": None}, sort_keys=True)
        if key not in self._last_built or shape != self._last_built[key][0]:
            self._last_built[key] = shape, rebuild(record, key, self._dataset)
        return self._last_built[key][1]


def _scene_record(metadata: Json) -> Json:
    return (metadata.get("spec") or {}).get("scene", {})


def _scene_of(metadata: Json) -> type[SceneSettings] | None:
    target = _scene_record(metadata).get("_target_")
    kind = class_named(target) if is_ours(target) else None
    return kind if kind and issubclass(kind, SceneSettings) else None


def _episodes(count: int) -> str:
    return f"{count:,} episode{'s' * (count != 1)}"
