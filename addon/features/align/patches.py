"""A cloud as seen through a blur: around each cell of a grid, where its points lie and how bright they are.

The same blur at the same place gives the same numbers for two scans of one thing, be it flat, curved or leafy.
"""

from typing import NamedTuple

import numpy as np

from ...core.appearance import LUMA
from .clouds import Cloud

_BITS = 12  # of each axis in a cell's key
_STRIDES = np.array([1, 1 << _BITS, 1 << 2 * _BITS])
_MIDDLE = 1 << _BITS - 1
_BLUR = 0.5 + 1 / 12  # the variance of the weights 1, 2, 1 over three cells
_FEWEST, _HALF_TRUSTED = 3, 20  # points in a patch
_PRODUCTS = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]
_SYMMETRIC = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])
_DARK = 0.05  # keeps the noise of black out of the logarithm


def keys_of(places: np.ndarray) -> np.ndarray:
    """Of the cells that hold these places, which are in cells."""
    return np.clip(np.floor(places) + _MIDDLE, 1, 2 * _MIDDLE - 2).astype(np.int64) @ _STRIDES


def _centres(keys: np.ndarray) -> np.ndarray:
    return (keys[:, None] // _STRIDES & 2 * _MIDDLE - 1) - (_MIDDLE - 0.5)


class Cells(NamedTuple):
    width: float
    keys: np.ndarray  # sorted
    sums: np.ndarray  # (15, n): the count, and weighted sums of 1, place, their products, brightness and its moments

    @classmethod
    def of(cls, cloud: Cloud, width: float) -> "Cells":
        keys, cell, counts = np.unique(keys_of(cloud.points / width), return_inverse=True, return_counts=True)
        place, brightness = cloud.points.T.copy(), np.log(cloud.colours @ LUMA + _DARK)
        terms = [*place, *(place[i] * place[j] for i, j in _PRODUCTS), brightness, *(brightness * place)]
        sums = np.array([counts, counts, *(np.bincount(cell, term, len(keys)) for term in terms)], float)
        # How thickly a trainer covered a surface says little about the surface.
        sums[1:] /= np.sqrt(counts)
        return cls(width, keys, sums)

    def coarser(self) -> "Cells":
        keys, cell = np.unique(keys_of(_centres(self.keys) / 2), return_inverse=True)
        return Cells(2 * self.width, keys, np.array([np.bincount(cell, row, len(keys)) for row in self.sums]))

    def blurred(self) -> "Cells":
        keys, sums = self.keys, self.sums.T.copy()
        for stride in _STRIDES:
            wider = np.sort(np.concatenate([keys - stride, keys, keys + stride]), kind="stable")
            wider = wider[np.diff(wider, prepend=-1) != 0]
            own = np.zeros((len(wider) + 1, sums.shape[1]))
            rows = np.searchsorted(wider, keys)
            own[rows] = sums
            sides = np.full((2, len(wider)), len(wider))
            sides[0, np.searchsorted(wider, keys - stride)] = sides[1, np.searchsorted(wider, keys + stride)] = rows
            keys, sums = wider, own[:-1] + 0.5 * (own.take(sides[0], axis=0) + own.take(sides[1], axis=0))
        return Cells(self.width, keys, sums.T)


class Patches(NamedTuple):
    """Their lengths are in cells."""

    width: float
    keys: np.ndarray
    centres: np.ndarray
    trust: np.ndarray  # from 0 to 1
    looks: np.ndarray  # (n, 4): the way from the centre to the mean of the points, and their darkness
    slopes: np.ndarray  # (n, 4, 3): how the looks grow as the points shift. A surface that slides in itself has none
    occupied: np.ndarray  # the rows whose own cell holds points, in a random order that favours the trusted

    @classmethod
    def of(cls, cells: Cells) -> "Patches":
        width, keys, sums = cells.blurred()
        keep = sums[0] >= _FEWEST
        keys, sums = keys[keep], sums.T[keep]
        means = sums[:, 2:] / sums[:, 1:2]
        place, brightness = means[:, :3] / width, means[:, 9:10]
        spreads = means[:, 3 + _SYMMETRIC] / width**2 - place[:, :, None] * place[:, None]
        gradients = means[:, 10:] / width - brightness * place
        centres = _centres(keys)
        looks = np.hstack([place - centres, -brightness])
        slopes = np.concatenate([np.eye(3) - spreads / _BLUR, gradients[:, None] / _BLUR], axis=1)
        trust = sums[:, 0] / (sums[:, 0] + _HALF_TRUSTED)
        occupied = np.flatnonzero(np.isin(keys, cells.keys, assume_unique=True))
        order = np.argsort(np.random.default_rng(0).exponential(1 / trust[occupied]))
        return cls(width, keys, centres, trust, looks, slopes, occupied[order])

    def find(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of these places have a patch, and the row of each."""
        keys = keys_of(places)
        rows = np.searchsorted(self.keys, keys)
        found = np.flatnonzero(np.append(self.keys, -1)[rows] == keys)
        return found, rows[found]


def pyramid(cloud: Cloud, finest: float, levels: int) -> list[Patches]:
    """From coarse to fine."""
    cells = [Cells.of(cloud, finest)]
    while len(cells) < levels:
        cells.insert(0, cells[0].coarser())
    return list(map(Patches.of, cells))
