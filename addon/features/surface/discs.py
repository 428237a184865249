"""Splats without their shortest axis, as points that each stand for some opaque area. Lengths are in cells."""

from dataclasses import dataclass

import numpy as np

from ...core.quaternions import to_matrices

FAINT = 0.1  # a splat counts only where its alpha is above this

_SPACING = 0.8  # between the samples of one splat, so that they skip no cell


def areas_of(sizes: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    """The integral of alpha, from (3, n) standard deviations."""
    x, y, z = sizes
    return 2 * np.pi * opacity * np.maximum(np.maximum(x * y, y * z), z * x)


@dataclass
class Discs:
    """Each is sampled on a lattice."""

    centres: np.ndarray  # (3, n)
    axes: np.ndarray  # (2, 3, n), each one standard deviation long
    reach: np.ndarray  # (n,) in standard deviations
    counts: np.ndarray  # (2, n) samples along each axis
    areas: np.ndarray  # (n,)

    @classmethod
    def of(cls, centres: np.ndarray, sizes: np.ndarray, rotation: np.ndarray, opacity: np.ndarray) -> "Discs":
        """`centres` and `sizes` are (3, n)."""
        x, y, z = sizes
        turned = to_matrices(rotation).T * sizes[:, None]
        lacks_x, lacks_z = (x <= y) & (x <= z), (z < x) & (z < y)
        axes = np.array([np.where(lacks_x, turned[1], turned[0]), np.where(lacks_z, turned[1], turned[2])])
        lengths = np.array([np.where(lacks_x, y, x), np.where(lacks_z, y, z)])
        reach = np.sqrt(2 * np.log(opacity / FAINT))
        counts = np.maximum(np.rint(2 * reach * lengths / _SPACING), 1).astype(np.int32)
        return cls(centres, axes, reach, counts, areas_of(sizes, opacity))

    def __len__(self) -> int:
        return len(self.areas)

    def __getitem__(self, rows: np.ndarray) -> "Discs":
        return Discs(*(values.take(rows, axis=-1) for values in vars(self).values()))

    @property
    def totals(self) -> np.ndarray:
        """How many samples each has."""
        return self.counts[0] * self.counts[1]

    def at(self, place: complex) -> np.ndarray:
        """(3, n): one point of each, by its place in the unit circle."""
        return self.centres + self.reach * (place.real * self.axes[0] + place.imag * self.axes[1])

    def samples(self) -> tuple[np.ndarray, np.ndarray]:
        """(3, m) positions and their areas."""
        totals = self.totals

        def each(values: np.ndarray) -> np.ndarray:
            return np.repeat(values, totals, axis=-1)

        numbers = np.arange(totals.sum(), dtype=np.int32) - each(np.cumsum(totals, dtype=np.int32) - totals)
        places = np.array(np.divmod(numbers, each(self.counts[1])), np.float32)
        steps = (2 * self.reach / self.counts).astype(np.float32)
        u, v = (places + 0.5) * each(steps) - each(self.reach)
        along, across = each(self.axes)
        peaks = self.areas * np.minimum(steps / (2 * np.pi) ** 0.5, 1).prod(axis=0)
        return each(self.centres) + u * along + v * across, each(peaks) * np.exp(-0.5 * (u * u + v * v))
