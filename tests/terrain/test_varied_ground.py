"""Friction that varies from place to place, ISO 8608 roughness, and the published maps."""

import numpy as np
import pytest
from PIL import Image
from rasterio import Affine
from scipy.signal import welch

from collect_base.units import GRAVITY_MPS2
from collectors import collect, simulate
from collectors.run.collection import Collection
from collectors.run.config import compose
from terrain import Flat, Heightmap, Rough
from terrain.maps.copies import digest_of
from terrain.patches import Patches
from tests import support
from tests.support import TOY, constant, in_process, scenario
from tests.terrain.test_elevation_models import UTM, geotiff

CLASSES = np.random.default_rng(0).integers(1, 4, (9, 9)).astype(np.uint8)
TABLE = {1: 0.9, 2: 0.5, 3: 0.1}
LEFT_ON_ICE = np.array([[0.1, 0.1], [0.8, 0.8]])


def on_friction_map(tmp_path, values):
    np.save(tmp_path / "level.npy", np.zeros((2, 2)))
    np.save(tmp_path / "friction.npy", values)
    paths = f"terrain.path={tmp_path / 'level.npy'}", f"terrain.friction_path={tmp_path / 'friction.npy'}"
    return "terrain=heightmap", "terrain.length_m=400", *paths, "channels=[terrain]"


def braking_from(speed_mps, duration_s):
    return scenario(duration_s=duration_s, braking=constant(1)) | {"start": {"speed_mps": speed_mps}}


@pytest.mark.parametrize(("collector", "left", "right"), [("hmmwv", "fl", "rr"), ("m113", "l1", "r5")])
def test_each_side_has_the_friction_under_it(tmp_path, collector, left, right):
    rows = simulate(collector, *on_friction_map(tmp_path, LEFT_ON_ICE), scenario=braking_from(8, 0.5)).table
    assert [rows[f"terrain_friction_{side}"][5].as_py() for side in (left, right)] == pytest.approx([0.1, 0.8])
    if collector == "hmmwv":
        assert rows["yaw_rate_radps"][-1].as_py() < -0.05  # towards the side that grips


@pytest.mark.parametrize("collector", ["hmmwv", "m113"])
def test_an_even_friction_map_is_that_friction(tmp_path, collector):
    mapped = simulate(collector, *on_friction_map(tmp_path, np.full((3, 3), 0.25)), scenario=braking_from(6, 1)).table
    plain = simulate(collector, "terrain.friction=0.25", scenario=braking_from(6, 1)).table
    assert mapped["speed_mps"].equals(plain["speed_mps"])
    assert 0.1 < (6 - mapped["speed_mps"][-1].as_py()) / GRAVITY_MPS2 < 0.33


def test_friction_is_drawn_only_where_a_tire_can_feel_it(tmp_path):
    def drawn(*overrides):
        return next(Collection(compose("hmmwv", overrides)).specs(0)).drawn

    assert "terrain.friction" not in drawn(*on_friction_map(tmp_path, LEFT_ON_ICE), "randomize=mild")
    with pytest.raises(ValueError, match=r"terrain\.friction .* has no effect here"):
        drawn(*on_friction_map(tmp_path, LEFT_ON_ICE), "terrain.friction={uniform:[0.2,0.4]}")
    with pytest.raises(ValueError, match=r"terrain\.under\.friction .* has no effect here"):
        drawn("terrain=crm", "under=slope", "terrain.under.friction={uniform:[0.2,0.4]}")
    assert "terrain.friction" in drawn(
        *on_friction_map(tmp_path, np.where(LEFT_ON_ICE < 0.5, np.nan, 0.8)), "randomize=mild"
    )


def test_the_channel_has_the_patch_under_each_wheel():
    driven = scenario("a", 12, throttle=constant(0.1)) | {"start": {"speed_mps": 15}}
    rows = simulate("hmmwv", "patches=ice", "channels=[terrain]", scenario=driven).table
    place_m, yaw_rad = rows["pos_x_m"].to_numpy() + 1j * rows["pos_y_m"].to_numpy(), rows["yaw_rad"].to_numpy()
    wheel_m = place_m + np.exp(1j * yaw_rad) * (1.65 + 0.91j)
    expected = Patches(0.15).laid_on(Flat().ground("a"), "a").frictions.at(wheel_m.real, wheel_m.imag)
    assert set(expected) == {0.15, 0.9}
    assert np.isclose(rows["terrain_friction_fl"], expected).mean() > 0.98


def test_patches_have_their_coverage_and_size():
    maps = [Patches(0.2, 0.25, 8.0).laid_on(Flat().ground(name), name).frictions for name in "ab"]
    icy = maps[0].values == 0.2
    assert icy.mean() == pytest.approx(0.25, abs=1e-3)
    assert icy.sum() / (icy & ~np.roll(icy, 1, 1)).sum() * maps[0].cell_m[0] == pytest.approx(8, rel=0.1)
    assert not np.array_equal(*(each.values for each in maps))


