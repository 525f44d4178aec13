"""Learn from the traversal study's routes which ones a HMMWV will fail, and score how well that ranks new ones."""

import argparse
from pathlib import Path

import numpy as np
import torch

from collectors import collect, score
from terrain import Arena

# Where the four wheels are from a point of the route: forwards, and to the left
WHEELS_M = np.array([1.7 + 0.9j, 1.7 - 0.9j, -1.7 + 0.9j, -1.7 - 0.9j])
POINTS = 64
GROUND = Arena().ground("any")


def features(episode) -> np.ndarray:
    """Along the route: its speed, and the pitch, roll, twist and crest that the ground gives. All are known before."""
    waypoints = np.array(episode.metadata["route_waypoints"])
    along = np.linspace(0, 1, POINTS), np.linspace(0, 1, len(waypoints))
    x_m, y_m, speeds_mps = (np.interp(*along, each) for each in waypoints.T)
    headings = np.exp(1j * np.angle(np.gradient(x_m + 1j * y_m)))
    wheels_m = x_m + 1j * y_m + WHEELS_M[:, None] * headings
    front_left, front_right, rear_left, rear_right = heights_m = GROUND.heights_at(wheels_m.real, wheels_m.imag)
    pitch = (front_left + front_right - rear_left - rear_right) / 6.8
    roll = (front_left + rear_left - front_right - rear_right) / 3.6
    twist_m, crest_m = (
        front_left - front_right - rear_left + rear_right,
        GROUND.heights_at(x_m, y_m) - heights_m.mean(0),
    )
    return np.column_stack([speeds_mps / 2 - 2, 4 * pitch, 4 * abs(roll), 4 * abs(twist_m), 8 * crest_m]).astype("f4")


class Risk(torch.nn.Module):
    """Each point has a hazard, and one bad point is enough. Gives the logit of not arriving."""

    def __init__(self) -> None:
        super().__init__()
        self.hazard = torch.nn.Sequential(torch.nn.Linear(5, 32), torch.nn.SiLU(), torch.nn.Linear(32, 1))

    def forward(self, points: torch.Tensor) -> torch.Tensor:
        return self.hazard(points)[..., 0].logsumexp(dim=-1) - 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("datasets/example_route_risk"))
    parser.add_argument("--groups", type=int, default=100, help="each has 12 routes; the study has 1,200")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    size = {"shards": 1, "groups_per_shard": arguments.groups}
    dataset = collect("hmmwv", "+dataset=traverse", dataset=size, out=arguments.out / "data")

    train = dataset.filter(split="train", broke_down=False)
    points = torch.from_numpy(np.stack([features(episode) for episode in train]))
    missed = torch.tensor([float(episode.end_reason != "goal") for episode in train])
    optimizer = torch.optim.AdamW((model := Risk()).parameters(), 1e-2)
    for _ in range(1000):
        batch = torch.randint(len(points), (256,))
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(model(points[batch]), missed[batch]).backward()
        optimizer.step()

    print(scores := score(dataset, lambda episode: model(torch.from_numpy(features(episode))).item(), task="risk"))
    scores.plot(arguments.out / "score.png")


if __name__ == "__main__":
    main()
