"""Finds the depth at which the meshes cut the splats. The engine antialiases colour but not depth."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .bands import bands_of

_SOLID = 0.99  # coverage; Workbench leaves a covered pixel just short of 1 on some versions
_JUMP = 0.02  # a depth that bends by more than this share is an edge, not a slope
_FILL_STEPS = 5  # pixels that blur may carry a mesh's colour beyond its depth
_CATCHER_MARGIN = 0.95  # splats within the rest of a shadow catcher's depth count as lying on it

Rows = Callable[[slice], np.ndarray]


class Depths(NamedTuple):
    """A pixel on an edge between two meshes has a near and a far part."""

    near: np.ndarray  # inf where there is no mesh
    far: np.ndarray
    edges: np.ndarray


def _shifts(values: np.ndarray) -> list[np.ndarray]:
    """The left, right, upper and lower neighbours."""
    padded = np.pad(values, 1, mode="edge")
    return [padded[1:-1, :-2], padded[1:-1, 2:], padded[:-2, 1:-1], padded[2:, 1:-1]]


def around(extreme: np.ufunc, values: np.ndarray, radius: int = 1) -> np.ndarray:
    """Of each value and the square of its neighbours."""
    for pair in (slice(0, 2), slice(2, 4)) * radius:
        values = extreme(values, extreme(*_shifts(values)[pair]))
    return values


def _covering_depth(own: np.ndarray, coverage: np.ndarray, drawn: Callable[[], np.ndarray] | None) -> np.ndarray:
    """The depth of what each pixel's mesh colour belongs to, also where its centre missed that."""
    depth = np.where(coverage > 0, own, np.inf)
    depth = np.where(coverage < _SOLID, around(np.minimum, depth), depth)
    if (missing := np.isinf(depth) & (coverage > 0)).any():
        depth = np.where(missing, around(np.minimum, depth), depth)
    if (missing := np.isinf(depth) & (coverage > 0)).any():
        # Smoke and blended materials leave no depth, so ours stands in for more than an edge.
        depth = np.where(missing, drawn(), depth) if drawn else depth
        nearby = around(np.minimum, depth, _FILL_STEPS)
        is_fog = around(np.maximum, np.isinf(nearby) & missing, _FILL_STEPS)  # which a mesh beside it does not explain
        depth = np.where(missing & np.isinf(depth) & ~is_fog, nearby, depth)
    # What has colour but no place at all, such as fog around the camera, would otherwise vanish behind a room.
    return np.where(coverage > 0, np.where(np.isinf(depth), 0, depth), _CATCHER_MARGIN * own)


def _edges_between_meshes(depth: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    nearness = np.where(coverage >= _SOLID, 1 / np.maximum(depth, 1e-9), 0)  # linear across any plane
    left, right, up, down = _shifts(nearness)
    bend = np.maximum(np.abs(left + right - 2 * nearness), np.abs(up + down - 2 * nearness))
    # The film's filter mixes colours for a pixel more on each side.
    return around(np.maximum, bend > _JUMP * nearness) & around(np.minimum, nearness > 0, radius=2)


def coverage_of(meshes: np.ndarray) -> np.ndarray:
    """A flame has colour, though it may cover nothing."""
    red, green, blue, alpha = meshes.transpose(2, 0, 1)
    return np.maximum(alpha, (red + green + blue > 0.02) * np.float32(1e-6))


def depths_of(size: tuple[int, int], rendered: Rows, coverage_in: Rows, drawn: Rows | None = None) -> Depths:
    """From the engine's depth, and ours where that has none."""
    found = Depths(*(np.empty(size[::-1], kind) for kind in (np.float32, np.float32, bool)))
    for band in bands_of(size):
        coverage = coverage_in(band.wide)
        near = far = _covering_depth(rendered(band.wide), coverage, partial(drawn, band.wide) if drawn else None)
        if (edges := _edges_between_meshes(near, coverage)).any():
            near, far = (np.where(edges, around(extreme, near, 2), near) for extreme in (np.minimum, np.maximum))
        for whole, part in zip(found, (near, far, edges), strict=True):
            whole[band.rows] = part[band.inner]
    return found
