"""Runs the passes of a frame, and skips those whose inputs have not changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.appearance import DISPLAYS
from .detail import FULL, Detail
from .device.sorting import Order, RadixSort, numpy_indices, numpy_sort
from .device.state import Device
from .device.textures import Texture
from .inputs import Camera, Group
from .passes import quads, tiles
from .passes.occluders import Occluders
from .passes.project import Records, project
from .routes import Part, Route, choose

_SPLATS, _RINGS = map(list(DISPLAYS).index, ("SPLATS", "RINGS"))


@dataclass(eq=False)
class Frame:
    """Everything that decides a picture."""

    groups: Sequence[Group]
    camera: Camera
    occluders: Occluders | None
    sort: str
    as_depth: bool = False  # draws each splat's view depth in place of its colour

    @cached_property
    def signature(self) -> tuple:
        """Of all but the occluders."""
        return self.camera.signature(), self.sort, self.as_depth, *(group.signature() for group in self.groups)

    @property
    def has_rings(self) -> bool:
        return any((group.copies["display"] == _RINGS).any() for group in self.groups)

    @property
    def count(self) -> int:
        return sum(group.total for group in self.groups)

    def without_rings(self) -> "Frame":
        groups = [replace(group, copies=group.copies.copy()) for group in self.groups]
        for group in groups:
            group.copies["display"][group.copies["display"] == _RINGS] = _SPLATS
        return replace(self, groups=groups)


class Picture:
    """Finished splats, premultiplied, in the colour space that they were trained in."""

    def __init__(self, device: Device, size: tuple[int, int], format: str) -> None:
        self.texture = Texture(device, size, format)
        self.signature: tuple | None = None
        self.occluders: Occluders | None = None
        self.detail = FULL

    def shows(self, frame: Frame) -> bool:
        if frame.signature != self.signature:
            return False
        if frame.occluders is None or self.occluders is None:
            return frame.occluders is self.occluders
        return self.occluders.stands_for(frame.occluders)

    def read(self) -> np.ndarray:
        """float32 (height, width, 4), top row first."""
        width, height = self.texture.size
        return self.texture.read().reshape(height, width, 4)[::-1].copy()


class Renderer:
    """Holds the working buffers, which all viewports share."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.broken: frozenset[Part] = frozenset()  # what failed the self-check
        self.release()

    def release(self) -> None:
        self._records: Records | None = None
        self._radix_sort: RadixSort | None = None
        self._sorted: tuple[tuple, Order | np.ndarray] | None = None

    def render(self, frame: Frame, detail: Detail = FULL, spare: Picture | None = None) -> Picture:
        """`spare` is drawn over, if it has the right size."""
        size = frame.camera.size
        drawn = frame.without_rings() if Part.RINGS in self.broken else frame
        route = choose(
            frame.sort, drawn.has_rings or frame.as_depth, frame.count, size[0] * size[1], detail, self.broken
        )
        picture = (
            spare
            if spare and spare.texture.size == size
            else Picture(self.device, size, "RGBA32F" if frame.as_depth else "RGBA16F")
        )
        picture.signature = None  # until it is whole
        self.draw(picture.texture, drawn, detail, route)
        picture.signature, picture.occluders, picture.detail = frame.signature, frame.occluders, detail
        return picture

    def draw(self, target: Texture, frame: Frame, detail: Detail, route: Route) -> int:
        """Returns how many splats reached the screen."""
        records = self._records_for(frame.count, route.tiles)
        if not self._sorted or self._sorted[0] != (frame.signature, detail, route):
            self._sorted = None
            with self.device.stage("project"):
                project(frame.groups, frame.camera, records, detail, route)
            with self.device.stage("sort"):
                self._sorted = (frame.signature, detail, route), self._sort(records, frame.count, route)
        with self.device.stage("draw"):
            order = self._sorted[1]
            if isinstance(order, Order):
                quads.draw(
                    target, records, order, frame.camera, frame.occluders, detail, frame.has_rings, frame.as_depth
                )
                return order.count
            tiles.draw(target, records, order, frame.camera, frame.occluders, detail)
            return len(order)

    def _records_for(self, count: int, for_tiles: bool) -> Records:
        records = self._records
        if records and count <= records.capacity <= 2 * count and records.for_tiles == for_tiles:
            return records
        del records
        self.release()
        self._records = Records(self.device, count, for_tiles)
        return self._records

    def _sort(self, records: Records, count: int, route: Route) -> Order | np.ndarray:
        if route.tiles:
            return numpy_indices(records.keys, count)
        if route.gpu_sort:
            self._radix_sort = self._radix_sort or RadixSort(self.device, records.capacity)
            self.device.counts["radix_sort"] += 1
            return self._radix_sort(records.keys, count)
        return numpy_sort(records.keys, count)
