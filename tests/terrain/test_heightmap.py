import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from terrain import Heightmap

GREY = np.random.default_rng(0).integers(0, 256, (5, 9), np.uint8)
DEEP = np.random.default_rng(0).integers(0, 65536, (5, 9), np.uint16)


def heights_m(path, **settings):
    settings = {"height_min_m": -1.0, "height_max_m": 3.0} | settings
    return Heightmap(str(path), 80.0, **settings).ground("a").heights_m[::-1]


def shuffled_palette():
    order = np.random.default_rng(1).permutation(256).astype(np.uint8)
    image = Image.fromarray(order[GREY])
    image.putpalette(np.repeat(np.argsort(order).astype(np.uint8), 3).tobytes())
    return image


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [(suffix, mode) for suffix in (".bmp", ".PNG", ".tif") for mode in ("L", "P", "RGB", "RGBA")] + [(".png", "LA")],
)
def test_eight_bit_images_give_the_same_ground(tmp_path, suffix, mode):
    image = shuffled_palette() if mode == "P" else Image.fromarray(GREY).convert(mode)
    if mode.endswith("A"):
        image.putalpha(90)
    image.save(path := tmp_path / f"hügel 1{suffix}")
    assert np.array_equal(heights_m(path), -1 + GREY / 255 * 4)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_sixteen_bit_images_keep_all_their_bits(tmp_path, suffix, channels):
    pixels = np.dstack([DEEP] * channels)
    if channels in (2, 4):
        pixels[..., -1] = 999
    layout = {"photometric": "rgb" if channels > 2 else "minisblack", "planarconfig": "contig", "compression": "lzw"}
    layout |= {"extrasample": 2} if channels in (2, 4) else {}
    pixels = pixels.squeeze()
    content = imagecodecs.png_encode(pixels) if suffix == ".png" else imagecodecs.tiff_encode(pixels, **layout)
    (path := tmp_path / f"map{suffix}").write_bytes(content)
    assert np.array_equal(heights_m(path), -1 + DEEP / 65535 * 4)


@pytest.mark.parametrize("array", [GREY, GREY.astype(">u2") * 257, GREY / 255, np.asfortranarray(GREY)])
def test_arrays_are_grey_levels_or_shares_of_the_range(tmp_path, array):
    np.save(tmp_path / "map.npy", array)
    assert heights_m(tmp_path / "map.npy") == pytest.approx(-1 + GREY / 255 * 4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
@pytest.mark.parametrize("suffix", [".npy", ".tif"])
def test_plain_numbers_are_metres_and_are_never_silently_rescaled(tmp_path, suffix, dtype):
    metres, path = (GREY.astype(int) - 40).astype(dtype), tmp_path / f"map{suffix}"
    (np.save if suffix == ".npy" else imagecodecs.imwrite)(path, metres)
    assert np.array_equal(heights_m(path, height_min_m=None, height_max_m=None), metres)
    with pytest.raises(ValueError, match="if they are metres"):
        heights_m(path)


def test_the_top_row_is_left_and_cells_are_square_by_default(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "map.png")
    ground = Heightmap(str(tmp_path / "map.png"), 80.0, height_min_m=0.0, height_max_m=255.0).ground("a")
    assert (ground.width_m, ground.heights_m[-1, 0]) == (40, pytest.approx(GREY[0, 0]))


def test_a_folder_deals_its_maps_out_and_ignores_other_files(tmp_path):
    for level in range(3):
        np.save(tmp_path / f"{level}.npy", np.full((2, 2), float(level)))
    for stray in ("notes.txt", "._0.npy"):
        (tmp_path / stray).write_text("not a map")
    grounds = [Heightmap(str(tmp_path), 10.0).ground(f"episode_{number}") for number in range(30)]
    assert {(each.notes["height_map"], each.heights_m[0, 0]) for each in grounds} == {(f"{k}.npy", k) for k in range(3)}


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.full((2, 2), np.nan), "nothing but voids"),
        (np.zeros(5), "2-D"),
        (np.zeros((1, 5)), "at least 2 x 2"),
        (np.array([["a", "b"]] * 2), "2-D array of numbers"),
        (np.array([[{}, {}]] * 2), "cannot read"),
    ],
)
def test_bad_arrays_are_refused_by_name(tmp_path, array, message):
    np.save(tmp_path / "map.npy", array)
    with pytest.raises(ValueError, match=message) as refusal:
        heights_m(tmp_path / "map.npy")
    assert "map.npy" in str(refusal.value)


@pytest.mark.parametrize("suffix", [".bmp", ".png", ".tif", ".jpg"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_truncated_image_is_refused(tmp_path, suffix, dtype):
    pixels = np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8 if suffix in (".bmp", ".jpg") else dtype)
    Image.fromarray(pixels).save(path := tmp_path / f"map{suffix}")
    path.write_bytes(path.read_bytes()[:-1500])
    with pytest.raises(ValueError, match="cannot read"):
        heights_m(path)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("pixels", [GREY, GREY.astype(np.uint16) * 257])
def test_a_picture_is_turned_as_a_viewer_shows_it(tmp_path, monkeypatch, suffix, orientation, pixels):
    for name in ("terrain.grids._BLOCK_VALUES", "collect_base.spool._MOST_BYTES_IN_MEMORY"):  # as if it were large
        monkeypatch.setattr(name, 10)
    (exif := Image.Exif())[ExifTags.Base.Orientation] = orientation
    Image.fromarray(GREY).save(tmp_path / "twin.png", exif=exif)
    Image.fromarray(pixels).save(path := tmp_path / f"map{suffix}", exif=exif)
    expected_m = -1 + np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "twin.png"))) / 255 * 4
    assert heights_m(path) == pytest.approx(expected_m)
    assert heights_m(path, window=(1, 2, 4, 2)) == pytest.approx(expected_m[2:4, 1:5])


@pytest.mark.parametrize("suffix", [".bmp", ".png", ".tif"])
def test_one_bit_is_black_or_white(tmp_path, suffix):
    Image.fromarray(GREY > 99).save(path := tmp_path / f"map{suffix}")
    assert np.array_equal(heights_m(path), np.where(GREY > 99, 3, -1))


@pytest.mark.parametrize("pixels", [GREY, DEEP])
def test_a_tiff_may_count_from_white(tmp_path, pixels):
    (path := tmp_path / "map.tif").write_bytes(imagecodecs.tiff_encode(~pixels, photometric="miniswhite"))
    assert np.array_equal(heights_m(path), -1 + pixels / np.iinfo(pixels.dtype).max * 4)


def test_a_map_is_hashed_and_decoded_once_until_it_changes(tmp_path, monkeypatch):
    np.save(path := tmp_path / "map.npy", GREY / 255)
    sha256 = Heightmap(str(path), 80.0).pinned()["sha256"]
    Heightmap(str(path), 80.0, sha256=sha256).ground("a")
    with monkeypatch.context() as patch:
        patch.delattr("hashlib.file_digest")
        patch.delattr("terrain.maps.loading.read_raster")
        assert Heightmap(str(path), 80.0, friction=0.4, sha256=sha256).ground("a").friction == 0.4
    np.save(path, GREY[:4] / 255)
    with pytest.raises(ValueError, match="not those recorded"):
        Heightmap(str(path), 80.0, sha256=sha256)
