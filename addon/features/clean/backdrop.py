"""Finds the splats that look like floaters one by one, but together make a sky, a far background or a haze."""

import numpy as np

from ...core.splats import Splats

# Lengths are in widths of the capture's bulk, from its middle.
_RIND, _FAR = 0.05, 3.0
_VISIBLE_COVER, _BACKGROUND_COVER = 0.001, 0.04  # shares of a sector of the view from the bulk
_SECTORS = 4  # along a side of the cube of directions
_SECTOR_ANGLE = 4 * np.pi / (6 * _SECTORS**2)
_HAZE_CELL, _HAZE_COVER = 0.25, 0.01


def _measured(splats: Splats, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each splat's place, and the integral of its alpha seen from its broad side. A broken one has none."""
    width, is_sound = np.max(box[1] - box[0]), splats.finite_rows()
    offsets = np.where(is_sound[:, None], splats.position - box.mean(axis=0), 0) / width
    sizes = np.sort(np.abs(np.where(is_sound[:, None], splats.scale, 0)), axis=1).astype(float) / width
    return offsets, 2 * np.pi * np.where(is_sound, splats.opacity, 0) * sizes[:, 1] * sizes[:, 2]


def _sum_in_cell(cells: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, over all the rows of its cell. A cell is a few whole numbers below 512."""
    _, cell_of = np.unique(cells.astype(np.int64) @ 1024 ** np.arange(cells.shape[1]), return_inverse=True)
    return np.bincount(cell_of, values)[cell_of]


def is_background(splats: Splats, is_suspect: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The suspects beyond the bulk that are a visible part of what lies at their direction and distance from it."""
    low, high = (box + np.array([[-_RIND], [_RIND]]) * np.max(box[1] - box[0])).astype(np.float32)
    x, y, z = ((splats.position < low) | (splats.position > high)).T
    beyond = np.flatnonzero(x | y | z)
    offsets, areas = _measured(splats[beyond], box)
    distances = np.maximum(np.linalg.norm(offsets, axis=1), _RIND)
    on_cube = offsets / np.maximum(np.abs(offsets).max(axis=1, keepdims=True), _RIND)
    sectors = np.minimum(np.floor((on_cube + 1) * _SECTORS / 2), _SECTORS - 1)
    cells = np.column_stack([sectors, np.floor(np.log2(distances / _FAR))])
    covers = areas / distances**2 / _SECTOR_ANGLE
    by_all, by_suspects = _sum_in_cell(cells, covers), _sum_in_cell(cells, covers * is_suspect[beyond])
    found = np.zeros(len(splats), bool)
    # Floaters gather near the bulk, so there it takes more to make a background.
    found[beyond] = (by_suspects > _VISIBLE_COVER) & ((by_all > _BACKGROUND_COVER) | (distances > _FAR))
    return found & is_suspect


def is_haze(splats: Splats, box: np.ndarray) -> np.ndarray:
    """Those that lie thickly enough to tint what is behind them."""
    offsets, areas = _measured(splats, box)
    cells = np.floor(offsets / _HAZE_CELL).clip(-500, 500)
    return _sum_in_cell(cells, areas) / _HAZE_CELL**2 > _HAZE_COVER
