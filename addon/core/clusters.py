"""Clusters of splats, each summed up as one Gaussian, and which two of them to merge next.

A table has a column for each cluster, so that neighbours in an order are compared by shifting it.
"""

from typing import NamedTuple

import numpy as np

from . import ellipsoids, quaternions
from .sh import DC
from .spatial import Grid, morton_order
from .splats import Splats
from .transforms import bulk_box, thinned

# The table's rows. Mass is optical depth times area, and care is how much an error counts at that place.
_PLACE, _SHAPE, _COLOUR, _CARE, _MASS = slice(0, 3), slice(3, 9), slice(9, 12), 12, 13
_FIRST, _SECOND = (0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)  # the axes of each entry of a covariance

_REACH = 4  # neighbours tried on each side. More gain about 0.1 dB
_FARTHEST = 1e8  # in units. The fourth power must fit float32
_BLUR = 0.015  # the variance below which detail is not seen, in squared units
_CONTRAST = 0.07  # squared, that a splat is taken to have with what lies behind it
_SPREAD = 0.9  # of the variance between two centres. All of it would blur edges
_GAP = 1.5  # how much more the distance between two counts than their sizes do
_SATURATION = 0.75  # the power of the optical depth by which an error grows, since deep splats hide each other
_NEARNESS = 0.88  # the same for the area, since small splats tend to be where the camera came close
_WIDENING, _WIDEST = 0.22, 2  # the power of the depth beyond opaque by which a splat widens, and its limit
_ROUND, _FULL = 0.01, 0.04  # what a needle covers through a pixel's blur: for its cost, and for its mass
_TAG_BITS = 20  # leaves a cost three bits of its mantissa


class Space(NamedTuple):
    """A table's lengths are in the `unit`, which is a usual splat's size, and from the `middle` of the capture."""

    middle: np.ndarray
    unit: float
    radius: float  # of the capture's bulk, in units

    @classmethod
    def of(cls, splats: Splats, rows: np.ndarray) -> "Space":
        sample = thinned(rows, 20_000)
        low, high = bulk_box(splats.position[sample])
        radius = float(np.linalg.norm(high - low)) / 2
        unit = max(float(np.median(np.abs(splats.scale[sample]).max(axis=1))), 1e-6 * radius, 1e-20)
        return cls(((low + high) / 2).astype(np.float32), unit, max(radius / unit, 1))


class Pairs(NamedTuple):
    """No cluster is in two of them."""

    first: np.ndarray
    second: np.ndarray
    rank: np.ndarray  # rises with the cost


