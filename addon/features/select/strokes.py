"""What a brush touches as it moves, and a selection that shows while it does."""

from itertools import product

import numpy as np

from ...data import selection
from ...data.extension import session
from ...render.passes.occluders import Rectangle
from . import options
from .layers import TILE
from .outlines import distances_to_line
from .sight import Seen, Sight


class Trail:
    """It looks at each tile of the view once, when the brush first gets there."""

    def __init__(self, sight: Sight) -> None:
        self.sight = sight
        self._tiles: dict[tuple[int, int], Seen] = {}

    def _look_at(self, columns: list[int], row: int) -> None:
        seen = self.sight.in_tiles(Rectangle(min(columns), row, max(columns) + 1, row + 1))
        for column in columns:
            self._tiles[column, row] = seen.only(np.flatnonzero(seen.pixels[0] // TILE == column))

    def touched(self, start: np.ndarray, end: np.ndarray, radius: float) -> tuple[Seen, np.ndarray]:
        """The splats within reach of a straight move, and their distances from it as shares of the radius."""
        tiles = np.array(list(product(*(range(-(-side // TILE)) for side in self.sight.camera.size))))
        middles = TILE * (tiles + 0.5)
        is_near = distances_to_line(middles.T, start, end) <= radius + TILE / 2**0.5
        is_near &= (np.abs(middles - (start + end) / 2) <= np.abs(end - start) / 2 + radius + TILE / 2).all(axis=1)
        near = [(column, row) for column, row in tiles[is_near].tolist()]
        missing = [tile for tile in near if tile not in self._tiles]
        for row in {row for _, row in missing}:
            self._look_at([column for column, own in missing if own == row], row)
        seen = Seen.joined([self._tiles[tile] for tile in near])
        shares = distances_to_line(seen.pixels, start, end) / radius
        within = np.flatnonzero(shares <= 1)
        return seen.only(within), shares[within]


class Stroke:
    """It shows at once, but changes the data block only when it is finished."""

    def dab(self, rows: np.ndarray, shares: np.ndarray) -> None:
        """With stored rows, and how far each is from the brush's middle to its rim."""
        raise NotImplementedError

    def finish(self) -> str | None:
        """Returns what to report."""
        raise NotImplementedError

    def cancel(self) -> None:
        raise NotImplementedError


class SelectingStroke(Stroke):
    def __init__(self, sight: Sight, mode: str) -> None:
        self._obj, self._adds, self._mask = sight.obj, mode != "SUB", selection.selection_of(sight.obj)
        cache, self._marks = session().drawing.marks, []
        for part in sight.parts:
            first = part.placements[0]
            self._marks.append((part, cache.for_preview(sight.snapshot, first, sight.indexes[first.key].count)))
        self._replaces = mode == "SET"
        if self._replaces:
            self._set(np.flatnonzero(self._mask), False)

    def _set(self, rows: np.ndarray, is_selected: bool) -> None:
        self._mask[rows] = is_selected
        for part, marks in self._marks:
            marks.select(part.shown(rows), is_selected)

    def dab(self, rows: np.ndarray, _shares: np.ndarray) -> None:
        self._set(rows, self._adds)

    def finish(self) -> str:
        selection.select(self._obj, self._mask)
        if self._replaces:
            options.deselect_others(self._obj)
        return options.counted(self._obj)

    def cancel(self) -> None:
        session().inventory.marks_revision = object()
