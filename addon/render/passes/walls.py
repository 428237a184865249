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
    constants={"to_stored": "VEC4", "to_depth": "VEC4", "to_ray": "VEC4", "ray_power": "FLOAT", "nothing": "FLOAT"},
    samplers={"scene_depth": "FLOAT_2D"},
)


class Walls(NamedTuple):
    depths: Texture
    rectangle: Rectangle  # empty where there are none

    @classmethod
    def of(
        cls,
        device: Device,
        occluders: Occluders | None,
        camera: Camera,
        size: tuple[int, int],
        as_view_depth: bool = False,
    ) -> "Walls":
        """For the camera's picture, drawn at this size. A panorama's face has distances, unless `as_view_depth`."""
        if occluders is None:
            return cls(Texture(device, (3, 3), "R32F", np.full(9, FAR, np.float32)), Rectangle(0, 0, 0, 0))
        (a, b), (c, d) = camera.projection[2:, 2:]
        to_depth = (2 * d, -d - b, 2 * c, -c - a) if occluders.from_depth_buffer else (1, 0, 0, 1)
        stored, scale = occluders.texture(device), np.divide(camera.size, size)
        low, high = np.reshape(occluders.rectangle, (2, 2)) / scale
        rectangle = Rectangle(*map(math.floor, low), *map(math.ceil, high))
        to_stored = *scale, *(scale * rectangle.grown(1).origin - occluders.origin)
        power = occluders.from_depth_buffer - as_view_depth if camera.is_face else 0
        factors, offsets = camera.slopes * [scale, (1, 1)] if power else np.zeros((2, 2))
        rays: dict = {"to_ray": (*factors, *(offsets + factors * rectangle.grown(1).origin)), "ray_power": float(power)}
        depths = Texture(device, rectangle.grown(1).size, "R32F", brief=True)
        with drawing_to(depths), raster_state():
            _UNPROJECT.draw(
                device, scene_depth=stored, to_stored=to_stored, to_depth=to_depth, nothing=occluders.nothing, **rays
            )
        return cls(depths, rectangle)

    @property
    def box(self) -> tuple[int, ...]:
        return *self.rectangle.origin, *self.rectangle.size

    def uniforms(self) -> dict[str, Any]:
        return {"walls": self.depths, "wall_box": self.box}