def _columns(table: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return table.take(columns, axis=1, mode="clip")  # which is a third faster than checking them


def _areas(shapes: np.ndarray, roundness: float) -> np.ndarray:
    """In proportion to what each covariance covers, seen from all sides."""
    xx, yy, zz, xy, xz, yz = shapes
    across = xx + yy
    return np.sqrt(xx * yy + zz * across - xy * xy - xz * xz - yz * yz + roundness * np.square(across + zz))


def _depths(opacity: np.ndarray) -> np.ndarray:
    """Opacities do not add up, but optical depths do."""
    return opacity * (1 + 0.3 * opacity * opacity)


def _add_squares(shapes: np.ndarray, gaps: np.ndarray, weighted: np.ndarray) -> None:
    shapes[:3] += weighted * gaps
    shapes[3:5] += weighted[0] * gaps[1:]
    shapes[5] += weighted[1] * gaps[2]


class Clusters(NamedTuple):
    table: np.ndarray
    leaders: np.ndarray  # for each, the row of the splat that leads it

    @classmethod
    def of(cls, splats: Splats, rows: np.ndarray, space: Space) -> "Clusters":
        """One for each of these rows."""
        table = np.empty((_MASS + 1, len(rows)), np.float32)
        position, scale, rotation = (
            each.take(rows, axis=0).T.copy() for each in (splats.position, splats.scale, splats.rotation)
        )
        table[_PLACE] = ((position - space.middle[:, None]) / space.unit).clip(-_FARTHEST, _FARTHEST)
        axes = quaternions.to_matrices(rotation.T).transpose(1, 2, 0) * np.abs(scale / space.unit).clip(1e-6, _FARTHEST)
        table[_SHAPE] = [(axes[one] * axes[other]).sum(axis=0) for one, other in zip(_FIRST, _SECOND, strict=True)]
        table[_COLOUR] = (splats.sh[:, 0][rows].T * DC + 0.5).clip(0, 2)
        table[_CARE] = 1 / np.sqrt(1 + np.square(table[_PLACE] / space.radius).sum(axis=0))  # a sky is seen from afar
        table[_MASS] = _depths(splats.opacity.take(rows).clip(1e-6, 1)) * _areas(table[_SHAPE], _FULL)
        return cls(table, rows)

    @property
    def masses(self) -> np.ndarray:
        return self.table[_MASS]

    def taken(self, columns: np.ndarray) -> "Clusters":
        return Clusters(_columns(self.table, columns), self.leaders.take(columns))

    def joined(self, other: "Clusters") -> "Clusters":
        return Clusters(np.hstack([self.table, other.table]), np.hstack([self.leaders, other.leaders]))

    def along_curve(self, columns: np.ndarray, turn: np.ndarray) -> "Clusters":
        """These columns in a turned Z-order. Each turn brings together neighbours that the others keep apart."""
        points = np.einsum("ij,jn->in", turn, _columns(self.table[_PLACE], columns)).T
        return self.taken(columns.take(morton_order(points, Grid.around(thinned(points, 256)))))

    def _costs(self) -> list[np.ndarray]:
        """For each step, of merging every cluster with the one so far after it: about a picture's squared error."""
        place, colour, shapes = self.table[_PLACE], self.table[_COLOUR], self.table[_SHAPE].copy()
        depths = self.masses / _areas(shapes, _FULL)
        shapes[:3] += _BLUR / np.square(self.table[_CARE])
        areas = _areas(shapes, _ROUND)
        sharpness, lightness = 1 / areas, 1 / (areas**_NEARNESS * depths**_SATURATION * self.table[_CARE])
        costs = []
        for step in range(1, min(_REACH + 1, len(areas))):
            one, other = np.s_[..., :-step], np.s_[..., step:]
            gaps, both = place[other] - place[one], shapes[one] + shapes[other]
            _add_squares(both, gaps, gaps * _GAP)
            joint, sharp = _areas(both, _ROUND), sharpness[one] + sharpness[other]
            unlike = np.maximum(1 - 4 / (joint * sharp), 1e-4)  # 0 for the same Gaussian, 1 for two that do not meet
            growth = joint / (areas[one] + areas[other])  # which would fog the space between them
            contrast = np.square(colour[other] - colour[one]).sum(axis=0) + _CONTRAST * unlike * unlike
            light = lightness[one] + lightness[other]
            costs.append(sharp / light / light * unlike * contrast * growth * growth * growth)
        return costs

    def pairs(self) -> Pairs:
        """Those that are each other's cheapest partner. There is at least one, given two clusters."""
        count, low_bits = len(self.leaders), np.uint32((1 << _TAG_BITS) - 1)
        # A scrambled tag decides between like costs, or on an even slope each would choose the next, and none pair up.
        tags = np.arange(0, _REACH * count, _REACH, dtype=np.uint32) + np.arange(_REACH, dtype=np.uint32)[:, None]
        tags = tags * np.uint32(648_055) & low_bits
        ranks, best = np.full((_REACH, count), 0xFFFFFFFF, np.uint32), np.full(count, 0xFFFFFFFF, np.uint32)
        is_chosen, costs = np.zeros(ranks.shape, bool), self._costs()
        for step, cost in enumerate(costs, 1):
            ranks[step - 1, :-step] = rank = cost.view(np.uint32) & ~low_bits | tags[step - 1, :-step]
            for side in best[:-step], best[step:]:
                np.minimum(side, rank, out=side)
        for step, rank in enumerate(ranks[: len(costs)], 1):
            is_chosen[step - 1, :-step] = (rank[:-step] == best[:-step]) & (rank[:-step] == best[step:])
        steps, first = np.divmod(np.flatnonzero(is_chosen), count)
        return Pairs(first, first + steps + 1, best.take(first))

    def merge(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In place, into the heavier of each pair. Returns the columns of the heavier and of the lighter."""
        swing = (second - first) * (self.masses.take(second) > self.masses.take(first))
        heavy, light = first + swing, second - swing
        merged, other = _columns(self.table, heavy), _columns(self.table, light)
        mass = merged[_MASS] + other[_MASS]
        share, gaps = other[_MASS] / mass, other[_PLACE] - merged[_PLACE]
        merged += share * (other - merged)
        _add_squares(merged[_SHAPE], gaps, gaps * (_SPREAD * share * (1 - share)))
        merged[_MASS] = mass
        for row, values in zip(self.table, merged, strict=True):
            row[heavy] = values
        return heavy, light

    def write(self, splats: Splats, rows: np.ndarray, space: Space) -> None:
        """Gives these rows the clusters' places, shapes and opacities."""
        depths, opacities = self.masses / _areas(self.table[_SHAPE], _FULL), np.linspace(0, 1, 33)
        rotation, scale = ellipsoids.of_covariances(self.table[_SHAPE])
        # What is more than opaque covers more, by showing its fringe.
        widening = (np.maximum(depths / _depths(opacities[-1]), 1) ** _WIDENING).clip(max=_WIDEST)
        splats.position[rows] = self.table[_PLACE].T * space.unit + space.middle
        splats.rotation[rows], splats.scale[rows] = rotation, scale * (space.unit * widening)[:, None]
        splats.opacity[rows] = np.interp(depths, _depths(opacities), opacities)
