"""Sorts meshes into a few bodies, each of which gets shadow maps of its own, and leaves out the set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.transforms import box_corners
from ..triangles import Triangles

_MOST = 24  # bodies
_SIZE_OCTAVES = 3  # meshes that differ by more share no body
_GRID_OCTAVES = 8
_SET_FROM, _SET_FILL = 0.7, 0.3
_UNIT_CORNERS = box_corners(np.array([[-0.5] * 3, [0.5] * 3]))


@dataclass(eq=False)
class Meshes:
    shapes: Sequence[Triangles]
    kinds: np.ndarray  # for each copy, the index of its shape, in rising order
    matrices: np.ndarray
    opacities: np.ndarray  # of each copy


@dataclass(eq=False)
class Body:
    runs: tuple[tuple[Triangles, int], ...]  # each shape, and how many of the matrices are its own
    matrices: np.ndarray
    boxes: np.ndarray  # of each copy, in its own space
    sides: np.ndarray  # the lengths of each box in the world, the shortest first
    weight: float  # below 1 for one that is see-through, or nearly a set

    @cached_property
    def key(self) -> tuple:
        return self.runs, self.matrices.tobytes(), self.weight

    @cached_property
    def corners(self) -> np.ndarray:
        """(n, 3), of every copy's box."""
        own = self.boxes.mean(axis=1, keepdims=True) + _UNIT_CORNERS * np.diff(self.boxes, axis=1)
        return (own @ self.matrices[:, :3, :3].transpose(0, 2, 1) + self.matrices[:, None, :3, 3]).reshape(-1, 3)

    @cached_property
    def ball(self) -> tuple[np.ndarray, float]:
        centre = (self.corners.min(axis=0) + self.corners.max(axis=0)) / 2
        return centre, float(np.linalg.norm(self.corners - centre, axis=1).max())

    @property
    def reaches(self) -> np.ndarray:
        """How far each copy darkens at contact. It goes by the size, since a scan's unit may be anything."""
        return np.maximum(1.3 * self.sides[:, 1], 0.25 * self.sides[:, 2])

    @property
    def is_crowd(self) -> bool:
        return bool(self.ball[1] > 1.5 * self.sides.max())


def sides_of_captures(bulks: np.ndarray) -> np.ndarray:
    """Of all of them together, the shortest first. `bulks` are the corners of boxes."""
    each = np.sort(np.linalg.norm(bulks[:, [1, 2, 4]] - bulks[:, :1], axis=2))
    return np.maximum(each.max(axis=0), np.sort(np.ptp(bulks.mean(axis=1), axis=0)))


def _weights(meshes: Meshes, sides: np.ndarray, captures: np.ndarray) -> np.ndarray:
    """A ground, a wall or a ceiling as large as the captures would only veil them, and their light is baked in."""
    across = np.maximum([captures[0], captures[2]], [captures[1] / 4, 1e-30]).clip(1e-30)
    weights = ((1 - (sides[:, 1:] / across).min(axis=1)) / (1 - _SET_FROM)).clip(0, 1)
    for row in np.flatnonzero(weights < 1):
        if meshes.shapes[meshes.kinds[row]].fill < _SET_FILL:
            weights[row] = 1
    return weights * meshes.opacities


def _labels(centres: np.ndarray, sizes: np.ndarray, opacities: np.ndarray) -> np.ndarray:
    """By the finest fixed grid that gives few enough, so that a mesh that moves leaves the other bodies as they are."""
    if len(sizes) <= _MOST:
        return np.arange(len(sizes))
    classes = (3 * np.floor(np.log2(sizes) / _SIZE_OCTAVES) + np.round(2 * opacities)).astype(np.int64)
    span = np.ceil(np.log2(max(np.ptp(centres, axis=0).max(), sizes.min())))
    labels = classes
    for cell in 2 ** (span - np.arange(_GRID_OCTAVES)):
        cells = np.floor(centres / cell) - np.floor(centres.min(axis=0) / cell)
        finer = (classes << 30) + cells.astype(np.int64) @ (1 << 20, 1 << 10, 1)
        if len(np.unique(finer)) > _MOST:
            break
        labels = finer
    return labels


@np.errstate(invalid="ignore", over="ignore")
def bodies_of(meshes: Meshes, captures: np.ndarray, bounds: np.ndarray) -> list[Body]:
    """`captures` are their sides, and `bounds` a box around their bulk."""
    boxes, matrices = np.array([shape.box for shape in meshes.shapes], float)[meshes.kinds], meshes.matrices
    sides = np.sort(np.linalg.norm(matrices[:, :3, :3], axis=1) * (boxes[:, 1] - boxes[:, 0]))
    centres = np.einsum("nij,nj->ni", matrices[:, :3, :3], boxes.mean(axis=1)) + matrices[:, :3, 3]
    weights = _weights(meshes, sides, captures)
    rows = np.flatnonzero((sides[:, 1] > 0) & (weights > 0) & np.isfinite(sides + centres).all(axis=1))
    # Far meshes go to the rim, or the grid would be too coarse for those that matter.
    rim = bounds + np.array([[-0.5], [0.5]]) * captures[2]
    labels = _labels(centres[rows].clip(*rim), sides[rows, 2], meshes.opacities[rows])
    bodies = []
    for own in (rows[labels == label] for label in np.unique(labels)):
        kinds, counts = np.unique(meshes.kinds[own], return_counts=True)
        runs = tuple(zip((meshes.shapes[kind] for kind in kinds), counts.tolist(), strict=True))
        bodies.append(Body(runs, matrices[own], boxes[own], sides[own], float(weights[own].mean())))
    return bodies
