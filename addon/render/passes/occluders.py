"""The depth of opaque geometry at each pixel."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..device.programs import FAR
from ..device.state import Device
from ..device.textures import Texture

_JITTER = 2  # pixels; EEVEE's film filter takes depth from up to 1.5 away
_SAMPLED_ROWS = 32  # one row in so many is compared first, which settles it for anything that moves


class Rectangle(NamedTuple):
    """Pixels of a picture, counted from its bottom left. `right` and `top` lie just outside."""

    left: int
    bottom: int
    right: int
    top: int

    @classmethod
    def around(cls, rectangles: Iterable["Rectangle"]) -> "Rectangle":
        left, bottom, right, top = zip(*rectangles, strict=True)
        return cls(min(left), min(bottom), max(right), max(top))

    @property
    def origin(self) -> tuple[int, int]:
        return self.left, self.bottom

    @property
    def size(self) -> tuple[int, int]:
        return self.right - self.left, self.top - self.bottom

    @property
    def area(self) -> int:
        return self.size[0] * self.size[1]

    def grown(self, pixels: int) -> "Rectangle":
        return Rectangle(self.left - pixels, self.bottom - pixels, self.right + pixels, self.top + pixels)

    def overlap(self, other: "Rectangle | None") -> "Rectangle | None":
        if other is None:
            return None
        shared = Rectangle(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))
        return shared if min(shared.size) > 0 else None

    def joined(self, other: "Rectangle | None") -> "Rectangle":
        return Rectangle(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:])) if other else self

    def slices_in(self, outer: "Rectangle") -> tuple[slice, slice]:
        rows = slice(self.bottom - outer.bottom, self.top - outer.bottom)
        return rows, slice(self.left - outer.left, self.right - outer.left)


def _nearby(extreme: np.ufunc, values: np.ndarray) -> np.ndarray:
    """The result is _JITTER pixels smaller on each side."""
    for _ in range(2 * _JITTER):
        values = extreme(values[:-1], values[1:])
        values = extreme(values[:, :-1], values[:, 1:])
    return values


class Occluders:
    def __init__(
        self, values: np.ndarray, from_depth_buffer: bool, jitters: bool = False, origin: tuple[int, int] = (0, 0)
    ) -> None:
        self._values = values
        self.from_depth_buffer = from_depth_buffer  # 0..1 as a depth buffer holds it, or else distance along the view
        self.jitters = jitters  # EEVEE's depth differs from one antialiasing sample to the next
        self.origin = origin  # the picture's pixel at values[0, 0]; there is no geometry beyond the values
        self._texture: Texture | None = None

    @property
    def values(self) -> np.ndarray:
        """float32 (height, width), bottom row first."""
        return self._values

    @property
    def size(self) -> tuple[int, int]:
        return self.values.shape[::-1]

    @property
    def rectangle(self) -> Rectangle:
        (x, y), (width, height) = self.origin, self.size
        return Rectangle(x, y, x + width, y + height)

    @property
    def nothing(self) -> float:
        """Values from here up mean that there is no geometry."""
        return 1.0 if self.from_depth_buffer else FAR

    def texture(self, device: Device) -> Texture:
        if self._texture is None:
            finite = self.values if self.from_depth_buffer else np.fmax(np.fmin(self.values, FAR), -FAR)
            self._texture = Texture(device, self.size, "R32F", finite, brief=True)
        return self._texture

    def within(self, rectangle: Rectangle) -> np.ndarray:
        """The values of any rectangle of the picture."""
        values = np.full(rectangle.size[::-1], self.nothing, np.float32)
        if shared := rectangle.overlap(self.rectangle):
            values[shared.slices_in(rectangle)] = self.values[shared.slices_in(self.rectangle)]
        return values

    def trimmed(self) -> "Occluders | None":
        """The smallest rectangle that holds all the geometry, if there is any."""
        is_geometry = self.values < self.nothing
        rows = np.flatnonzero(is_geometry.any(axis=1))
        if not len(rows):
            return None
        bottom, top = int(rows[0]), int(rows[-1]) + 1
        columns = np.flatnonzero(is_geometry[bottom:top].any(axis=0))
        left, right = int(columns[0]), int(columns[-1]) + 1
        values = np.ascontiguousarray(self.values[bottom:top, left:right])
        return Occluders(values, self.from_depth_buffer, self.jitters, (self.origin[0] + left, self.origin[1] + bottom))

    @cached_property
    def _range(self) -> tuple[np.ndarray, np.ndarray]:
        values = self.within(self.rectangle.grown(2 * _JITTER))
        low, high = _nearby(np.minimum, values), _nearby(np.maximum, values)
        slack = 0.01 * (1 - low)  # at a silhouette, the pixels farther in do not bound the depth
        return low - slack, high + slack

    def _covers(self, other: "Occluders") -> bool:
        reach = self.rectangle.grown(_JITTER)
        if reach.overlap(other.rectangle) != other.rectangle:
            return False
        (low, high), values = self._range, other.within(reach)
        return bool(np.all(low <= values) and np.all(values <= high))

    def _equals(self, older: "Occluders") -> bool:
        return self.rectangle == older.rectangle and all(
            np.array_equal(self.values[::step], older.values[::step]) for step in (_SAMPLED_ROWS, 1)
        )

    def stands_for(self, newer: "Occluders") -> bool:
        return self is newer or newer._equals(self) or (newer.jitters and self._covers(newer) and newer._covers(self))


class DrawnOccluders(Occluders):
    """A depth that is on the GPU already, and stays there until something asks for its values."""

    def __init__(self, texture: Texture, origin: tuple[int, int], from_depth_buffer: bool = True) -> None:
        super().__init__(np.empty((0, 0), np.float32), from_depth_buffer, origin=origin)
        self._drawn = self._texture = texture

    @property
    def values(self) -> np.ndarray:
        if not self._values.size:
            self._values = self._drawn.read().reshape(self.size[::-1])
        return self._values

    @property
    def size(self) -> tuple[int, int]:
        return self._drawn.size

    def _equals(self, older: Occluders) -> bool:
        return False  # finding out would take a read-back
