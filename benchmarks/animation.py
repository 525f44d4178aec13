"""Draw the README's animation: one episode's ego, side and wrist views, its depth, its flow and its contact splat."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import hsv_to_rgb
from PIL import Image

from collectors import simulate
from collectors.read.frames import arrays_of

_KEYS = (
    "scene=flashlight_coca",
    "driver=seek",
    "randomize=looks",
    "cameras=wrist",
    "channels=[depth,segmentation,flow]",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=15)
    parser.add_argument("--out", type=Path, default=Path("docs/images/tabletop.webp"))
    arguments = parser.parse_args()
    timing = "driver.frames_range=[130,130]", "driver.settling_frames=10"
    table = simulate("tabletop", *_KEYS, *timing, seed=arguments.seed).table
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
    frames = np.concatenate([np.concatenate([seen[view] for view in views], axis=2), lower], axis=1)
    first, *rest = map(Image.fromarray, frames)
    first.save(arguments.out, save_all=True, append_images=rest, duration=80, loop=0, quality=55)


if __name__ == "__main__":
    main()
