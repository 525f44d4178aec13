"""An episode's rows are the same alone, in any lane, beside any others and at any width."""

import numpy as np
import pytest

from collectors.run.collection import Collection
from collectors.run.config import compose
from scenarios.vehicles.running import lanes
from scenarios.vehicles.running.lanes import LaneConvoy

pytestmark = pytest.mark.slow

_HARD = "randomize=wide channels=[powertrain,suspension,contact,terrain] sensors=consumer scene.reverse=true"
_ROCKS = "terrain=arena obstacles=rocks obstacles.rocks.per_hectare=1000 driver=routes"
WORLDS = {
    "bumpy": f"hmmwv {_HARD} terrain=bumpy patches=ice scene.command_delay_s={{uniform:[0,0.2]}}",
    "rocks": f"hmmwv {_HARD} {_ROCKS}",
    "polaris": f"wheeled vehicle=polaris {_HARD} terrain=bumpy scene.lock_differentials=true",
    "m113": f"m113 {_HARD} {_ROCKS}",
}


def started(command, count):
    collector, *overrides = command.split()
    collection = Collection(compose(collector, [*overrides, f"episodes={count}", "shards=1", "out=unused"]))
    return [collection.scene_for(each).start(each.scenario, lambda _: None) for each in collection.specs(0)]


def wild_blocks(seed, count):
    """Mostly full throttle, in blocks of uneven length."""
    rng = np.random.default_rng(seed)
    held = rng.uniform((-1, 0, -4, -1), (1, 2, 1, 0.7), (count, 4)).clip((-1, 0, 0, 0), 1)
    return [np.tile(each, (rng.choice([1, 700, 750, 1100]), 1)) for each in held]


def outcome(world):
    columns = {name: each.tobytes() for name, each in world.columns(world.setup.recorded.start).items()}
    seen = None if world.end else world.moment().tobytes()
    return world.tick, world.end, world.state_bytes.tobytes(), world.stepper.body_states.tobytes(), seen, columns


@pytest.mark.parametrize(("name", "widths"), [("bumpy", [4, 8]), ("rocks", [8]), ("polaris", [4]), ("m113", [8])])
def test_lanes_change_no_bit(name, widths, monkeypatch):
    worlds, rounds = started(WORLDS[name], 10), range(16)
    at_first = [each.snapshot() for each in worlds]
    for number in rounds:
        for world, block in zip(worlds, wild_blocks(number, len(worlds)), strict=True):
            world.advance(block)
    expected = list(map(outcome, worlds))
    assert len({each[3] for each in expected}) == len(worlds)

    monkeypatch.setattr(lanes, "_BREAK_EVEN", 0)
    monkeypatch.setattr(type(worlds[0]), "_advance", None)  # so that every step is a lane's
    for width in widths:
        convoy, rng = LaneConvoy(width=width), np.random.default_rng(width)
        for world, saved in zip(worlds, at_first, strict=True):
            world.restore(saved)
        for number in rounds:
            order, blocks = rng.permutation(len(worlds)), wild_blocks(number, len(worlds))
            convoy.advance([worlds[each] for each in order], [blocks[each] for each in order], then_look=number == 15)
        assert list(map(outcome, worlds)) == expected
