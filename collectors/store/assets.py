"""Which maps are whose, where a folder of them holds those of several datasets, or a stray file."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from collectors.store.files import read_json
from collectors.store.folder import MANIFEST
from collectors.store.release_folder import RELEASE_MANIFEST
from terrain.heightmap import ASSETS
from terrain.maps.copies import Version, joint_digest


def own_maps(dataset: Path, sha256: str) -> tuple[str, ...] | None:
    """The names of the height maps that have this joint digest, if the dataset or release lists any such."""
    manifests = [Version.of(dataset / name) for name in (MANIFEST, RELEASE_MANIFEST) if (dataset / name).is_file()]
    return _sets_of_maps(manifests[0]).get(sha256) if manifests else None


def digests_in(folder: str, digests: Mapping[str, str], names: Iterable[str] | None = None) -> dict[str, str]:
    """Of the assets in this folder, by their names there."""
    chosen = (name for name in (digests if names is None else names) if name.startswith(f"{folder}/"))
    return {name.removeprefix(f"{folder}/"): digests[name] for name in chosen if name in digests}


@lru_cache(maxsize=4)
def _sets_of_maps(file: Version) -> dict[str, tuple[str, ...]]:
    manifest = read_json(file.path, "restore it")
    digests = manifest.get("assets") or {name: each["sha256"] for name, each in manifest.get("files", {}).items()}
    sources = [source for listed in manifest.get("datasets", {}).values() for source in listed.get("sources", [])]
    # Release 202ab71 did not list a source's assets, and most have one map.
    lists = [
        digests,
        *(source.get("assets", ()) for source in sources),
        *([name] for name in digests if name.startswith(ASSETS)),
    ]
    sets = [digests_in(ASSETS, digests, names) for names in lists]
    return {joint_digest(each.items()): tuple(each) for each in sets if each}
