"""The splats as small patches of surface, and the patch in which any point falls."""

from typing import NamedTuple

import numpy as np

from ...core.quaternions import to_matrices
from ...core.transforms import thinned

_MOST_SPLATS, _FEWEST_IN_A_PATCH = 50_000, 10
_SLACK = 0.08  # of a patch's mean variance, for the points' own error
# Each divides the splats along other axes. A patch that spans a gap in one seldom does so in another.
_AXES = to_matrices(np.array([[1, 2, 4, 10], [8, 1, -6, 2], [-2, 7, 2, 8]]) / np.sqrt([[121], [105], [121]]))


class Patches(NamedTuple):
    """A row for each."""

    middle: np.ndarray
    axes: np.ndarray  # 3x3: rows from the thinnest to the widest, each divided by the deviation along it
    normal: np.ndarray
    colour: np.ndarray
    mottle: np.ndarray  # the variance of its colours


class Division:
    """A k-d tree whose leaves are patches, so that they are small where the splats are dense."""

    def __init__(self, positions: np.ndarray, colours: np.ndarray, axes: np.ndarray) -> None:
        depth = max(int(np.log2(len(positions) / _FEWEST_IN_A_PATCH)), 0)
        rows = np.linspace(0, len(positions) - 1, len(positions) >> depth << depth).astype(np.intp)[None]
        self._axes, self._cuts = axes, list[tuple[np.ndarray, np.ndarray]]()
        turned = axes @ positions.T
        for _ in range(depth):
            members, nodes, half = turned[:, rows], np.arange(len(rows)), rows.shape[1] // 2
            widest = members.var(axis=2).argmax(axis=0)
            along = members[widest, nodes]
            order = np.argpartition(along, half, axis=1)
            self._cuts.append((widest, along[nodes, order[:, half]]))
            rows = np.take_along_axis(rows, order, axis=1).reshape(-1, half)
        middle = positions[rows].mean(axis=1)
        arms = positions[rows] - middle[:, None]
        variances, vectors = np.linalg.eigh(arms.transpose(0, 2, 1) @ arms / rows.shape[1])
        deviations = np.sqrt(np.abs(variances) + _SLACK * np.abs(variances).mean(axis=1, keepdims=True)) + 1e-12
        scaled = vectors.transpose(0, 2, 1) / deviations[..., None]
        colour, mottle = colours[rows].mean(axis=1), colours[rows].var(axis=1).sum(axis=1)
        self.patches = Patches(middle, scaled, vectors[..., 0], colour, mottle)

    def leaves_of(self, points: np.ndarray) -> np.ndarray:
        turned, starts = (points @ self._axes.T).ravel(), 3 * np.arange(len(points))
        nodes = np.zeros(len(points), np.intp)
        for widest, cut in self._cuts:
            nodes = 2 * nodes + (turned[starts + widest[nodes]] >= cut[nodes])
        return nodes


class Surface:
    def __init__(self, positions: np.ndarray, colours: np.ndarray) -> None:
        positions, colours = (thinned(rows, _MOST_SPLATS).astype(np.float64) for rows in (positions, colours))
        self._divisions = [Division(positions, colours, axes) for axes in _AXES]
        self._patches = Patches(*map(np.concatenate, zip(*(each.patches for each in self._divisions), strict=True)))

    def at(self, points: np.ndarray) -> tuple[np.ndarray, Patches]:
        """The numbers of the points' patches, (divisions, points), and those patches in the same shape."""
        count = len(self._divisions[0].patches.middle)
        numbers = np.stack([each.leaves_of(points) + index * count for index, each in enumerate(self._divisions)])
        return numbers, Patches(*(column.take(numbers, axis=0) for column in self._patches))
