"""Draw the animations of the README and the docs."""

import argparse
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import hsv_to_rgb
from PIL import Image

from collectors import collect, simulate
from collectors.read.episode import StoredEpisode
from collectors.read.frames import arrays_of
from collectors.tools.montage import coloured
from collectors.tools.video.restaging import Restaging
from scenarios.channels.sight.classes import SOIL

_TABLETOP = "scene=flashlight_coca driver=seek randomize=looks cameras=wrist channels=[depth,segmentation,flow]"
_DRIVE = (
    "terrain=scm soil=loam under=arena terrain.rut_map=true obstacles=forest obstacles.trees.per_hectare=30 "
    "obstacles.logs.per_hectare=0 obstacles.rocks.per_hectare=500 obstacles.rocks.size_m_range=[0.3,1.0] "
    "driver=routes driver.duration_s=10 driver.speed_mps_range=[4,4] episodes=1 channels=[suspension,depth] "
    "cameras=front cameras.views.front.height_px=192 +cameras.views.front.antialias=true lidar=hdl32e"
)
_SCAN_M_PER_PX = 0.15


def tabletop(seed: int) -> Iterable[Any]:
    """The ego, side and wrist views, and below them the contact splat, depth, segmentation and flow."""
    timing = "driver.frames_range=[130,130]", "driver.settling_frames=10"
    table = simulate("tabletop", *_TABLETOP.split(), *timing, seed=seed).table
    views = ["ego", "side_1", "side_2", "wrist"]
    others = ["contact_splat", "side_1_depth", "side_2_segmentation", "wrist_flow"]
    seen = arrays_of(table.select(views + others), range(0, len(table), 2), {})
    flow_px = np.nan_to_num(seen["wrist_flow"]) @ (1, 1j)
    wheel = np.stack([np.angle(flow_px) / (2 * np.pi) % 1, np.tanh(np.abs(flow_px) / 6), np.ones(flow_px.shape)], -1)
    painted = [
        colormaps["magma_r"]((seen["side_1_depth"] - 0.25) / 0.9)[..., :3],
        colormaps["tab20"]((seen["side_2_segmentation"] + 14) % 20)[..., :3],
        hsv_to_rgb(wheel),
    ]
    lower = np.concatenate([seen["contact_splat"], *((255 * each).astype(np.uint8) for each in painted)], axis=2)
    return np.concatenate([np.concatenate([seen[view] for view in views], axis=2), lower], axis=1)


def drive(seed: int) -> Iterator[Any]:
    """The HMMWV from behind, beside its camera's picture and depth, and its lidar's points from above."""
    with tempfile.TemporaryDirectory() as out:
        [episode] = dataset = collect("hmmwv", *_DRIVE.split(), seed=seed, out=out)
        with closing(Restaging(dataset, episode)) as staged:
            for row in range(300, min(episode.rows, 800), episode.period("front")):
                views = [coloured(name, episode.picture(name, row)) for name in ("front", "front_depth")]
                beside = np.vstack([np.hstack(views), _from_above(episode, row)])
                yield np.hstack([staged.picture(staged.times_s[row], (512, 384)), beside])


def _from_above(episode: StoredEpisode, row: int) -> Any:
    """Ahead is to the right. The soil has the colours of its distance, and all else that of its class."""
    cloud, picture = episode.points(row, "sensor"), np.zeros((192, 512, 3), np.uint8)
    places = np.rint(np.divide(picture.shape[:2], 2) + cloud.xyz_m[:, 1::-1] * (-1, 1) / _SCAN_M_PER_PX).astype(int)
    by_range = coloured("lidar_range_m", np.linalg.norm(cloud.xyz_m, axis=1))
    colours = np.where((cloud.classes == SOIL)[:, None], by_range, coloured("lidar_class", cloud.classes))
    is_shown = ((places >= 0) & (places < picture.shape[:2])).all(axis=1)
    picture[*places[is_shown].T] = colours[is_shown]
    return picture


# With its seed, and a frame's milliseconds
_ANIMATIONS = {"drive": (drive, 7, 100), "tabletop": (tabletop, 15, 80)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=list(_ANIMATIONS))
    parser.add_argument("--seed", type=int)
    parser.add_argument("--out", type=Path, default=Path("docs/images"))
    arguments = parser.parse_args()
    draw, seed, frame_ms = _ANIMATIONS[arguments.name]
    first, *rest = map(Image.fromarray, draw(seed if arguments.seed is None else arguments.seed))
    first.save(
        arguments.out / f"{arguments.name}.webp",
        save_all=True,
        append_images=rest,
        duration=frame_ms,
        loop=0,
        quality=45,
    )


if __name__ == "__main__":
    main()
