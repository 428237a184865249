"""Tells floaters from the splats worth keeping."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ...core.splats import Splats, blocks
from ...core.steps import STEP_ROWS, Steps, between, in_rounds
from ...core.transforms import bulk_box
from .backdrop import is_background, is_haze

LEAST_REACH = 0.001

_MOST_HAZE_OPACITY = 0.0201  # just above the default limit, since whoever raises that wants the haze gone
_SIDE = 1 << 20  # cells along each axis, so that a cell's three numbers fit one key
_STRIDES = np.array([_SIDE**2, _SIDE, 1])
_AROUND = np.array(list(product((-1, 0, 1), repeat=3))) @ _STRIDES
_HALVING_MASK = (_SIDE // 2 - 1) * _STRIDES.sum()


@dataclass(frozen=True)
class Limits:
    """None switches a criterion off. Lengths are fractions of the longest side of the capture's bulk."""

    least_opacity: float | None = 0.02
    largest_size: float | None = 0.25  # of the largest standard deviation
    least_neighbours: int | None = 4
    reach: float = 0.02  # the side of a cell; neighbours are in the 27 cells around a splat
    keep_background: bool = True  # spares what fails a criterion, but is part of a sky or a haze


def _cells(splats: Splats, sizes: np.ndarray, box: np.ndarray, reach: float) -> Steps[tuple[np.ndarray, np.ndarray]]:
    """Each splat's cell, and how often the grid must be halved before a cell spans the splat."""
    middle, width = box.mean(axis=0).astype(np.float32), float(np.max(box[1] - box[0]))
    keys, halvings = np.empty(len(splats), np.int64), np.empty(len(splats), np.int8)

    def place(rows: slice) -> None:
        offsets = (splats.position[rows].T.copy() - middle[:, None]) / width
        # A background is sparser the farther it is, so cells grow with the distance beyond the bulk.
        farness = np.maximum(np.abs(offsets).max(axis=0), 1)
        cells_per_width = (1 + np.log(farness)) / farness / reach
        x, y, z = np.nan_to_num(np.floor(offsets * cells_per_width), nan=-_SIDE // 4).astype(np.int64) + _SIDE // 2
        keys[rows] = (x * _SIDE + y) * _SIDE + z
        halvings[rows] = np.frexp(2 * sizes[rows] / width * cells_per_width)[1].clip(0, 16)

    yield from in_rounds(place, list(blocks(len(splats), STEP_ROWS // 4)))
    return keys, halvings


def _count_around(keys: np.ndarray, cells: np.ndarray, counts: np.ndarray) -> np.ndarray:
    total = np.zeros(len(keys))
    for step in _AROUND:
        found = np.searchsorted(cells, keys + step).clip(max=len(cells) - 1)
        total += counts[found] * (cells[found] == keys + step)
    return total


def _distinct(keys: np.ndarray) -> Steps[tuple[np.ndarray, np.ndarray]]:
    """The cells in order, and each key's place among them. One sort of all the keys could not be stopped."""
    parts = yield from in_rounds(
        lambda rows: np.unique(keys[rows], return_inverse=True), list(blocks(len(keys), STEP_ROWS))
    )
    cells, places = np.unique(np.concatenate([own for own, _ in parts]), return_inverse=True)
    starts = np.cumsum([0, *(len(own) for own, _ in parts)])
    return cells, np.concatenate([places[start:][own] for start, (_, own) in zip(starts, parts, strict=False)])


def _isolated(keys: np.ndarray, halvings: np.ndarray, least_neighbours: int) -> Steps[np.ndarray]:
    cells, cell_of = yield from between(0, 0.8, _distinct(keys))
    counts = np.bincount(cell_of)
    isolated = np.zeros(len(keys), bool)
    suspects = np.arange(len(keys))
    level = 0
    while len(suspects):
        yield 1 - 0.2 / (level + 1)
        sparse = np.zeros(len(cells), bool)
        sparse[cell_of] = True
        sparse &= counts <= least_neighbours
        sparse[sparse] = _count_around(cells[sparse], cells, counts) <= least_neighbours
        lonely = sparse[cell_of]
        suspects, cell_of = suspects[lonely], cell_of[lonely]
        # A plain wall is a few large splats, far apart. Those get another chance on a coarser grid.
        fits = halvings[suspects] <= level
        isolated[suspects[fits]] = True
        cells, parent_of = np.unique(cells >> 1 & _HALVING_MASK, return_inverse=True)
        counts = np.bincount(parent_of, counts)
        suspects, cell_of, level = suspects[~fits], parent_of[cell_of[~fits]], level + 1
    return isolated


def kept(splats: Splats, limits: Limits) -> Steps[np.ndarray]:
    """A mask. Splats that fail another criterion are nobody's neighbours."""
    keep = np.ones(len(splats), bool)
    if limits.least_opacity is not None:
        keep &= splats.opacity >= np.float32(limits.least_opacity)
    if not keep.any():
        return keep
    box = bulk_box(splats.position)
    if not (width := np.max(box[1] - box[0])):  # nothing to measure lengths by
        return keep
    x, y, z = np.abs(splats.scale).T
    sizes = np.maximum(np.maximum(x, y), z)
    if limits.largest_size is not None:
        keep &= sizes <= limits.largest_size * width
    if limits.least_neighbours and keep.any():
        keys, halvings = yield from between(0.1, 0.3, _cells(splats, sizes, box, max(limits.reach, LEAST_REACH)))
        keep[keep] = ~(yield from between(0.3, 0.8, _isolated(keys[keep], halvings[keep], limits.least_neighbours)))
    if limits.keep_background:
        yield 0.8
        keep |= is_background(splats, ~keep, box)
        if limits.least_opacity is not None and limits.least_opacity <= _MOST_HAZE_OPACITY:
            faint = ~keep & (splats.opacity < np.float32(limits.least_opacity))
            keep[faint] = is_haze(splats[faint], box)
    return keep
