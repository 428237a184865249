"""The one in-memory model of a set of Gaussian splats."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import isqrt

import numpy as np
from numpy.typing import DTypeLike

MAX_DEGREE = 4
NORMAL = ("nx", "ny", "nz")  # extra columns that turn with the shapes. No other is known to be a direction
ANTIALIASED = "antialiased"  # an extra column, where only some splats were trained with antialiasing


def blocks(count: int, size: int = 16384) -> Iterator[slice]:
    """Row ranges small enough that numpy's temporaries stay in the processor's cache."""
    for start in range(0, count, size):
        yield slice(start, min(start + size, count))


@dataclass(eq=False)
class Splats:
    """float32 arrays of activated values, one row per splat, and any extra columns that travel with the rows."""

    position: np.ndarray  # (n, 3)
    scale: np.ndarray  # (n, 3) standard deviations
    rotation: np.ndarray  # (n, 4) unit wxyz
    opacity: np.ndarray  # (n,)
    sh: np.ndarray  # (n, coefficients, 3), DC term first
    extras: dict[str, np.ndarray] = field(default_factory=dict)  # by name: (n,) or (n, k), of any dtype

    @classmethod
    def empty(cls, count: int, degree: int, extras: Mapping[str, DTypeLike] | None = None) -> "Splats":
        """`extras` gives the type of one row of each extra column, such as `"i4"` or `("f4", (3,))`."""
        return cls(
            np.empty((count, 3), np.float32),
            np.empty((count, 3), np.float32),
            np.empty((count, 4), np.float32),
            np.empty(count, np.float32),
            # Each SH coefficient is contiguous, as Blender stores it, so neither direction needs a copy.
            np.empty(((degree + 1) ** 2, count, 3), np.float32).transpose(1, 0, 2),
            {name: np.zeros(count, row_type) for name, row_type in (extras or {}).items()},
        )

    @classmethod
    def zeros(cls, count: int, degree: int, extras: Mapping[str, DTypeLike] | None = None) -> "Splats":
        splats = cls.empty(count, degree, extras)
        for array in splats.arrays.values():
            array.fill(0)
        return splats

    @classmethod
    def joined(cls, parts: Sequence["Splats"]) -> "Splats":
        """All the parts' rows, at the highest SH degree among them, and with every extra column that any has."""
        whole = cls.empty(sum(map(len, parts)), max((part.degree for part in parts), default=0), _row_types(parts))
        start = 0
        for part in parts:
            whole[start : start + len(part)] = part
            start += len(part)
        return whole

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """The five that every splat has, by name."""
        return {name: getattr(self, name) for name in ("position", "scale", "rotation", "opacity", "sh")}

    @property
    def degree(self) -> int:
        return isqrt(self.sh.shape[1]) - 1

    def finite_rows(self) -> np.ndarray:
        finite = np.ones(len(self), bool)
        for array in self.arrays.values():
            good = np.isfinite(array)
            if not good.all():  # far faster than reducing row by row, and nearly always enough
                finite &= good.reshape(len(self), -1).all(axis=1)
        return finite

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, rows: slice | np.ndarray) -> "Splats":
        extras = {name: column[rows] for name, column in self.extras.items()}
        return Splats(
            self.position[rows], self.scale[rows], self.rotation[rows], self.opacity[rows], self.sh[rows], extras
        )

    def __setitem__(self, rows: slice | np.ndarray, other: "Splats") -> None:
        """What `other` lacks becomes zero. An extra column that is new or too narrow here is made anew to hold it."""
        extras = {}
        for name, row_type in _row_types([self, other]).items():
            column = self.extras[name] if name in self.extras else np.zeros(len(self), row_type)
            extras[name] = column.astype(row_type.base, copy=False)
            extras[name][rows] = other.extras.get(name, np.zeros((), row_type.base))
        self.extras = extras
        self.position[rows] = other.position
        self.scale[rows] = other.scale
        self.rotation[rows] = other.rotation
        self.opacity[rows] = other.opacity
        self.sh[rows, : other.sh.shape[1]] = other.sh
        self.sh[rows, other.sh.shape[1] :] = 0


def _row_types(parts: Sequence[Splats]) -> dict[str, np.dtype]:
    """For each extra column, the type of a row that holds the values of every part."""
    types: dict[str, np.dtype] = {}
    for part in parts:
        for name, column in part.extras.items():
            shape = column.shape[1:]
            known = types.get(name, np.dtype((column.dtype, shape)))
            if known.shape != shape:
                raise ValueError(f"the extra column {name!r} has rows of shape {known.shape} and of shape {shape}")
            is_same = known.base == column.dtype  # promoting would change a foreign byte order
            types[name] = known if is_same else np.dtype((np.promote_types(known.base, column.dtype), shape))
    return types
