"""Train a neural dynamics model of the HMMWV, score it, and drive to goals by planning with it."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader

from collectors import collect, make_env, score

PRESET, EPISODES, EPOCHS = "tire_normal_force_omega", 400, 40
ROW_S, DECISION_ROWS, PLANNED_DECISIONS = 0.01, 20, 10
GOALS_M, ARRIVED_M = (30 + 10j, 25 - 20j, 10 + 30j), 2.5
# In standard deviations. A model that has only seen true states drifts once it runs on its own.
INPUT_NOISE = 0.1


class Dynamics(torch.nn.Module):
    """From a state and an action to the state's change, all in their own units."""

    def __init__(self, normalization: dict[str, np.ndarray]) -> None:
        super().__init__()
        self.scale = {name: torch.from_numpy(values) for name, values in normalization.items()}
        states, actions = len(self.scale["state_mean"]), len(self.scale["action_mean"])
        layers = [torch.nn.Linear(states + actions, 128), torch.nn.SiLU(), torch.nn.Linear(128, 128), torch.nn.SiLU()]
        self.net = torch.nn.Sequential(*layers, torch.nn.Linear(128, states))

    def forward(self, states: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        scale = self.scale
        given = (
            (states - scale["state_mean"]) / scale["state_std"],
            (actions - scale["action_mean"]) / scale["action_std"],
        )
        return self.net(torch.cat(given, dim=-1)) * scale["target_std"] + scale["target_mean"]

    @torch.no_grad()
    def predict(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """As `score` calls it: with a batch of contexts, of which this model needs only the last row."""
        return self(*(torch.as_tensor(each[:, -1], dtype=torch.float32) for each in (states, actions))).numpy()


def collected(out: Path, episodes: int = EPISODES):
    return collect("hmmwv", "driver.duration_s_range=[10,12]", episodes=episodes, out=out)


def trained(dataset, fields, epochs: int = EPOCHS) -> Dynamics:
    train = dataset.filter(split="train", broke_down=False)
    model = Dynamics(train.normalization(fields)._asdict())
    # All of it fits in memory. For more, give the loader transitions(...).shuffled(seed), and train on its batches.
    windows = next(iter(DataLoader(train.transitions(100, fields, stride=100), batch_size=train.rows)))
    states, actions, targets = (each.flatten(0, 1) for each in windows)
    batches = [each for _ in range(epochs) for each in torch.randperm(len(states)).split(512)]
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=len(batches))
    for batch in batches:
        noise = INPUT_NOISE * model.scale["state_std"] * torch.randn_like(states[batch])
        errors = (model(states[batch] + noise, actions[batch]) - targets[batch]) / model.scale["target_std"]
        optimizer.zero_grad()
        torch.nn.functional.smooth_l1_loss(errors, torch.zeros_like(errors), beta=0.1).backward()
        optimizer.step()
        schedule.step()
    return model


def commands_of(plans: np.ndarray) -> np.ndarray:
    """A plan has the steering and one pedal."""
    return np.stack([plans[..., 0], plans[..., 1].clip(0, 1), -plans[..., 1].clip(-1, 0)], axis=-1)


def nearest_m(model: Dynamics, names: list[str], seen: dict, plans: np.ndarray, goal_m: complex) -> np.ndarray:
    """How near each plan comes to the goal, as the model has it."""
    states = np.tile([seen[name] for name in names], (len(plans), 1))
    place_m, yaw_rad, least_m = complex(seen["pos_x_m"], seen["pos_y_m"]), float(seen["yaw_rad"]), np.inf
    for commands in commands_of(plans).swapaxes(0, 1).repeat(DECISION_ROWS, axis=0):
        states = states + model.predict(states[:, None], commands[:, None])
        state = dict(zip(names, states.T, strict=True))
        yaw_rad = yaw_rad + ROW_S * state["yaw_rate_radps"]
        place_m = place_m + ROW_S * (state["vel_body_x_mps"] + 1j * state["vel_body_y_mps"]) * np.exp(1j * yaw_rad)
        least_m = np.minimum(least_m, abs(place_m - goal_m))
    return least_m


def drive(model: Dynamics, names: list[str], goal_m: complex) -> str:
    """MPPI, within the steering and the pedals that the data has."""
    observed = [*names, "pos_x_m", "pos_y_m", "yaw_rad", "time_s"]
    env = make_env("hmmwv", observe=observed, control_step_s=ROW_S * DECISION_ROWS, duration_s=20)
    (seen, info), rng, plan = env.reset(seed=0), np.random.default_rng(0), np.zeros((PLANNED_DECISIONS, 2))
    while (left_m := abs(complex(seen["pos_x_m"], seen["pos_y_m"]) - goal_m)) > ARRIVED_M and not info["end_reason"]:
        plans = (plan + rng.normal(0, 0.06, (64, *plan.shape)).cumsum(axis=1)).clip([-0.7, -0.3], [0.7, 0.4])
        costs = nearest_m(model, names, seen, plans, goal_m)
        plan = np.average(plans, axis=0, weights=np.exp((costs.min() - costs) / (0.2 * costs.std() + 1e-6)))
        seen, _, _, _, info = env.step(commands_of(plan[0]))
        plan = np.vstack([plan[1:], plan[-1:]])
    return f"arrived after {seen['time_s']:.1f} s" if left_m <= ARRIVED_M else f"ended {left_m:.0f} m away"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("datasets/example_dynamics"))
    parser.add_argument("--episodes", type=int, default=EPISODES)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)  # a network this small only loses by more
    dataset = collected(arguments.out / "data", arguments.episodes)
    fields = dataset.fields(PRESET)
    model = trained(dataset, fields, arguments.epochs)
    print(scores := score(dataset, model.predict, fields=fields))
    scores.plot(arguments.out / "score.png")
    for goal_m in GOALS_M:
        print(f"To ({goal_m.real:g}, {goal_m.imag:g}): {drive(model, fields.state, goal_m)}")


if __name__ == "__main__":
    main()
