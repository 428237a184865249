"""The grids that reliefs are made of."""

from dataclasses import replace

import numpy as np

from ...render.inputs import Camera
from ...render.passes.occluders import Rectangle
from ..depths import around


def at_most(camera: Camera, longest: int) -> Camera:
    """The same view, with no more pixels along a side."""
    shrink = max(max(camera.size) / longest, 1)
    width, height = (max(round(side / shrink), 1) for side in camera.size)
    return replace(camera, size=(width, height))


def in_cells(camera: Camera, step: int, margin: int) -> tuple[Camera, Camera]:
    """The view grown to whole cells of `step` pixels and a margin of them, and the same with a pixel for each."""
    columns, rows = (-(-side // step) for side in camera.size)
    whole = camera.zoomed_to(Rectangle(0, 0, columns * step, rows * step).grown(margin * step))
    return whole, replace(whole, size=(columns + 2 * margin, rows + 2 * margin))


def of_fours(extreme: np.ufunc, values: np.ndarray) -> np.ndarray:
    """Of each two by two, so a row and a column fewer."""
    values = extreme(values[:-1], values[1:])
    return extreme(values[:, :-1], values[:, 1:])


def filled(depths: np.ndarray) -> np.ndarray:
    """An unknown depth takes a neighbour's, or else the farthest. Some are known."""
    depths = np.where(np.isfinite(depths), depths, np.nan)
    for _ in range(2):
        depths = np.where(np.isnan(depths), around(np.fmax, depths), depths)
    return np.nan_to_num(depths, nan=np.nanmax(depths))


def places(shape: tuple[int, ...]) -> np.ndarray:
    """(rows + 2, columns + 2, 2): the centres of a picture's pixels and a ring on its border, as shares of it."""
    v, u = (np.clip((np.arange(side + 2) - 0.5) / side, 0, 1) for side in shape)
    return np.dstack(np.meshgrid(u, v))


def quads(rows: int, columns: int) -> np.ndarray:
    """(n, 4), between so many vertices. They face whoever sees the first row at the bottom."""
    firsts = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return firsts + np.array([0, 1, columns + 1, columns], np.int32)
