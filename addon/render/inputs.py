"""What a frame is drawn from."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.spatial import morton_order
from ..core.splats import Splats
from ..core.transforms import bounding_box, bulk_box
from . import packing, stats
from .textures import INDEX_TAG, Texture, padded_length, table_of

DISPLAYS = ("SPLATS", "POINTS", "RINGS")

# One placed copy of a data block.
COPY = np.dtype(
    [
        ("matrix", "f8", (4, 4)),
        ("stretch", "f4", (3, 3)),  # applied to the direction of sight, in object space
        ("antialiased", "f4"),
        ("display", "f4"),  # an index into DISPLAYS
        ("size", "f4"),
        ("opacity", "f4"),
        ("bands", "f4"),
        ("gains", "f4", 3),  # see core/colour.py
        ("saturation", "f4"),
        ("first_crop", "i4"),
        ("crop_count", "i4"),
    ]
)

_serials = itertools.count()


class Upload:
    """One data block's splats on the GPU."""

    def __init__(self, splats: Splats, stride: int = 1) -> None:
        """Takes every `stride`th splat."""
        self.serial, self.stride = next(_serials), stride
        self.bounds, self.bulk = bounding_box(splats.position), bulk_box(splats.position)
        splats = splats[::stride]
        self.count = len(splats)
        with stats.stage("upload"):
            self._packed = packing.pack(splats, padded_length(len(splats)))
        self.degree = len(self._packed) - 2

    @cached_property
    def tables(self) -> list[Texture]:
        """Made on first use: a render gathers on a thread with no GPU."""
        tables = [table_of(rows) for rows in self._packed]
        del self._packed
        return tables

    @cached_property
    def neighbours(self) -> Texture:
        """The rows in spatial order. The tables keep the file's, which decides between equal depths."""
        positions = self.tables[0].read().reshape(-1, 4)[: self.count, :3]
        return table_of(morton_order(positions, fine=True).astype(np.uint32) | np.uint32(INDEX_TAG))


@dataclass(eq=False)
class Group:
    """Every copy of one data block."""

    upload: Upload
    copies: np.ndarray  # of COPY
    crops: np.ndarray  # of CROP; each copy names its range
    stride: int = 1  # draws every so-manyth splat of the upload

    @property
    def count(self) -> int:
        return -(-self.upload.count // self.stride)

    @property
    def total(self) -> int:
        return self.count * len(self.copies)

    @property
    def thinning(self) -> int:
        return self.upload.stride * self.stride

    def signature(self) -> tuple:
        return self.upload.serial, self.copies.tobytes(), self.crops.tobytes(), self.stride


@dataclass(eq=False)
class Camera:
    view: np.ndarray
    projection: np.ndarray
    size: tuple[int, int]

    def signature(self) -> tuple:
        return self.view.tobytes(), self.projection.tobytes(), self.size
