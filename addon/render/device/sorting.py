"""The two depth sorts. Both are stable, use every bit of the depth, and leave out culled keys."""

from dataclasses import dataclass

import numpy as np

from ...core.depth_sort import nearest_first
from . import scan, words
from .programs import CULLED, Program
from .read_back import read_back
from .state import Device
from .textures import Texture, empty_table, table_of

RUN = 32  # keys for each thread; see shaders/sort/radix.glsl
_DIGIT_STARTS = range(0, 32, 4)
_ROWS_PER_THREAD = 4

_CONSTANTS = {"count": "INT", "lowest_bit": "INT"}
_SAMPLERS = {"keys": "FLOAT_2D", "pairs": "UINT_2D"}
_COUNT = Program(
    "sort/count",
    group_size=64,
    defines={"RUN": RUN},
    constants=_CONSTANTS,
    samplers=_SAMPLERS,
    images={"tallies": "RGBA32F"},
)
_SCATTER = Program(
    "sort/scatter",
    group_size=64,
    defines={"RUN": RUN, "LAST_BIT": _DIGIT_STARTS[-1]},
    constants=_CONSTANTS | scan.CONSTANTS,
    samplers=_SAMPLERS | scan.SAMPLERS,
    images={"sorted_pairs": "RG32UI", "order": "R32F"},
)


@dataclass
class Order:
    """The indices of the records to draw, nearest first."""

    table: Texture
    count: int

    def read(self) -> np.ndarray:
        return words.to_indices(read_back(self.table)[: self.count])


def numpy_indices(keys: Texture, count: int) -> np.ndarray:
    return nearest_first(read_back(keys)[:count], CULLED)


def numpy_sort(keys: Texture, count: int) -> Order:
    indices = numpy_indices(keys, count)
    return Order(table_of(keys.device, words.from_indices(indices)), len(indices))


class RadixSort:
    """Eight passes of four bits, in compute shaders."""

    def __init__(self, device: Device, capacity: int) -> None:
        squares = -(-capacity // RUN**2)
        self._pairs = [empty_table(device, squares * RUN**2, "RG32UI") for _ in range(2)]
        self._tallies = empty_table(device, squares * RUN * _ROWS_PER_THREAD, "RGBA32F")
        self._scan = scan.Scan(device, squares * RUN * _ROWS_PER_THREAD)
        self._unused = empty_table(device, 1, "R32F")  # every name needs a texture, in the passes that skip it too

    def __call__(self, keys: Texture, count: int) -> Order:
        """The order replaces the keys."""
        pairs, sorted_pairs = self._pairs
        for lowest_bit in _DIGIT_STARTS:
            if count == 0:
                break
            threads = -(-count // RUN)
            source, order = (self._unused, keys) if lowest_bit == _DIGIT_STARTS[-1] else (keys, self._unused)
            inputs = {"count": count, "lowest_bit": lowest_bit, "keys": source, "pairs": pairs}
            _COUNT.dispatch(keys.device, threads, **inputs, tallies=self._tallies)
            sums = self._scan(self._tallies, threads * _ROWS_PER_THREAD)
            _SCATTER.dispatch(keys.device, threads, **inputs, **sums, sorted_pairs=sorted_pairs, order=order)
            pairs, sorted_pairs = sorted_pairs, pairs
            if lowest_bit == 0:  # the first pass dropped the culled keys, so the rest costs only what is seen
                count = min(int(self._scan.read_total().sum()), count)
        return Order(keys, count)
