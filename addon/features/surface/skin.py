"""A mesh that lies on the splats.

Splats do not say which side of them is inside: a ball and a room look alike. So the mesh is a closed
skin around the covered cells, whose two sides are then pulled onto the splats between them.
"""

from dataclasses import dataclass

import numpy as np

from ...core.splats import Splats
from ...core.transforms import bulk_box, thinned
from .coverage import FAINT, STEPS, Cells, Grid, cover

MIN_RESOLUTION, DEFAULT_RESOLUTION, MAX_RESOLUTION = 8, 64, 256

_MARGIN = 0.25  # how far the grid reaches beyond the bulk, as a share of its longest side
_COVERED = 0.5  # the summed alpha that makes a surface
_SLACK = 0.04  # the share of the way that a vertex is not pulled, which keeps the two sides apart


@dataclass
class Surface:
    vertices: np.ndarray  # (n, 3)
    quads: np.ndarray  # (m, 4), anticlockwise from outside
    cell: float


def _skin(voxels: np.ndarray) -> np.ndarray:
    """(m, 4) corner keys of the faces that no two voxels share."""
    quads = []
    for axis in range(3):
        step, u, v = np.roll(STEPS, -axis)
        ring = np.array([0, u, u + v, v])
        quads.append(voxels[~np.isin(voxels + step, voxels), None] + step + ring)
        quads.append(voxels[~np.isin(voxels - step, voxels), None] + ring[::-1])
    return np.concatenate(quads)


def _mesh(cells: Cells, grid: Grid) -> Surface:
    # Each voxel sums 2x2x2 cells, so that a surface on the border of two cells is not halved.
    voxels = cells.at_corners()
    skin = _skin(voxels.keys[voxels.sums[0] > 4 * _COVERED])
    keys, quads = np.unique(skin.ravel(), return_inverse=True)
    corners = voxels.at_corners()
    area, *moments = corners.sums[:, np.searchsorted(corners.keys, keys)]
    on_splats = np.transpose(moments) / area[:, None]
    on_grid = keys[:, None] // STEPS % STEPS[1] - 0.5
    vertices = grid.origin + grid.cell * (on_splats + _SLACK * (on_grid - on_splats))
    return Surface(vertices.astype(np.float32), quads.reshape(-1, 4).astype(np.int32), grid.cell)


def surface_of(splats: Splats, resolution: int) -> Surface | None:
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
    surface = _mesh(cover(splats, rows[sizes[rows] <= side], grid), grid)  # what is larger is sky
    return surface if len(surface.quads) else None
