"""Maps as surveys and other tools save them. Those of tests/inputs are 9 x 9 pixels of 10 m."""

import shutil
import tracemalloc

import numpy as np
import pytest
import rasterio
from rasterio import Affine

from collectors import collect, open_dataset, simulate
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.store.folder import fingerprint
from terrain import Heightmap
from tests.support import INPUTS, TOY, constant, edit_json, in_process, read_json, scenario, write_scenarios

RAMP = np.tile(np.linspace(0, 1, 9), (9, 1))
NOISE = np.random.default_rng(0).uniform(100, 101, (12, 16))
UTM = Affine(10, 0, 300_000, 0, -10, 4_770_000)
GREY = {"height_min_m": 0.0, "height_max_m": 4.0}


def geotiff(path, values, transform=UTM, crs="EPSG:32616", driver="GTiff", nodata=None, **properties):
    rows, columns = values.shape
    with rasterio.open(path, "w", driver, columns, rows, 1, crs, transform, values.dtype, nodata) as file:
        file.write(values, 1)
        for name, value in properties.items():
            setattr(file, name, [value])
    return path


@pytest.fixture
def read(caplog):
    def ground_and_warnings(path, **keys):
        terrain = Heightmap(str(INPUTS / path), **keys)
        caplog.clear()
        terrain.pinned()
        return terrain.ground("a"), caplog.text

    return ground_and_warnings


@pytest.mark.parametrize(
    ("name", "keys", "expected_m", "size_m", "said"),
    [
        ("north_up.tif", {}, 250 + 8 * RAMP.T, (80, 80), None),
        ("nodata_int16.tif", {}, 250 + 0 * RAMP, (80, 80), "3 voids"),
        ("nodata_nan_corner.tif", {}, 250 + 0 * RAMP, (80, 80), "1 void in"),
        ("uint16_metres.tif", {}, 250 + 8 * RAMP, (80, 80), "one level is 100 cm"),
        ("feet.tif", {}, 250 + 4 * RAMP, (80, 80), None),
        ("cells_10_by_20_m.tif", {}, 250 + 8 * RAMP.T, (80, 160), None),
        ("cells_10_by_20_m.tif", {"length_m": 40}, 250 + 8 * RAMP.T, (40, 80), None),
        ("cells_10_by_20_m.tif", {"length_m": 40, "width_m": 50}, 250 + 8 * RAMP.T, (40, 50), None),
        ("three_bands.tif", {}, 250 + 4 * RAMP, (80, 80), "band 1"),
        ("int8.tif", {}, -4 + 8 * RAMP, (80, 80), "stairs"),
        ("bits12.tif", GREY, 4 * RAMP, (80, 80), None),
        ("bottom_up_16bit.tif", GREY | {"length_m": 80}, 4 * 61680 / 65535 * RAMP.T, (80, 80), None),
        ("dem.asc", {}, 250 + 4 * RAMP, (80, 80), None),
        ("channel_first.npy", {"length_m": 80}, 250 + 4 * RAMP, (80, 80), None),
        ("isaac_int16.npy", {"length_m": 80}, 800 - 800 * RAMP.T, (80, 80), "slopes of 1,000%"),
        ("isaac_int16.npy", {"length_m": 80, "height_scale_m": 0.005}, 4 - 4 * RAMP.T, (80, 80), None),
    ],
)
def test_a_map_gives_the_ground_that_it_describes(read, name, keys, expected_m, size_m, said):
    ground, warnings = read(name, **keys)
    assert ground.heights_m == pytest.approx(expected_m, abs=2e-3)
    assert (ground.length_m, ground.width_m) == pytest.approx(size_m, rel=1e-6)
    assert said in warnings if said else not warnings


def test_a_jpeg_is_grey_and_a_colour_map_is_not(read):
    ground, warnings = read("grey.jpg", length_m=80, **GREY)
    assert (ground.heights_m, warnings) == (pytest.approx(4 * 240 / 255 * RAMP.T, abs=0.05), "")
    assert "is not grey" in read("jet.png", length_m=80, **GREY)[1]


