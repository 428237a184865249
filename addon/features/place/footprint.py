"""The underside of a prop, and how high it must stand on a ground."""

import numpy as np

from .ground import SIDE, Ground

_FINE = 64  # cells along a side, each of which keeps its lowest point
_SAMPLES = 8000
_NARROWEST = 0.05  # of the prop's longest side, so that a card on its edge has a footprint too
_SEEN_SHARE = 0.95  # of a thin prop, which must be clear of the ground's fuzz


def points_on(corners: np.ndarray) -> np.ndarray:
    """Spread evenly over (n, 3, 3) triangles, since a bump can meet a face between its vertices."""
    first, sides = corners[:, 0], corners[:, 1:] - corners[:, :1]
    areas = np.cumsum(np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1), dtype=float)
    if not len(areas) or not 0 < areas[-1] < np.inf:
        return first
    random = np.random.default_rng(0)
    chosen = np.searchsorted(areas, random.random(_SAMPLES) * areas[-1])
    return first[chosen] + np.einsum("ni,nij->nj", random.dirichlet(np.ones(3), _SAMPLES)[:, :2], sides[chosen])


class Footprint:
    """Its own places are measured from `foot`, the middle of the bottom of the prop's box."""

    def __init__(self, points: np.ndarray) -> None:
        low, high = points.min(axis=0), points.max(axis=0)
        self.foot, self.height = np.array([*(low + high)[:2] / 2, low[2]]), float(high[2] - low[2])
        extent = np.maximum(high - low, _NARROWEST * np.max(high - low) + 1e-4)[:2]
        steps = np.linspace(-0.5, 0.5, SIDE)
        self.spots = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=-1).reshape(-1, 2) * extent
        points = points - self.foot
        places = (points[:, :2] / extent + 0.5).clip(0, 1 - 1e-9)
        by_height = np.argsort(points[:, 2], kind="stable")
        lowest = by_height[np.unique((places[by_height] * _FINE).astype(int) @ (_FINE, 1), return_index=True)[1]]
        self._underside = points[lowest, 2]
        cells, shares = np.divmod(places[lowest] * (SIDE - 1), 1)
        self._lines = (cells.astype(int) @ (SIDE, 1))[:, None] + (0, 1, SIDE, SIDE + 1)
        x, y = shares.T
        self._weights = np.column_stack([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])

    def rest_height(self, ground: Ground) -> float:
        """Of the foot, when nothing of the prop is under the ground, and its top shows above the ground's fuzz."""
        heights = np.sum(ground.heights[self._lines] * self._weights, axis=1)
        touching = np.max(heights - self._underside)
        return float(max(touching, np.quantile(heights, _SEEN_SHARE) + ground.fuzz - self.height))
