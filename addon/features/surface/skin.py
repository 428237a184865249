"""A mesh that lies on the splats.

Splats do not say which side of them is inside: a ball and a room look alike. So the mesh is a closed
skin around the covered cells, whose two sides are then pulled onto the splats between them.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ...core.splats import Splats, blocks
from ...core.steps import STEP_ROWS, Steps, between, in_rounds
from ...core.transforms import bulk_box, thinned
from .coverage import cover
from .discs import FAINT
from .grid import Grid

MIN_RESOLUTION, DEFAULT_RESOLUTION, MAX_RESOLUTION = 8, 64, 256

_MARGIN = 0.25  # how far the grid reaches beyond the bulk, as a share of its longest side
_COVERED = 0.5  # the summed alpha that makes a surface
_SLACK = 0.04  # the share of the way that a vertex is not pulled, which keeps the two sides apart


@dataclass
class Surface:
    vertices: np.ndarray  # (n, 3)
    quads: np.ndarray  # (m, 4), anticlockwise from outside
    cell: float


def _voxels(grid: Grid) -> Steps[np.ndarray]:
    """Which are covered, by the key of the last of their cells.

    Each sums 2x2x2 cells, so that a surface on the border of two cells is not halved.
    """
    covered, behind = np.zeros(grid.shape.prod(), bool), int(grid.steps.sum())

    def mark(keys: slice) -> None:
        areas = grid.areas(slice(keys.start, keys.stop + behind))
        for step in grid.steps:
            areas = areas[step:] + areas[:-step]
        covered[keys.start + behind : keys.stop + behind] = areas > 4 * _COVERED

    yield from in_rounds(mark, list(blocks(len(covered) - behind, 8 * STEP_ROWS)))
    return covered


def _skin(covered: np.ndarray, steps: np.ndarray) -> Steps[np.ndarray]:
    """(m, 4) corner keys of the faces that no two voxels share."""
    quads = []
    for axis in range(3):
        step, u, v = np.roll(steps, -axis)
        ring = np.array([0, u, u + v, v])
        faces = np.flatnonzero(covered[:-step] != covered[step:]).astype(np.int32) + step
        quads += [faces[~covered[faces], None] + ring, faces[covered[faces], None] + ring[::-1]]
        yield (axis + 1) / 3
    return np.concatenate(quads)


def _vertices(keys: np.ndarray, grid: Grid) -> np.ndarray:
    """Each is pulled to the middle of the area in the eight voxels around its corner."""
    sums = np.zeros((len(keys), 4))
    for back in product(range(3), repeat=3):
        sums += 2 ** back.count(1) * grid.sums_at(keys - grid.steps @ back)
    on_splats = sums[:, 1:] / sums[:, :1]
    on_grid = keys[:, None] // grid.steps % grid.shape - 0.5
    return (grid.origin + grid.cell * (on_splats + _SLACK * (on_grid - on_splats))).astype(np.float32)


def _mesh(grid: Grid) -> Steps[Surface | None]:
    covered = yield from between(0, 0.3, _voxels(grid))
    skin = yield from between(0.3, 0.4, _skin(covered, grid.steps))
    if not len(skin):
        return None
    is_corner = np.zeros_like(covered)
    is_corner[skin] = True
    keys, numbers = np.flatnonzero(is_corner), np.empty(len(covered), np.int32)
    numbers[keys] = np.arange(len(keys))
    pulling = in_rounds(lambda some: _vertices(keys[some], grid), list(blocks(len(keys))))
    return Surface(np.concatenate((yield from between(0.5, 1, pulling))), numbers[skin], grid.cell)


def surface_of(splats: Splats, resolution: int) -> Steps[Surface | None]:
    """With `resolution` cells along the longest side of the bulk. None if the splats cover nothing."""
    if not MIN_RESOLUTION <= resolution <= MAX_RESOLUTION:
        raise ValueError(f"resolution must be from {MIN_RESOLUTION} to {MAX_RESOLUTION}, not {resolution}")
    rows = np.flatnonzero(splats.finite_rows() & (splats.opacity > FAINT))
    if not len(rows):
        return None
    sizes = np.maximum.reduce([np.abs(axis) for axis in splats.scale.T])
    sample = thinned(rows, 20_000)
    low, high = bulk_box(splats.position[sample])
    side = max(float(np.max(high - low)), 4 * float(np.median(sizes[sample])))  # a lone splat has a size too
    if not side:
        return None
    cell, margin = side / resolution, max(_MARGIN * side, (side - np.max(high - low)) / 2)
    grid = Grid(low - margin, cell, np.ceil((high - low + 2 * margin) / cell))
    rows = rows[sizes[rows] <= side]  # what is larger is sky
    yield from between(0.05, 0.8, cover(splats, rows, sizes[rows], grid))
    return (yield from between(0.8, 1, _mesh(grid)))