def test_stairs_are_named_and_can_be_smoothed(read):
    keys = {"length_m": 100, "height_min_m": 0, "height_max_m": 47}
    (stairs, said), (fine, silence) = read("stairs.png", **keys), read("stairs16.png", **keys)
    smoothed, calm = read("stairs.png", smoothing_m=2, **keys)
    assert ("one level is 18 cm" in said, silence, calm) == (True, "", "")
    unevenness = [np.diff(each.heights_m).std() for each in (stairs, smoothed)]
    assert unevenness[1] < 0.1 * unevenness[0]
    assert smoothed.heights_m == pytest.approx(fine.heights_m, abs=0.1)
    assert read("north_up.tif", smoothing_m=15)[0].heights_m == pytest.approx(250 + 8 * RAMP.T)


def test_scale_and_offset_come_from_the_file_unless_they_are_typed(read, tmp_path):
    path = geotiff(tmp_path / "a.tif", (400 * RAMP).astype(np.int16), scales=0.01, offsets=100, units="ft")
    assert read(path)[0].heights_m == pytest.approx(0.3048 * (100 + 4 * RAMP))
    assert read(path, height_scale_m=0.01)[0].heights_m == pytest.approx(100 + 4 * RAMP)
    with pytest.raises(ValueError, match=r"is in 'cubit'; set terrain.height_scale_m"):
        read(geotiff(tmp_path / "b.tif", RAMP, units="cubit"))
    ground, said = read(geotiff(tmp_path / "c.tif", RAMP, crs="EPSG:2258"))
    assert (ground.heights_m.max(), "gives no unit" in said) == (pytest.approx(0.3048, rel=1e-5), True)


@pytest.mark.parametrize(("mark", "tag"), [(-9999, None), (-3.4e38, None), (np.inf, None), (0, 0), (np.nan, None)])
def test_a_void_on_a_slope_is_filled_however_it_is_marked(read, tmp_path, mark, tag):
    values = (100 + 8 * RAMP).astype(np.float32)
    values[3:5, 4] = mark
    ground, said = read(geotiff(tmp_path / "a.tif", values, nodata=tag))
    assert (ground.heights_m, "2 voids" in said) == (pytest.approx(100 + 8 * RAMP, abs=0.35), True)


def test_a_void_of_any_size_is_filled(read, tmp_path):
    values = np.full((3, 400), np.nan, np.float32)
    values[:, 0] = 7
    assert read(geotiff(tmp_path / "a.tif", values))[0].heights_m == pytest.approx(7)


@pytest.mark.parametrize(
    ("crs", "transform", "cell_m"),
    [  # At 60 degrees north, a degree is 55,800 m to the east and 111,412 m to the north.
        ("EPSG:4326", Affine(1e-4, 0, 10, 0, -1e-4, 60.00045), (5.5800, 11.1412)),
        ("EPSG:3857", Affine(10, 0, 0, 0, -10, 8_399_783), (5.0126, 5.0042)),
        ("+proj=longlat +R=1737400", Affine(1e-3, 0, 0, 0, -1e-3, 0.0045), (30.323, 30.323)),
    ],
)
def test_a_map_is_brought_to_true_metres(read, tmp_path, crs, transform, cell_m):
    assert read(geotiff(tmp_path / "a.tif", RAMP, transform, crs))[0].cell_m == pytest.approx(cell_m, rel=1e-4)


def test_an_srtm_tile_is_read_by_its_name(read, tmp_path):
    np.tile(np.arange(1201, dtype=">i2")[:, None], 1201).tofile(path := tmp_path / "N45E006.hgt")
    ground, _ = read(path, bounds=(6.4999, 45.4999, 6.5101, 45.5101))
    assert ground.heights_m[[0, -1], 0].tolist() == [600, 588]
    assert ground.cell_m == pytest.approx((65.13, 92.62), rel=1e-3)


@pytest.mark.parametrize(
    "transform",
    [UTM * Affine.scale(1, -1), UTM * Affine.scale(-1, 1), UTM * Affine.rotation(90), UTM * Affine.rotation(30)],
)
def test_north_is_y_however_the_file_lies(read, tmp_path, transform):
    east, north = transform * np.meshgrid(np.arange(21) + 0.5, np.arange(15) + 0.5)
    heights_m = 0.1 * (east - east.mean()) + 0.03 * (north - north.mean())
    ground, _ = read(geotiff(tmp_path / "a.tif", heights_m, transform))
    x_m, y_m = np.random.default_rng(0).uniform(-35, 35, (2, 50))
    assert ground.heights_at(x_m, y_m) == pytest.approx(0.1 * x_m + 0.03 * y_m, abs=1e-6)


