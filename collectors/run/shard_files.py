"""A shard's resolved config and its index, which are in the published collector's form."""

from collections.abc import Iterable

from collect_base.types import Json
from collectors.store.files import json_bytes
from collectors.store.folder import FORMAT_VERSION, DatasetFolder
from scenarios import Scene


def write_config(
    folder: DatasetFolder, number: int, name: str, scene: Scene, sections: Json, scenarios: list[Json]
) -> None:
    shard, settings = folder.shard(number), folder.settings
    simulation = settings["scene"]["simulation"] | {"validation_ratio": settings["validation_ratio"]}
    config = _header(folder, name) | sections | {"output_subdir": shard.path.name, "simulation": simulation}
    config |= scene.published_config() | {"settings": settings, "scenarios": scenarios}
    shard.write(shard.config_path, json_bytes(config))


def listed(scene: Scene, sidecar: Json) -> Json:
    """What an index needs of a sidecar."""
    return {key: sidecar[key] for key in (*scene.index_keys, "episode_id", "sha256", "end_reason")}


def write_index(folder: DatasetFolder, number: int, name: str, scene: Scene, episodes: Iterable[Json]) -> None:
    """`episodes` are `listed`, and in the index's order."""
    by_id = {each["episode_id"]: each for each in episodes}
    folder.shard(number).write_index(
        _header(folder, name) | scene.index_header(),
        [{key: each[key] for key in scene.index_keys} for each in by_id.values()],
        {episode_id: each["sha256"] for episode_id, each in by_id.items()},
        {episode_id: each["end_reason"] for episode_id, each in by_id.items()},
    )


def _header(folder: DatasetFolder, name: str) -> Json:
    return {"dataset_name": name, "format_version": FORMAT_VERSION, "fingerprint": folder.manifest["fingerprint"]}
