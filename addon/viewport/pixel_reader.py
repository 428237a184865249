"""Reads rectangles of the bound framebuffer."""

import gpu
import numpy as np

from ..render.device.state import Device
from ..render.device.textures import as_array
from ..render.passes.occluders import Rectangle


class _Scratch:
    """A buffer that only grows, since the first write to fresh memory costs more than the read itself."""

    def __init__(self, format: str) -> None:
        self._format, self._length = format, 0

    def at_least(self, length: int) -> gpu.types.Buffer:
        if length > self._length:
            self._length = length + length // 4
            self._buffer = gpu.types.Buffer(self._format, self._length)
        return self._buffer


class PixelReader:
    def __init__(self) -> None:
        self._depths = [_Scratch("FLOAT"), _Scratch("FLOAT")]
        self._colours = _Scratch("UBYTE")

    def depth(self, device: Device, rectangle: Rectangle, is_kept: bool) -> np.ndarray:
        """(height, width). Unless it `is_kept`, it is overwritten by the next read but one."""
        device.counts["depth pixels"] += rectangle.area
        if is_kept:
            buffer = gpu.types.Buffer("FLOAT", rectangle.area)
        else:
            self._depths.reverse()
            buffer = self._depths[0].at_least(rectangle.area)
        gpu.state.active_framebuffer_get().read_depth(*rectangle.origin, *rectangle.size, data=buffer)
        return as_array(buffer)[: rectangle.area].reshape(rectangle.size[::-1])

    def colours(self, device: Device, rectangle: Rectangle) -> np.ndarray:
        """RGBA bytes, which the next read overwrites."""
        device.counts["overlay pixels"] += rectangle.area
        buffer = self._colours.at_least(4 * rectangle.area)
        gpu.state.active_framebuffer_get().read_color(*rectangle.origin, *rectangle.size, 4, 0, "UBYTE", data=buffer)
        return as_array(buffer)[: 4 * rectangle.area]