@pytest.mark.slow
def test_a_window_of_a_huge_file_is_all_that_is_read_and_kept(tmp_path):
    settings = {"crs": "EPSG:32616", "transform": UTM, "dtype": "float64", "tiled": True, "sparse_ok": True}
    with rasterio.open(path := tmp_path / "huge.tif", "w", "GTiff", 60_000, 60_000, 1, **settings) as file:
        file.write(NOISE, 1, window=((50_000, 50_012), (40_000, 40_016)))
    with pytest.raises(ValueError, match=r"terrain.window"):
        Heightmap(str(path)).pinned()
    tracemalloc.start()
    assert np.array_equal(Heightmap(str(path), window=(40_000, 50_000, 16, 12)).ground("a").heights_m[::-1], NOISE)
    assert tracemalloc.get_traced_memory()[1] < 5e7
    tracemalloc.stop()

    terrain = "terrain=heightmap", f"terrain.path={path}", "terrain.bounds=[700000,4269880,700160,4270000]"
    [episode] = collect("hmmwv", *terrain, "driver=ou", "driver.duration_s=3", episodes=1, out=tmp_path / "out")
    [kept] = (tmp_path / "out" / "assets" / "heightmaps").iterdir()
    assert np.array_equal(Heightmap(str(kept)).ground("a").heights_m[::-1], NOISE)
    assert episode.table().equals(simulate("hmmwv", *terrain, "driver=ou", "driver.duration_s=3").table)


def test_what_a_companion_file_says_goes_into_the_dataset(tmp_path):
    degrees = Affine(1e-4, 0, 10, 0, -1e-4, 60)
    path = geotiff(tmp_path / "site.asc", NOISE.astype(np.float32), degrees, "EPSG:4326", "AAIGrid")
    [(name, content)] = Heightmap(str(path)).assets().items()
    (copy := tmp_path / name.replace("/", "_")).write_bytes(content())
    assert Heightmap(str(copy)).ground("a").cell_m == pytest.approx((5.58, 11.14), rel=1e-3)
    path.with_suffix(".prj").unlink()
    with pytest.raises(ValueError, match="if it is in degrees"):
        Heightmap(str(path)).pinned()


def test_a_run_begins_with_its_maps_and_names_what_it_skips(tmp_path, caplog):
    for number in range(6):
        geotiff(tmp_path / f"{number}.tif", number * RAMP)
    (tmp_path / "seven.webp").touch()
    terrain = Heightmap(str(tmp_path))
    terrain.pinned()
    assert terrain.survey_lines() == ["6 maps: 80 x 80 m, heights 0 to 5 m, steepest 6.2% in 5.tif"]
    assert "seven.webp" in caplog.text
    assert Heightmap(str(INPUTS / "feet.tif")).survey_lines() == [
        "feet.tif: 80 x 80 m, heights 250 to 254 m, steepest 5.0%"
    ]


def test_the_vehicle_feels_no_void():
    straight = read_json(INPUTS / "straight.json")["scenarios"][0]
    rows = simulate("hmmwv", "terrain=heightmap", f"terrain.path={INPUTS / 'nodata_int16.tif'}", scenario=straight)
    assert rows.metadata["end_reason"] == "out_of_bounds"
    assert rows.table["tire_fl_force_wheel_fz_n"].to_numpy().max() < 8000


def test_rows_on_a_misread_map_are_not_extended(tmp_path):
    command = [*TOY, "terrain=heightmap", f"terrain.path={INPUTS / 'feet.tif'}", "episodes=1", f"out={tmp_path}"]
    Collection(compose("hmmwv", command)).open_folder()
    settings = read_json(tmp_path / "dataset.json")["settings"]
    del settings["scene"]["terrain"]["reader_version"]
    edit_json(tmp_path / "dataset.json", settings=settings, fingerprint=fingerprint(settings))
    with pytest.raises(ValueError, match="release 202ab71 ignored the voids, units"):
        Collection(compose("hmmwv", command)).find_folder()


