"""The one in-memory model of a set of Gaussian splats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isqrt

import numpy as np

MAX_DEGREE = 4


def blocks(count: int, size: int = 16384) -> Iterator[slice]:
    """Row ranges small enough that numpy's temporaries stay in the processor's cache."""
    for start in range(0, count, size):
        yield slice(start, min(start + size, count))


@dataclass(eq=False)
class Splats:
    """float32 arrays of activated values, one row per splat."""

    position: np.ndarray  # (n, 3)
    scale: np.ndarray  # (n, 3) standard deviations
    rotation: np.ndarray  # (n, 4) unit wxyz
    opacity: np.ndarray  # (n,)
    sh: np.ndarray  # (n, coefficients, 3), DC term first

    @classmethod
    def empty(cls, count: int, degree: int) -> "Splats":
        """Each SH coefficient is contiguous, as Blender stores it, so neither direction needs a copy."""
        return cls(
            np.empty((count, 3), np.float32),
            np.empty((count, 3), np.float32),
            np.empty((count, 4), np.float32),
            np.empty(count, np.float32),
            np.empty(((degree + 1) ** 2, count, 3), np.float32).transpose(1, 0, 2),
        )

    @classmethod
    def zeros(cls, count: int, degree: int) -> "Splats":
        splats = cls.empty(count, degree)
        for array in vars(splats).values():
            array.fill(0)
        return splats

    @classmethod
    def joined(cls, parts: Sequence["Splats"]) -> "Splats":
        """All the parts' rows, at the highest SH degree among them."""
        whole = cls.empty(sum(map(len, parts)), max((part.degree for part in parts), default=0))
        start = 0
        for part in parts:
            whole[start : start + len(part)] = part
            start += len(part)
        return whole

    @property
    def degree(self) -> int:
        return isqrt(self.sh.shape[1]) - 1

    def finite_rows(self) -> np.ndarray:
        finite = np.ones(len(self), bool)
        for array in vars(self).values():
            good = np.isfinite(array)
            if not good.all():  # far faster than reducing row by row, and nearly always enough
                finite &= good.reshape(len(self), -1).all(axis=1)
        return finite

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, rows: slice | np.ndarray) -> "Splats":
        return Splats(self.position[rows], self.scale[rows], self.rotation[rows], self.opacity[rows], self.sh[rows])

    def __setitem__(self, rows: slice, other: "Splats") -> None:
        self.position[rows] = other.position
        self.scale[rows] = other.scale
        self.rotation[rows] = other.rotation
        self.opacity[rows] = other.opacity
        self.sh[rows, : other.sh.shape[1]] = other.sh
        self.sh[rows, other.sh.shape[1] :] = 0
