"""The two depth sorts. Both are stable, use every bit of the depth, and leave out culled keys."""

from dataclasses import dataclass

import numpy as np

from ..core.depth_sort import nearest_first
from .programs import CULLED, Program
from .textures import INDEX_TAG, Texture, empty_table, table_of

_DIGITS = 256
_ROUNDS = 16
BLOCK = _DIGITS * _ROUNDS

_DEFINES = {"DIGITS": _DIGITS, "ROUNDS": _ROUNDS}
_COUNT = Program(
    "sort_count",
    group_size=_DIGITS,
    defines=_DEFINES,
    constants={"count": "INT", "shift": "INT"},
    samplers={"keys": "FLOAT_2D"},
    images={"tallies": "R32UI"},
)
_SCAN = Program(
    "sort_scan",
    group_size=_DIGITS,
    defines=_DEFINES,
    constants={"blocks": "INT"},
    images={"tallies": "R32UI", "totals": "R32UI"},
)
_SCATTER = Program(
    "sort_scatter",
    group_size=_DIGITS,
    defines=_DEFINES,
    constants={"count": "INT", "shift": "INT"},
    samplers={"keys": "FLOAT_2D", "order": "FLOAT_2D", "tallies": "UINT_2D", "totals": "UINT_2D"},
    images={"sorted_keys": "R32F", "sorted_order": "R32F"},
)


@dataclass
class Order:
    """The indices of the records to draw, nearest first."""

    table: Texture
    count: int

    def read(self) -> np.ndarray:
        return self.table.read()[: self.count].view(np.uint32) ^ np.uint32(INDEX_TAG)


def numpy_indices(keys: Texture, count: int) -> np.ndarray:
    return nearest_first(keys.read()[:count], CULLED)


def numpy_sort(keys: Texture, count: int) -> Order:
    indices = numpy_indices(keys, count)
    return Order(table_of(indices | np.uint32(INDEX_TAG)), len(indices))


class RadixSort:
    """Four passes of eight bits, in compute shaders. Raises CompileError where they cannot run."""

    def __init__(self, capacity: int) -> None:
        for program in (_COUNT, _SCAN, _SCATTER):
            program.compiled()
        self._spare_keys, self._order, self._spare_order = (empty_table(capacity, "R32F") for _ in range(3))
        self._tallies = empty_table(_DIGITS * -(-capacity // BLOCK), "R32UI")
        self._totals = empty_table(_DIGITS, "R32UI")

    def __call__(self, keys: Texture, count: int) -> Order:
        """Overwrites `keys`."""
        spare_keys, order, spare_order = self._spare_keys, self._order, self._spare_order
        for shift in (0, 8, 16, 24):
            if count == 0:
                break
            blocks = -(-count // BLOCK)
            _COUNT.dispatch(blocks, count=count, shift=shift, keys=keys, tallies=self._tallies)
            _SCAN.dispatch(_DIGITS, blocks=blocks, tallies=self._tallies, totals=self._totals)
            _SCATTER.dispatch(
                blocks,
                count=count,
                shift=shift,
                keys=keys,
                order=order,
                tallies=self._tallies,
                totals=self._totals,
                sorted_keys=spare_keys,
                sorted_order=spare_order,
            )
            keys, spare_keys, order, spare_order = spare_keys, keys, spare_order, order
            if shift == 0:  # the first pass dropped the culled keys, so the rest costs only what is seen
                count = int(self._totals.read().sum())
        return Order(order, count)