def test_classes_are_placed_by_their_coordinates(tmp_path):
    heights = str(geotiff(tmp_path / "site.tif", np.zeros((9, 9))))
    shifted = UTM * Affine.translation(2, 0) * Affine.scale(1 / 3)
    cover = str(geotiff(tmp_path / "cover.tif", CLASSES.repeat(3, 0).repeat(3, 1), shifted))
    ground = Heightmap(heights, friction=0.7, friction_path=cover, friction_classes=TABLE).ground("a")
    vertices_m = np.meshgrid(np.linspace(-40, 40, 9), np.linspace(40, -40, 9))
    expected = np.hstack([np.full((9, 2), 0.7), np.vectorize(TABLE.get)(CLASSES[:, :7])])
    assert np.array_equal(ground.frictions.at(*vertices_m), expected)
    with_ice = Patches(0.05).laid_on(ground, "a").frictions.at(*vertices_m)
    assert 0 < (with_ice != expected).sum() == (with_ice == 0.05).sum() < 50
    for classes, said in ((None, "look like classes"), ({1: 0.9}, "has the classes 2, 3")):
        with pytest.raises(ValueError, match=said):
            Heightmap(heights, friction_path=cover, friction_classes=classes).pinned()


@pytest.mark.slow
def test_a_dataset_keeps_its_friction_map(tmp_path):
    keys = *on_friction_map(tmp_path, CLASSES), "terrain.friction_classes={1:0.9,2:0.5,3:0.1}", "driver=ou"
    keys += "driver.duration_s=4", "patches=mud"
    [episode] = collect("hmmwv", *keys, episodes=1, out=tmp_path / "out")
    assert episode.table().equals(simulate("hmmwv", *keys).table)
    (tmp_path / "friction.npy").unlink()
    assert in_process("replay", tmp_path / "out", episode.id) == in_process("verify", tmp_path / "out") == 0


@pytest.mark.parametrize("keys", ["terrain=crm patches=ice", "engine=chrono_vehicle patches=ice"])
def test_patches_are_refused_where_nothing_would_feel_them(keys):
    with pytest.raises(ValueError, match="patches"):
        Collection(compose("hmmwv", keys.split()))


@pytest.mark.parametrize(("iso_class", "at_reference_m3"), [("A", 16e-6), ("D", 1024e-6)])
def test_rough_ground_has_its_class_along_both_axes(iso_class, at_reference_m3):
    heights_m = Rough(iso_class).ground("a").heights_m
    for profiles_m in (heights_m[::20], heights_m.T[::20]):
        per_m, density_m3 = welch(profiles_m, fs=4, nperseg=1024)
        ratio = density_m3.mean(axis=0) * (per_m / 0.1) ** 2 / at_reference_m3
        for lowest in (0.03, 0.06, 0.125, 0.25, 0.5):
            assert ratio[(lowest <= per_m) & (per_m < 2 * lowest)].mean() == pytest.approx(1, abs=0.12)


def test_a_copy_of_the_published_maps_takes_the_recipes_ids_and_choice(tmp_path, monkeypatch):
    """These stand in for NeDM's files, which are not ours to ship."""
    (folder := tmp_path / "NeDM" / "assets" / "bumpy_terrain").mkdir(parents=True)
    for index in range(100):
        Image.fromarray(np.array([[index, 0], [0, 0]], np.uint8)).save(folder / f"bumpy_field_{index:03d}.bmp")
    recipe, own = ["dataset=hmmwv_bumpy"], f"terrain.path={tmp_path / 'NeDM'}"
    ours, theirs = (Collection(compose("hmmwv", keys)) for keys in (recipe, [*recipe, own]))
    assert (theirs.plan.episode_ids(3), theirs.plan.shard_sizes()) == (ours.plan.episode_ids(3), [340] * 4)
    assert theirs.out != ours.out
    ground = theirs.scene.ground(name := theirs.plan.episode_ids(0)[0])
    index = ours.scene.ground(name).notes["height_map_index"]
    assert ground.heights_m[1, 0] == pytest.approx(-0.6 + 1.2 * index / 255)

    command = *TOY, "terrain=bumpy", own, "episodes=1"
    assert "not the published NeDM maps" in support.collect(tmp_path / "data", *command).stdout
    in_process("release", tmp_path / "data", "--out", tmp_path / "a")
    monkeypatch.setattr("collectors.tools.release.card.PUBLISHED_SHA256", digest_of(folder.iterdir()))
    in_process("release", tmp_path / "data", "--out", tmp_path / "b")
    assert ["not the published NeDM maps" in (tmp_path / each / "README.md").read_text() for each in "ab"] == [
        True,
        False,
    ]
