"""The depth of opaque geometry at each pixel."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..device.programs import FAR
from ..device.state import Device
from ..device.textures import Texture
from ..inputs import Camera

# What a pass must declare to call `wall_depth` in shaders/draw/walls.glsl.
WALL_CONSTANTS = {"unproject": "VEC4", "nothing": "FLOAT"}
WALL_SAMPLERS = {"scene_depth": "FLOAT_2D"}

_JITTER = 2  # pixels; EEVEE's film filter takes depth from up to 1.5 away


def _nearby(extreme: np.ufunc, values: np.ndarray) -> np.ndarray:
    values = np.pad(values, _JITTER, mode="edge")
    for _ in range(2 * _JITTER):
        values = extreme(values[:-1], values[1:])
        values = extreme(values[:, :-1], values[:, 1:])
    return values


@dataclass(eq=False)
class Occluders:
    values: np.ndarray  # float32 (height, width), bottom row first
    from_depth_buffer: bool  # 0..1 as a depth buffer holds it, or else distance along the view axis
    jitters: bool = False  # EEVEE's depth differs from one antialiasing sample to the next
    origin: tuple[int, int] = (0, 0)  # the picture's pixel at values[0, 0]; there is no geometry beyond the values

    @property
    def nothing(self) -> float:
        """Values from here up mean that there is no geometry."""
        return 1.0 if self.from_depth_buffer else FAR

    def texture(self, device: Device) -> Texture:
        finite = self.values if self.from_depth_buffer else np.fmax(np.fmin(self.values, FAR), -FAR)
        return Texture(device, self.values.shape[::-1], "R32F", finite)

    def padded(self, size: tuple[int, int]) -> np.ndarray:
        (x, y), (height, width) = self.origin, self.values.shape
        whole = np.full(size[::-1], self.nothing, np.float32)
        whole[y : y + height, x : x + width] = np.fmax(np.fmin(self.values, FAR), -FAR)
        return whole

    def uniforms(self, device: Device, camera: Camera) -> dict[str, Any]:
        """The values for WALL_CONSTANTS and WALL_SAMPLERS."""
        (a, b), (c, d) = camera.projection[2:, 2:]
        return {
            "scene_depth": Texture(device, camera.size, "R32F", self.padded(camera.size)),
            "unproject": (2 * d, -d - b, 2 * c, -c - a) if self.from_depth_buffer else (1, 0, 0, 1),
            "nothing": self.nothing,
        }

    @cached_property
    def _range(self) -> tuple[np.ndarray, np.ndarray]:
        low, high = _nearby(np.minimum, self.values), _nearby(np.maximum, self.values)
        slack = 0.01 * (1 - low)  # at a silhouette, the pixels farther in do not bound the depth
        return low - slack, high + slack

    def _covers(self, other: "Occluders") -> bool:
        low, high = self._range
        return bool(np.all(low <= other.values) and np.all(other.values <= high))

    def stands_for(self, newer: "Occluders") -> bool:
        if np.array_equal(self.values, newer.values):
            return True
        return self.jitters and newer.jitters and self._covers(newer) and newer._covers(self)
