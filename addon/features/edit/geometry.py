"""Where a selection of splats stands and lies, and how it takes a motion."""

import numpy as np

from ...core.baking import resample_colours, reshape
from ...core.splats import Splats
from ...core.transforms import inverse_directions, is_identity, moved, thinned

_STRAY_SHARE, _STRAY_GAP = 0.01, 0.25  # so few, so far beyond the others' extent, were selected by accident
_FLAT = 0.25  # a surface is at most this thick for its width
_REFITS = 4


def finite(points: np.ndarray) -> np.ndarray:
    """Those that are anywhere, or else the origin."""
    found = points[np.isfinite(points @ np.ones(3))]
    return found if len(found) else np.zeros((1, 3))


def _lowest(values: np.ndarray, extent: float) -> float:
    few = int(_STRAY_SHARE * len(values))
    ends = np.sort(np.partition(values, few)[: few + 1])
    return float(ends[np.flatnonzero(np.diff(ends, prepend=-np.inf) > _STRAY_GAP * extent)[-1]])


def base_of(points: np.ndarray) -> np.ndarray:
    """The middle of the bottom of their box, without strays."""
    extent = np.ptp(np.quantile(thinned(points, 20_000), [_STRAY_SHARE, 1 - _STRAY_SHARE], axis=0), axis=0).max()
    x, y = ((_lowest(axis, extent) - _lowest(-axis, extent)) / 2 for axis in points.T[:2])
    return np.array([x, y, _lowest(points[:, 2], extent)])


def sliding_normal(points: np.ndarray) -> np.ndarray:
    """Of the surface that they are a piece of, without its fuzz and what stands on it. Up, if they are no surface."""
    own = points = thinned(points, 20_000)
    for _ in range(_REFITS):
        middle = own.mean(axis=0)
        squares, axes = np.linalg.eigh((own - middle).T @ (own - middle))
        heights = np.abs((points - middle) @ axes[:, 0])
        own = points[heights <= 3 * np.median(heights)]
    is_flat = squares[0] < _FLAT**2 * squares[1] and squares[1] > 1e-6 * squares[2]
    return axes[:, 0] if is_flat else np.array([0.0, 0, 1])


def turn_about(axis: np.ndarray, angle: float) -> np.ndarray:
    """3x3, counter-clockwise as seen from the axis's tip."""
    cross = np.cross(np.eye(3), axis / np.linalg.norm(axis))
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def motion_about(pivot: np.ndarray, linear: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """4x4."""
    return np.vstack([np.column_stack([linear, pivot - linear @ pivot + offset]), [0, 0, 0, 1]])


def carry(splats: Splats, matrix: np.ndarray, stretch: np.ndarray) -> None:
    """In place, by a 4x4 matrix, within a data block whose directions go through `stretch` before the SH."""
    splats.position[:] = moved(splats.position, matrix)
    if not is_identity(linear := matrix[:3, :3]):
        reshape(splats, linear)
        resample_colours(splats, stretch @ inverse_directions(stretch @ linear))
