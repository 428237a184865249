"""Runs the passes of a frame, and skips those whose inputs have not changed."""

from collections.abc import Sequence
from contextlib import suppress

import gpu
import numpy as np

from . import quads, stats
from .inputs import DISPLAYS, Camera, Group
from .occluders import Occluders
from .programs import CompileError
from .project import Records, project
from .sorting import Order, RadixSort, numpy_sort
from .textures import Texture

SORTS = ("AUTO", "GPU", "NUMPY")


def is_software_gpu() -> bool:
    return gpu.platform.device_type_get() == "SOFTWARE"


class Picture:
    """Finished splats, premultiplied, in the colour space that they were trained in."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.texture = Texture(size, "RGBA16F")
        self.signature: tuple | None = None
        self.occluders: Occluders | None = None

    def shows(self, signature: tuple, occluders: Occluders | None) -> bool:
        if signature != self.signature:
            return False
        if occluders is None or self.occluders is None:
            return occluders is self.occluders
        return self.occluders.stands_for(occluders)

    def read(self) -> np.ndarray:
        """float32 (height, width, 4), top row first."""
        width, height = self.texture.size
        return self.texture.read().reshape(height, width, 4)[::-1].copy()


class Renderer:
    """Holds the working buffers, which all viewports share."""

    def __init__(self) -> None:
        self.release()

    def release(self) -> None:
        self._records: Records | None = None
        self._radix_sort: RadixSort | None = None
        self._sorted: tuple[tuple, Order] | None = None

    def render(
        self,
        groups: Sequence[Group],
        camera: Camera,
        occluders: Occluders | None,
        sort: str,
        previous: Picture | None = None,
    ) -> Picture:
        """`previous` is this view's last picture, which is returned as it is or drawn over."""
        signature = camera.signature(), sort, *(group.signature() for group in groups)
        picture = previous if previous and previous.texture.size == camera.size else Picture(camera.size)
        if picture.shows(signature, occluders):
            return picture

        count = sum(group.total for group in groups)
        records = self._records_for(count)
        if not self._sorted or self._sorted[0] != signature:
            self._sorted = None
            project(groups, camera, records)
            self._sorted = signature, self._sort(records, count, sort)
        rings = any((group.copies["display"] == DISPLAYS.index("RINGS")).any() for group in groups)
        picture.signature = None  # until it is whole
        quads.draw(picture.texture, records, self._sorted[1], camera, occluders, rings)
        stats.counts["draw"] += 1
        picture.signature, picture.occluders = signature, occluders
        return picture

    def _records_for(self, count: int) -> Records:
        if not self._records or not count <= self._records.capacity <= 2 * count:
            self.release()
            self._records = Records(count)
        return self._records

    def _sort(self, records: Records, count: int, sort: str) -> Order:
        stats.counts["sort"] += 1
        if sort == "GPU" or (sort == "AUTO" and not is_software_gpu()):
            with suppress(CompileError):
                self._radix_sort = self._radix_sort or RadixSort(records.capacity)
                stats.counts["radix_sort"] += 1
                return self._radix_sort(records.keys, count)
        return numpy_sort(records.keys, count)
