"""Predict from the tabletop's state and the coming actions when the robot will touch an object, and how."""

import argparse
from pathlib import Path

import numpy as np
import torch

from collectors import collect, score

TIP, ACTION = [f"tip_{axis}_m" for axis in "xyz"], [f"action_{axis}" for axis in range(3)]
COLUMNS = [*TIP, *ACTION, "objects", "contact_mode", "contact_onset"]
# Two steps of five frames: 0.2 s and 0.4 s ahead
SKIP, STEPS, MODES = 5, 2, 4
MOVE_M = 0.0075 * np.array([1, -1, -1])


def features(now: dict, actions: np.ndarray) -> np.ndarray:
    """Of the first row of `now`: where the tip is and is asked to go, seen from the object that it comes nearest."""
    tip_m, objects = np.array([now[name][0] for name in TIP]), now["objects"]
    places_m = objects["position_m"][0, : objects["count"][0]]
    way_m = tip_m + np.cumsum([np.zeros(3), *actions * MOVE_M], axis=0)[::SKIP]
    nearest = np.linalg.norm(places_m - way_m[-1], axis=1).argmin()
    offsets_m, (w, x, y, z) = way_m - places_m[nearest], objects["quaternion"][0, nearest]
    own_up = np.array([2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)])
    distances_m = [
        np.hypot(*offsets_m[:, :2].T),
        offsets_m[:, 2],
        abs(offsets_m @ own_up),
        [tip_m[2], places_m[nearest, 2]],
    ]
    motion = [abs(own_up[2]), np.linalg.norm(objects["velocity_mps"][0, nearest])]
    return np.concatenate([*distances_m, motion, np.eye(MODES)[now["contact_mode"][0]]]).astype("f4")


def labels(window: dict) -> np.ndarray:
    """For each step: the mode then, and whether a touch has begun since the step before."""
    return np.column_stack(
        [window["contact_mode"][SKIP::SKIP], window["contact_onset"][1:].reshape(STEPS, SKIP).max(1)]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("datasets/example_contact"))
    parser.add_argument("--episodes", type=int, default=40)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    dataset = collect(
        "tabletop", driver="seek", cameras="none", episodes=arguments.episodes, out=arguments.out / "data"
    )

    windows = dataset.filter(split="train", broke_down=False).windows(STEPS * SKIP + 1, COLUMNS, stride=2)
    pairs = [(features(each, np.column_stack([each[name][:-1] for name in ACTION])), labels(each)) for each in windows]
    inputs, wanted = (torch.from_numpy(np.stack(each)) for each in zip(*pairs, strict=True))
    layers = [torch.nn.BatchNorm1d(inputs.shape[1]), torch.nn.Linear(inputs.shape[1], 96), torch.nn.SiLU()]
    layers += [torch.nn.Linear(96, 96), torch.nn.SiLU(), torch.nn.Linear(96, STEPS * (MODES + 1))]
    model = torch.nn.Sequential(*layers, torch.nn.Unflatten(1, (STEPS, MODES + 1)))
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3)
    for _ in range(3000):
        batch = torch.randint(len(inputs), (256,))
        logits, (modes, onsets) = model(inputs[batch]), wanted[batch].unbind(-1)
        loss = torch.nn.functional.cross_entropy(logits[..., :MODES].flatten(0, 1), modes.flatten().long())
        loss += torch.nn.functional.binary_cross_entropy_with_logits(logits[..., MODES], onsets.float())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    model.eval()

    @torch.no_grad()
    def predict(past: dict, actions: np.ndarray) -> dict:
        [logits] = model(torch.from_numpy(features(past, actions))[None])
        return {"contact_mode": logits[:, :MODES].argmax(dim=1), "contact_onset": logits[:, MODES].sigmoid()}

    print(scores := score(dataset, predict, horizons_s=[0.2, 0.4], frame_skip=SKIP))
    scores.plot(arguments.out / "score.png")


if __name__ == "__main__":
    main()
