"""Waits for the GPU, and brings what a compute pass wrote to the CPU."""

import numpy as np

from .programs import Program, drawing_to, is_opengl, raster_state
from .textures import Texture

_COPY = Program("device/copy", samplers={"original": "FLOAT_2D"})


def read_back(texture: Texture) -> np.ndarray:
    """On OpenGL, Blender makes a dispatch's writes visible to later shaders only, so one copies them first."""
    if not is_opengl():
        return texture.read()
    copy = Texture(texture.size, texture.format)
    with drawing_to(copy), raster_state():
        _COPY.draw(original=texture)
    return copy.read()


def wait_for_gpu() -> None:
    with drawing_to(Texture((1, 1), "R32F")) as framebuffer:
        framebuffer.clear(color=(0, 0, 0, 0))
        framebuffer.read_color(0, 0, 1, 1, 1, 0, "FLOAT")
