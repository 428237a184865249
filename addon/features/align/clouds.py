"""A capture as coloured points that are drawn from its splats, so that few large splats look like many small ones."""

from typing import NamedTuple

import numpy as np

from ...core.quaternions import to_matrices
from ...core.sh import DC
from ...core.splats import Splats
from ...core.transforms import moved
from .similarity import scale_of

POINTS = 250_000
_PROBES = 30_000  # splats that show where a capture lies
_BODY = 4  # in median distances from the middle; the rest is background
_LARGEST = 0.02  # of the region's radius: a larger splat counts as this large, so that blur does not outweigh detail


class Ball(NamedTuple):
    centre: np.ndarray
    radius: float

    def holds(self, points: np.ndarray) -> np.ndarray:
        offsets = points - self.centre
        return np.einsum("ij,ij->i", offsets, offsets) <= self.radius**2


class Cloud(NamedTuple):
    points: np.ndarray
    colours: np.ndarray  # as stored, before the object's colour match

    def moved(self, matrix: np.ndarray) -> "Cloud":
        return Cloud(moved(self.points, matrix), self.colours)

    def part(self, keep: np.ndarray | slice) -> "Cloud":
        return Cloud(self.points[keep], self.colours[keep])


class Scan(NamedTuple):
    splats: Splats
    matrix: np.ndarray  # to world space

    def _rows(self, most: int, random: np.random.Generator) -> np.ndarray:
        count = len(self.splats)
        return np.arange(count) if count <= most else np.sort(random.integers(count, size=most))

    @np.errstate(all="ignore")
    def _centres(self, rows: np.ndarray) -> np.ndarray:
        return moved(self.splats.position.take(rows, axis=0).astype(float), self.matrix)

    def probes(self) -> np.ndarray:
        """The world positions of a random few."""
        points = self._centres(self._rows(_PROBES, np.random.default_rng(0)))
        return points[np.isfinite(points).all(axis=1)]

    def body(self) -> Ball | None:
        """Without its strays and its sky. Unlike a box, it is the same however the capture is turned."""
        if not len(points := self.probes()):
            return None
        distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
        points = points[distances <= _BODY * np.median(distances)]
        centre = points.mean(axis=0)
        radius = float(np.quantile(np.linalg.norm(points - centre, axis=1), 0.99))
        return Ball(centre, radius) if radius > 1e-9 * np.abs(centre).max() else None

    @np.errstate(all="ignore")
    def cloud(self, region: Ball, random: np.random.Generator) -> Cloud:
        """In world space and in random order. It is empty if nothing shows in the region."""
        share = max(region.holds(self.probes()).mean(), 1 / _PROBES)
        rows = self._rows(int(POINTS / share), random)
        rows = rows[region.holds(self._centres(rows))]
        sizes = np.abs(self.splats.scale.take(rows, axis=0))
        x, y, z = sizes.T
        largest = np.float32(_LARGEST * region.radius / scale_of(self.matrix))
        widths = np.minimum(np.sqrt(np.maximum(np.maximum(x * y, y * z), z * x)), largest)
        # Between counting splats, which favours fine detail, and their areas, which favours blur.
        worth = np.nan_to_num(np.clip(self.splats.opacity[rows], 0, 1) * np.sqrt(widths / largest + 1e-6))
        if not worth.any():
            return Cloud(np.empty((0, 3)), np.empty((0, 3)))
        totals = np.cumsum(worth, dtype=float)
        drawn = np.searchsorted(totals, (np.arange(POINTS) + 0.5) * (totals[-1] / POINTS))
        rows = rows[drawn]
        offsets = np.minimum(sizes[drawn], largest) * random.standard_normal((POINTS, 3), np.float32)
        offsets = np.einsum("nij,nj->ni", to_matrices(self.splats.rotation.take(rows, axis=0)), offsets)
        points = self._centres(rows) + offsets @ self.matrix[:3, :3].T
        colours = np.maximum(0.5 + DC * self.splats.sh[rows, 0], 0)
        is_sound = np.isfinite((points + colours) @ np.ones(3))
        return Cloud(points, colours).part(random.permutation(np.flatnonzero(is_sound)))
