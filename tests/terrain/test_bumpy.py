import io

import numpy as np
import pytest
from PIL import Image

from terrain import Bumpy

SPACING_M = 500 / 255


@pytest.fixture(scope="module")
def images():
    return [Image.open(io.BytesIO(content())) for content in Bumpy().assets().values()]


def test_maps_have_the_published_statistics(images):
    heights_m = np.array(images) / 255 * 1.2 - 0.6
    assert len({each.tobytes() for each in heights_m}) == 100
    assert np.percentile(heights_m.std(axis=(1, 2)), [5, 95]) == pytest.approx([0.15, 0.18], abs=0.004)
    slopes = np.gradient(heights_m, SPACING_M, axis=(1, 2))
    assert np.std(slopes) == pytest.approx(0.009, abs=0.0005)
    assert np.hypot(*slopes).max() == pytest.approx(0.046, abs=0.008)

    power = (np.abs(np.fft.fft2(heights_m - heights_m.mean(axis=(1, 2), keepdims=True))) ** 2).mean(axis=0)
    frequencies = np.fft.fftfreq(256, SPACING_M)
    per_m = np.hypot(frequencies, frequencies[:, None])
    bands = [(32, 64), (64, 125), (125, 250)]
    shares = [power[(per_m * short <= 1) & (per_m * long > 1)].sum() / power.sum() for short, long in bands]
    assert shares == pytest.approx([0.10, 0.66, 0.17], abs=0.03)


def test_maps_are_level_at_the_spawn_and_the_edges(images):
    axis_m = np.linspace(-250, 250, 256)
    level = (np.hypot(axis_m, axis_m[:, None]) <= 30) | (np.maximum(np.abs(axis_m), np.abs(axis_m[:, None])) == 250)
    assert (np.array(images)[:, level] == 128).all()


def test_the_saved_bitmap_is_the_ground_driven_on(images):
    ground = Bumpy().ground("b10_s000_multi_steer_00000")
    assert ground.notes == {"height_map_index": 49, "height_map": "bumpy_field_049.bmp"}
    assert (images[49].format, images[49].mode, images[49].size) == ("BMP", "L", (256, 256))
    assert ground.heights_m[::-1] == pytest.approx(np.array(images[49]) * 1.2 / 255 - 0.6)
    assert ground.limits_m == (225, 225)
