"""A mesh as the GPU draws it."""

from functools import cached_property

import gpu
import numpy as np

from ..core.transforms import bounding_box
from .device.programs import triangle_batch


class Triangles:
    """It touches the GPU only when asked for its batch: a render gathers on a thread with none."""

    def __init__(self, positions: np.ndarray, corners: np.ndarray) -> None:
        self._positions, self._corners = positions, corners
        self.box = bounding_box(positions) if len(positions) else np.zeros((2, 3))

    @property
    def has_faces(self) -> bool:
        return len(self._corners) > 0

    @cached_property
    def batch(self) -> gpu.types.GPUBatch:
        return triangle_batch(self._positions, self._corners)

    @cached_property
    def fill(self) -> float:
        """How much of its box its faces could cover: 1 for a plane, and little for scattered parts."""
        first, second, third = (self._positions[each] for each in self._corners.T)
        areas, sides = np.abs(np.cross(second - first, third - first)).sum(axis=0) / 2, np.ptp(self.box, axis=0)
        return float(areas.max() / max((np.roll(sides, 1) * np.roll(sides, 2)).max(), 1e-30))
