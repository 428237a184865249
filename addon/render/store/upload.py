"""One data block's splats, on the GPU while there is room for them."""

import numpy as np

from ...core.spatial import morton_order
from ...core.splats import Splats
from ...core.transforms import bounding_box, bulk_box
from ..device import words
from ..device.state import Device
from ..device.textures import Texture, padded_length, table_of
from . import packing


class Upload:
    def __init__(self, device: Device, splats: Splats) -> None:
        """It touches no texture: a render gathers on a thread with no GPU."""
        self._device, self.count = device, len(splats)
        self.identity = object()  # a picture's signature holds this, and so does not keep the splats alive
        self.bounds, self.bulk = bounding_box(splats.position), bulk_box(splats.position)
        with device.stage("upload"):
            # The tables leave main memory only while the GPU holds all of them.
            self._packed = list(packing.pack(splats, padded_length(len(splats))))
        self.degree = len(self._packed) - 2
        self._tables: list[Texture] = []
        self._neighbours: Texture | None = None
        self.stride = 0  # the GPU holds every so-manyth splat, or none

    def count_at(self, stride: int) -> int:
        return -(-self.count // stride)

    def bytes_at(self, stride: int) -> int:
        return packing.packed_bytes(self.count_at(stride), self.degree)

    def tables(self, stride: int) -> list[Texture]:
        if stride != self.stride:
            self.evict()
            self._tables = [
                table_of(self._device, rows[: self.count : stride] if stride > 1 else rows) for rows in self._packed
            ]
            self.stride = stride
            if stride == 1:
                self._packed = []
        return self._tables

    def neighbours(self, stride: int) -> Texture:
        """The rows in spatial order. The tables keep the file's, which decides between equal depths."""
        places = self.tables(stride)[0]
        if self._neighbours is None:
            positions = places.read().reshape(-1, 4)[: self.count_at(stride), :3]
            self._neighbours = table_of(self._device, words.from_indices(morton_order(positions, fine=True)))
        return self._neighbours

    def evict(self) -> None:
        """Frees the GPU's memory."""
        self._packed = self._packed or [table.read().reshape(-1, 4).view(np.int32) for table in self._tables]
        self._tables, self._neighbours, self.stride = [], None, 0
