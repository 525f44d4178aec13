"""The two TorchScript halves of a tokeniser with the interface of Cosmos DI8x8."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from collectors.errors import InputError

SIDE_PX, SIDE_TOKENS, TOKENS = 256, 32, 64_000


class _Half(ABC):
    ROLE: str

    def __init__(self, path: Path, device: str | None, batch: int = 8) -> None:
        try:
            import torch
        except ImportError:
            raise InputError("tokens need PyTorch; use ./run --checks, or pip install torch") from None
        self._torch, self._option, self._batch = torch, f"--{self.ROLE} {path}", batch
        self.device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        try:
            torch.zeros(1, device=self.device)
        except (RuntimeError, AssertionError, NotImplementedError):
            raise InputError(f"PyTorch cannot use --device {self.device}; try --device cpu") from None
        try:
            with warnings.catch_warnings(action="ignore"):  # that TorchScript is deprecated
                self._module = torch.jit.load(path, map_location=self.device).eval()
        except (RuntimeError, ValueError):
            raise InputError(
                f"{self._option} is no TorchScript file; give {self.ROLE}.jit of Cosmos-0.1-Tokenizer-DI8x8"
            ) from None
        self._dtype = next((each.dtype for each in self._module.parameters()), torch.bfloat16)

    def __call__(self, frames: Iterable[NDArray[Any]]) -> NDArray[Any]:
        try:
            with self._torch.no_grad():
                return np.concatenate([self._apply(np.stack(some)) for some in batched(frames, self._batch)])
        except (RuntimeError, TypeError, self._torch.jit.Error) as error:
            problem = str(error).strip().splitlines()[-1]
            raise InputError(f"{self._option} failed ({problem}); check that it is the {self.ROLE}") from None

    @abstractmethod
    def _apply(self, frames: NDArray[Any]) -> NDArray[Any]: ...


class Encoder(_Half):
    ROLE = "encoder"

    def _apply(self, frames: NDArray[Any]) -> NDArray[Any]:
        if frames.shape[1] != SIDE_PX:
            raise InputError(f"the pictures are {frames.shape[1]} pixels wide; collect with cameras.size_px={SIDE_PX}")
        scaled = self._torch.from_numpy(frames).to(self.device).permute(0, 3, 1, 2).float() * 2 / 255 - 1
        indices = self._module(scaled.to(self._dtype).contiguous())[0].cpu().numpy()
        if not are_tokens(indices) or len(indices) != len(frames):
            raise InputError(f"{self._option} does not give 32 x 32 indices below {TOKENS}; use the DI8x8 encoder")
        return indices


class Decoder(_Half):
    ROLE = "decoder"

    def _apply(self, frames: NDArray[Any]) -> NDArray[Any]:
        scaled = self._module(self._torch.from_numpy(frames.astype(np.int32)).to(self.device))
        if tuple(getattr(scaled, "shape", ())) != (len(frames), 3, SIDE_PX, SIDE_PX):
            raise InputError(f"{self._option} does not give pictures of {SIDE_PX} pixels; use the DI8x8 decoder")
        return ((scaled.float() + 1) * 127.5).round().clamp(0, 255).byte().permute(0, 2, 3, 1).cpu().numpy()


def are_tokens(values: NDArray[Any]) -> bool:
    shaped = values.shape[1:] == (SIDE_TOKENS, SIDE_TOKENS) and values.dtype.kind in "iu"
    return shaped and 0 <= values.min() <= values.max() < TOKENS
