"""What each splat carries through every edit and modifier, so that its shape can follow its point."""

from typing import NamedTuple

import numpy as np

from .. import parallel
from ..baking import reshape_windows
from ..splats import Splats, blocks
from . import parts
from .parts import Parts
from .windows import Ranges

_STILL = 2e-5  # a map this close to the identity is the rounding of a fit
_FACTORS = np.cumprod(np.full(4, 0x9E3779B97F4A7C15, np.uint64))


def _hashed(rows: np.ndarray) -> np.ndarray:
    total = sum(
        column * factor for column, factor in zip(rows.view(np.uint32).T.astype(np.uint64), _FACTORS, strict=False)
    )
    return total >> np.uint64(48)


def checks_of(splats: Splats) -> np.ndarray:
    """For each splat, a hash of its rotation and one of its scale, as the halves of an int32."""
    halves = np.empty((len(splats), 2), np.uint16)

    def fill(rows: slice) -> None:
        halves[rows, 0], halves[rows, 1] = _hashed(splats.rotation[rows]), _hashed(splats.scale[rows])

    parallel.each(fill, list(blocks(len(splats))))
    return halves.view(np.int32).ravel()


def is_at(rest: np.ndarray, positions: np.ndarray) -> bool:
    """By their bits, so that NaN equals itself."""
    return all(np.array_equal(rest[rows].view("u4"), positions[rows].view("u4")) for rows in blocks(len(rest)))


class Rest(NamedTuple):
    position: np.ndarray  # at which the splat's shape was right
    number: np.ndarray  # its row then, from 1. Geometry that never was a splat has 0
    check: np.ndarray  # of its shape then

    @classmethod
    def of(cls, splats: Splats) -> "Rest":
        return cls(splats.position, np.arange(1, len(splats) + 1, dtype=np.int32), checks_of(splats))

    def kept_shapes(self, splats: Splats) -> tuple[np.ndarray, np.ndarray]:
        """Which splats still have their rotation, and which their scale."""
        is_same = (checks_of(splats).view(np.uint16) == self.check.view(np.uint16)).reshape(-1, 2).T
        turn, size = (each & (np.count_nonzero(each) > len(each) / 16384) for each in is_same)  # so few agree by chance
        return turn, size

    def rows_in(self, source: "Rest") -> np.ndarray:
        """For each splat, the row of `source` that it came from, or -1."""
        places = np.zeros(source.number.max(initial=0) + 1, np.intp)
        places[source.number.clip(0)] = np.arange(len(source.number))
        rows = places.take(self.number, mode="clip")
        is_same = source.position.take(rows, axis=0).view("u4") == self.position.view("u4")
        return np.where(is_same[:, 0] & is_same[:, 1] & is_same[:, 2] & (source.check[rows] == self.check), rows, -1)

    def parts_of(self, positions: np.ndarray) -> list[Parts]:
        with np.errstate(all="ignore"):
            is_known = (self.number > 0) & np.isfinite((self.position + positions) @ np.ones(3, np.float32))
            if is_known.all():
                return list(parts.find(self.position, positions, self.number))
            rows = np.flatnonzero(is_known)
            found = parts.find(self.position[rows], positions[rows], self.number[rows]) if len(rows) else []
            return [Parts(ranges._replace(rows=rows[ranges.rows]), maps) for ranges, maps in found]


def whole_map(found: list[Parts], count: int) -> np.ndarray | None:
    """The 4x4 map of all the points, if they are one part."""
    is_whole = len(found) == 1 and found[0].ranges.lengths.tolist() == [count]
    return np.vstack([found[0].maps[0], [0, 0, 0, 1]]) if is_whole else None


def _among(ranges: Ranges, wanted: np.ndarray) -> Ranges:
    is_wanted = wanted[ranges.rows]
    before = np.append(0, np.cumsum(is_wanted))
    return Ranges(
        ranges.rows[is_wanted], before[ranges.starts], before[ranges.starts + ranges.lengths] - before[ranges.starts]
    )


def _reshape(splats: Splats, ranges: Ranges, linear: np.ndarray, stretch: np.ndarray) -> None:
    is_due = np.isfinite(linear).all(axis=(1, 2)) & (np.abs(linear - np.eye(3)).max(axis=(1, 2)) > _STILL)
    pieces, owners = ranges.only(is_due).pieces()
    if len(owners):
        reshape_windows(splats, pieces.windows().rows, linear[is_due], owners, stretch)


def follow(splats: Splats, rest: Rest, stretch: np.ndarray, found: list[Parts] | None = None) -> None:
    """In place. A splat that something else has turned is left alone, and one that it has sized is only turned."""
    has_turn, has_size = rest.kept_shapes(splats)
    if not has_turn.any():
        return
    is_kept, is_sized = has_turn & has_size, has_turn & ~has_size
    keeps_all, has_sized = is_kept.all(), is_sized.any()
    for ranges, maps in found or rest.parts_of(splats.position):
        linear = maps[..., :3]
        _reshape(splats, ranges if keeps_all else _among(ranges, is_kept), linear, stretch)
        if has_sized:
            left, _, right = np.linalg.svd(np.nan_to_num(linear))
            _reshape(splats, _among(ranges, is_sized), left @ right, stretch)
