"""Merges splats into a rendered picture by depth.

Pictures are premultiplied (height, width, 4), in light. The engine antialiases colour but not depth, so
a pixel on an edge is split into its near and its far part, and each gets the splats in front of it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core.splats import blocks

_SOLID = 0.99  # coverage; Workbench leaves a covered pixel just short of 1 on some versions
_JUMP = 0.02  # a depth that bends by more than this share is an edge, not a slope
_FILL_STEPS = 12  # pixels that blur may carry a mesh's colour beyond its depth
_CATCHER_MARGIN = 0.95  # splats within the rest of a shadow catcher's depth count as lying on it
_AROUND = np.array([(y, x) for y in range(-4, 5) for x in range(-4, 5)])
_FILTER = np.exp(-1.5 * np.sum(_AROUND**2, axis=1))


@dataclass
class Meshes:
    picture: np.ndarray  # on a transparent film
    depth: np.ndarray  # inf where there is none
    shadow: np.ndarray | None  # (height, width, 3): what a shadow catcher multiplies by


def _shifts(values: np.ndarray) -> list[np.ndarray]:
    """The left, right, upper and lower neighbours."""
    padded = np.pad(values, 1, mode="edge")
    return [padded[1:-1, :-2], padded[1:-1, 2:], padded[:-2, 1:-1], padded[2:, 1:-1]]


def _around(extreme: np.ufunc, values: np.ndarray, radius: int = 1) -> np.ndarray:
    for pair in (slice(0, 2), slice(2, 4)) * radius:
        values = extreme(values, extreme(*_shifts(values)[pair]))
    return values


def _covering_depth(meshes: Meshes) -> np.ndarray:
    """The depth of what each pixel's mesh colour belongs to, also where its centre missed that."""
    coverage = meshes.picture[..., 3]
    depth = np.where(coverage > 0, meshes.depth, np.inf)
    depth = np.where(coverage < _SOLID, _around(np.minimum, depth), depth)
    for _ in range(_FILL_STEPS):
        if not (missing := np.isinf(depth) & (coverage > 0)).any():
            break
        depth = np.where(missing, _around(np.minimum, depth), depth)
    # What has colour but no depth at all, such as smoke or a stamp, would otherwise vanish behind a room.
    return np.where(coverage > 0, np.where(np.isinf(depth), 0, depth), _CATCHER_MARGIN * meshes.depth)


def _edges_between_meshes(depth: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    nearness = np.where(coverage >= _SOLID, 1 / np.maximum(depth, 1e-9), 0)  # linear across any plane
    left, right, up, down = _shifts(nearness)
    bend = np.maximum(np.abs(left + right - 2 * nearness), np.abs(up + down - 2 * nearness))
    # The film's filter mixes colours for a pixel more on each side.
    return _around(np.maximum, bend > _JUMP * nearness) & _around(np.minimum, nearness > 0, radius=2)


def _far_parts(meshes: Meshes, edges: np.ndarray, pixels: np.ndarray, split: np.ndarray) -> np.ndarray:
    """For these (n, 2) edge pixels, the premultiplied part of their colour that lies beyond the depth `split`."""
    rows, columns = np.clip(pixels[:, None] + _AROUND, 0, np.subtract(edges.shape, 1)).transpose(2, 0, 1)
    own, colours = meshes.picture[*pixels.T], meshes.picture[rows, columns]
    is_far, is_pure = meshes.depth[rows, columns] > split[:, None], ~edges[rows, columns]
    # A thin thing has only edge pixels.
    nears, fars = (side & (is_pure | ~(side & is_pure).any(axis=1, keepdims=True)) for side in (~is_far, is_far))
    near, far = (
        np.einsum("nk,nkc->nc", side / np.maximum(side.sum(axis=1, keepdims=True), 1), colours)
        for side in (nears, fars)
    )
    # The pixel's own colour tells the share, unless the two sides look alike; then the depths must.
    guess, contrast, doubt = is_far @ _FILTER / _FILTER.sum(), far - near, 1e-3
    told = np.sum((own - near) * contrast, axis=1)
    share = np.clip((told + doubt * guess) / (np.sum(contrast**2, axis=1) + doubt), 0, 1)[:, None]
    # A view transform does not mix colours linearly. What the near side cannot explain goes to the far.
    low = np.min(colours, axis=1, where=nears[..., None], initial=1e9)
    high = np.max(colours, axis=1, where=nears[..., None], initial=0)
    return own - np.clip(own - share * far, (1 - share) * low, (1 - share) * high)


def _change(splats: np.ndarray, part: np.ndarray) -> np.ndarray:
    """What splats in front of one part of a pixel add to it."""
    return part[..., 3:] * splats - splats[..., 3:] * part


class Merge:
    """`draw` gives the splats that are nearer than a depth for each pixel, or with None all of them."""

    def __init__(self, meshes: Meshes, draw: Callable[[np.ndarray | None], np.ndarray]) -> None:
        self._meshes = meshes
        coverage, depth = meshes.picture[..., 3], _covering_depth(meshes)
        edges = _edges_between_meshes(depth, coverage)
        near, far = (np.where(edges, _around(extreme, depth, 2), depth) for extreme in (np.minimum, np.maximum))

        self._all = draw(None)
        front = draw(near) if np.isfinite(near).any() else self._all
        if meshes.shadow is not None:
            self._all = self._all.copy()
            self._all[..., :3] += np.maximum(self._all - front, 0)[..., :3] * (meshes.shadow - 1)
        self.splats = coverage[..., None] * front + (1 - coverage[..., None]) * self._all
        self.splat_limit = np.where(coverage > 0.5, near, np.inf)
        self._change = _change(front, meshes.picture)
        mixed = np.argwhere(edges & (far > near) & (self._all[..., 3] - front[..., 3] > 0.01))
        farther = draw(far) if len(mixed) else front
        for some in blocks(len(mixed)):
            at = tuple(mixed[some].T)
            parts = _far_parts(meshes, edges, mixed[some], (near[at] + far[at]) / 2)
            self._change[at] += _change(farther[at], parts) - _change(front[at], parts)

    def shows_background(self) -> bool:
        return bool(((1 - self._meshes.picture[..., 3]) * (1 - self._all[..., 3])).max() > 0.002)

    def over(self, plain: np.ndarray) -> np.ndarray:
        """`plain` is the same render with its background. Where there are no splats, that is the result."""
        meshes = self._meshes.picture
        behind = (1 - meshes[..., 3:]) * self._all - self._all[..., 3:] * (plain - meshes)
        return plain + self._change + behind
