"""Generated surface patterns, which tile without a seam."""

from collections.abc import Callable

import numpy as np

from collect_base.types import Floats

_SIDE_PX = 512
_ALONG, _ACROSS = np.indices((_SIDE_PX, _SIDE_PX)) / _SIDE_PX

type Noise = Callable[[float, float], Floats]


def pattern_levels(name: str, seed: int) -> np.typing.NDArray[np.uint8]:
    """With 128 for the surface's own colour."""
    rng = np.random.RandomState(np.random.PCG64(seed))
    waves = np.fft.fftfreq(_SIDE_PX, 1 / _SIDE_PX)

    def noise(along: float, across: float) -> Floats:
        """Of unit spread, with about so many blotches each way, and finer ones on them."""
        spectrum = (1 + (waves[:, None] / along) ** 2 + (waves[: _SIDE_PX // 2 + 1] / across) ** 2) ** -1.1
        values = np.fft.irfft2(spectrum * np.fft.rfft2(rng.standard_normal((_SIDE_PX, _SIDE_PX))))
        return (values - values.mean()) / values.std()

    return (128 * (1 + PATTERNS[name](noise))).clip(0, 255).astype(np.uint8)


def _of_cells(values: Floats, along: int, across: int) -> Floats:
    """One value for each cell."""
    return values[(np.floor(_ALONG * along) * 97 % _SIDE_PX).astype(int), (np.floor(_ACROSS * across) * 61).astype(int)]


def _joints(share: Floats, count: int, width: float) -> Floats:
    return np.exp(-(((share * count + 0.5) % 1 - 0.5) ** 2) / (width * count) ** 2)


def _wood(noise: Noise) -> Floats:
    return 0.045 * np.sin(2 * np.pi * (24 * _ACROSS + 0.45 * noise(1, 3))) + 0.035 * noise(3, 90) + 0.02 * noise(2, 4)


def _planks(noise: Noise) -> Floats:
    return _wood(noise) + 0.06 * _of_cells(noise(99, 99), 1, 8) - 0.4 * _joints(_ACROSS, 8, 0.002)


def _marble(noise: Noise) -> Floats:
    return 0.03 * noise(5, 5) - 0.2 * np.exp(-6 * np.abs(np.sin(np.pi * (2 * _ALONG + _ACROSS + 0.35 * noise(2, 2)))))


def _tiles(noise: Noise) -> Floats:
    joints = np.maximum(_joints(_ALONG, 4, 0.004), _joints(_ACROSS, 4, 0.004))
    return 0.04 * _of_cells(noise(99, 99), 4, 4) + 0.02 * noise(12, 12) - 0.35 * joints


def _cloth(noise: Noise) -> Floats:
    stripes = np.tanh(8 * np.sin(24 * np.pi * np.array([_ALONG, _ACROSS]))).sum(axis=0)
    return 0.08 * stripes + 0.02 * (noise(8, 200) + noise(200, 8))


def _stone(noise: Noise) -> Floats:
    return 0.04 * noise(4, 4) + 0.05 * noise(70, 70)


def _blotches(noise: Noise) -> Floats:
    return 0.22 * noise(5, 5)


PATTERNS = {each.__name__.lstrip("_"): each for each in (_wood, _planks, _marble, _tiles, _cloth, _stone, _blotches)}
