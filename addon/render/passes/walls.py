"""Hands the depth of opaque geometry to shaders/lib/walls.glsl."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..device.programs import FAR, Program, drawing_to, raster_state
from ..device.state import Device
from ..device.textures import Texture
from ..inputs import Camera
from .occluders import Occluders, Rectangle

CONSTANTS = {"wall_box": "VEC4"}
SAMPLERS = {"walls": "FLOAT_2D"}

_UNPROJECT = Program(
    "canvas/unproject",
    constants={"to_stored": "VEC4", "to_depth": "VEC4", "nothing": "FLOAT"},
    samplers={"scene_depth": "FLOAT_2D"},
)


class Walls(NamedTuple):
    depths: Texture
    rectangle: Rectangle  # empty where there are none

    @classmethod
    def of(cls, device: Device, occluders: Occluders | None, camera: Camera, size: tuple[int, int]) -> "Walls":
        """For the camera's picture, drawn at this size."""
        if occluders is None:
            return cls(Texture(device, (3, 3), "R32F", np.full(9, FAR, np.float32)), Rectangle(0, 0, 0, 0))
        (a, b), (c, d) = camera.projection[2:, 2:]
        to_depth = (2 * d, -d - b, 2 * c, -c - a) if occluders.from_depth_buffer else (1, 0, 0, 1)
        stored, scale = occluders.texture(device), np.divide(camera.size, size)
        low, high = np.reshape(occluders.rectangle, (2, 2)) / scale
        rectangle = Rectangle(*map(math.floor, low), *map(math.ceil, high))
        to_stored = *scale, *(scale * rectangle.grown(1).origin - occluders.origin)
        depths = Texture(device, rectangle.grown(1).size, "R32F", brief=True)
        with drawing_to(depths), raster_state():
            _UNPROJECT.draw(
                device, scene_depth=stored, to_stored=to_stored, to_depth=to_depth, nothing=occluders.nothing
            )
        return cls(depths, rectangle)

    @property
    def box(self) -> tuple[int, ...]:
        return *self.rectangle.origin, *self.rectangle.size

    def uniforms(self) -> dict[str, Any]:
        return {"walls": self.depths, "wall_box": self.box}