@pytest.mark.slow
def test_datasets_on_other_maps_share_a_release_and_replay_from_it(tmp_path):
    for name, files in {"one": ["feet.tif"], "two": ["dem.asc", "north_up.tif"]}.items():
        (tmp_path / name).mkdir()
        for file in files:
            shutil.copy(INPUTS / file, tmp_path / name)
        terrain = {"path": tmp_path / name}
        collect("hmmwv", *TOY, "terrain=heightmap", terrain=terrain, episodes=3, jobs=1, out=tmp_path / f"{name}_data")
    in_process("release", tmp_path / "one_data", tmp_path / "two_data", "--out", tmp_path / "release")
    for data in (tmp_path / "release", tmp_path / "two_data"):
        np.save(data / "assets" / "heightmaps" / "a_stray.npy", RAMP)
        assert [in_process("replay", data, each, "--trust") for each in open_dataset(data).ids] in ([0] * 3, [0] * 6)


@pytest.mark.parametrize(
    "system", [None, "Projection UTM\nZone 16\nDatum NAD83\nZunits FEET\nUnits METERS\nParameters\n"]
)
def test_the_unit_of_heights_may_be_in_a_prj(system, tmp_path):
    path = shutil.copy(INPUTS / "heights_in_feet.asc", tmp_path)
    (tmp_path / "heights_in_feet.prj").write_text(system or (INPUTS / "heights_in_feet.prj").read_text())
    assert Heightmap(path).survey_lines() == ["heights_in_feet.asc: 80 x 80 m, heights 304.8 to 308.8 m, steepest 5.0%"]


@pytest.mark.parametrize("companion", ["mask", "nodata", "scale"])
@pytest.mark.slow
def test_what_is_surveyed_is_what_is_stored_and_driven_on(companion, tmp_path):
    heights_m = np.full((41, 41), 250, "float32")
    heights_m[18:23, 21:25] = 250 if companion == "scale" else 150
    site = geotiff(tmp_path / "site.tif", heights_m, Affine(1, 0, 300_000, 0, -1, 4_770_000))
    if companion == "mask":
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open(site, "r+") as file:
            file.write_mask(heights_m == 250)
    else:
        said = "<NoDataValue>150</NoDataValue>" if companion == "nodata" else "<Scale>0.5</Scale>"
        band = f'<PAMRasterBand band="1">{said}</PAMRasterBand>'
        (tmp_path / "site.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    level_m = 125 if companion == "scale" else 250
    assert f"heights {level_m} to {level_m} m" in Heightmap(str(site)).survey_lines()[0]
    ahead = write_scenarios(tmp_path / "ahead.json", scenario(duration_s=3, throttle=constant(0.7)))
    [episode] = collect("hmmwv", "terrain=heightmap", f"terrain.path={site}", scenario_file=ahead, out=tmp_path / "out")
    assert episode.table()["pos_x_m"][-1].as_py() > 4
    assert episode.table()["pos_z_m"].to_numpy() == pytest.approx(level_m + 0.6, abs=0.1)


def test_a_friction_raster_of_another_place_is_named(caplog):
    terrain = Heightmap(str(INPUTS / "site.tif"), friction_path=str(INPUTS / "friction_next_tile.tif"))
    terrain.pinned()
    assert "covers 1.2% of it" in caplog.text
    assert terrain.survey_lines()[0].endswith("friction 0.3 to 0.9 from a raster that covers 1.2%")


@pytest.mark.parametrize("kind", ["uint8", "float32"])
def test_classes_are_no_frictions(kind, tmp_path):
    site, cover = geotiff(tmp_path / "site.tif", RAMP), geotiff(tmp_path / "cover.tif", (1 + (RAMP > 0.5)).astype(kind))
    with pytest.raises(ValueError, match=r"cover.tif holds only whole numbers.*terrain.friction_classes"):
        Heightmap(str(site), friction_path=str(cover)).pinned()
    classed = Heightmap(str(site), friction_path=str(cover), friction_classes={1: 0.8, 2: 0.3})
    assert classed.survey_lines()[0].endswith("friction 0.3 to 0.8 from a raster that covers 100.0%")


def test_a_region_is_too_large_and_a_window_of_it_is_not():
    with pytest.raises(ValueError, match=r"limit is 1,000 km.*terrain.window or terrain.bounds"):
        Heightmap(str(INPUTS / "whole_region.tif")).pinned()
    assert Heightmap(str(INPUTS / "whole_region.tif"), window=(0, 0, 3, 3)).ground("a").length_m < 1e6
