"""How much splat area lies in each cell of a grid, and where. Lengths are in cells."""

from typing import NamedTuple

import numpy as np

RIM = 2  # empty cells on every side, so that a step to a neighbour never wraps around


class Cells(NamedTuple):
    keys: np.ndarray  # (n,), each once
    sums: np.ndarray  # (n, 4): the opaque area, and that times x, y and z


class Grid:
    """A cell's key is its place in a flat table. Only cells with some area get a row of sums."""

    def __init__(self, origin: np.ndarray, cell: float, shape: np.ndarray) -> None:
        self.origin, self.cell = origin - RIM * cell, cell
        self.shape = shape.astype(np.int32) + 2 * RIM
        self.steps = np.array([self.shape[1] * self.shape[2], self.shape[2], 1], np.int32)  # along x, y and z
        self._rows = np.zeros(self.shape.prod(), np.int32)  # row 0 stays empty
        self._sums = np.zeros((len(self._rows), 4), np.float32)  # rows take memory only once they are written
        self._used = 0

    def _keys(self, points: np.ndarray) -> np.ndarray:
        """Of (3, n) points; 0 outside."""
        inside = ((points >= RIM) & (points < (self.shape[:, None] - RIM).astype(np.float32))).all(axis=0)
        with np.errstate(invalid="ignore"):
            x, y, z = points.astype(np.int32) * self.steps[:, None]
        return (x + y + z) * inside

    def binned(self, points: np.ndarray, areas: np.ndarray) -> Cells:
        """Changes nothing, so threads may call it."""
        keys, slots = np.unique(self._keys(points), return_inverse=True)
        sums = np.array([np.bincount(slots, row, len(keys)) for row in (areas, *(areas * points))], np.float32)
        inside = slice(np.searchsorted(keys, 1), None)
        return Cells(keys[inside], sums.T[inside])

    def add(self, cells: Cells) -> None:
        rows = self._rows.take(cells.keys)
        new = np.flatnonzero(rows == 0)
        rows[new] = self._rows[cells.keys[new]] = np.arange(len(new)) + self._used + 1
        self._used += len(new)
        whole_rows = np.dtype((np.void, 16))  # several times faster to put than four numbers
        self._sums.view(whole_rows)[:, 0][rows] = (self._sums.take(rows, axis=0) + cells.sums).view(whole_rows)[:, 0]

    def sums_at(self, keys: np.ndarray) -> np.ndarray:
        return self._sums.take(self._rows.take(keys), axis=0)

    def lacks(self, points: np.ndarray, area: float) -> np.ndarray:
        """Which of (3, n) points are in a cell that has less."""
        keys = self._keys(points)
        return (self.sums_at(keys)[:, 0] < area) & (keys > 0)

    def areas(self, keys: slice) -> np.ndarray:
        return self._sums[:, 0][self._rows[keys]]
