"""Prefix sums on the GPU, over a table whose rows are four independent counts."""

from typing import Any

import numpy as np

from . import words
from .programs import Program
from .read_back import read_back
from .state import Device
from .textures import Texture, empty_table

_LEVELS = 3  # for any length, so that Python's share of the work stays the same
_LEVEL = Program(
    "sort/scan",
    group_size=64,
    constants={"count": "INT", "fan_out": "INT"},
    samplers={"terms": "FLOAT_2D"},
    images={"partial_sums": "RGBA32F", "run_sums": "RGBA32F"},
)

# What a pass must declare to read the sums through shaders/sort/scanned.glsl.
CONSTANTS = {"fan_out": "INT"}
SAMPLERS = dict.fromkeys([*(f"sums_{level}" for level in range(_LEVELS)), "sums_total"], "FLOAT_2D")


def _fan_out(count: int) -> int:
    return int(count ** (1 / _LEVELS)) + 1


class Scan:
    def __init__(self, device: Device, capacity: int) -> None:
        # A shorter table has a smaller fan-out, so its upper levels can be longer in proportion.
        lengths = [capacity, *(_fan_out(capacity) ** level for level in reversed(range(_LEVELS)))]
        self._partial_sums = [empty_table(device, length, "RGBA32F") for length in lengths[:-1]]
        self._run_sums = [empty_table(device, length, "RGBA32F") for length in lengths[1:]]

    def __call__(self, terms: Texture, count: int) -> dict[str, Any]:
        """Sums the first `count` rows, at least one, and returns the values for CONSTANTS and SAMPLERS."""
        fan_out = _fan_out(count)
        for partial_sums, run_sums in zip(self._partial_sums, self._run_sums, strict=True):
            runs = -(-count // fan_out)
            _LEVEL.dispatch(
                terms.device,
                runs,
                count=count,
                fan_out=fan_out,
                terms=terms,
                partial_sums=partial_sums,
                run_sums=run_sums,
            )
            terms, count = run_sums, runs
        return dict(zip(SAMPLERS, [*self._partial_sums, terms], strict=True), fan_out=fan_out)

    def read_total(self) -> np.ndarray:
        """The four sums of the last call. It waits for the GPU."""
        return words.to_indices(read_back(self._run_sums[-1]))
