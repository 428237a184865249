"""Waits for the GPU, and brings what a compute pass wrote to the CPU."""

import numpy as np

from .programs import Program, drawing_to, is_opengl, raster_state
from .state import Device
from .textures import Texture

COPY = Program("device/copy", samplers={"original": "FLOAT_2D"})


def readable(texture: Texture) -> Texture:
    """On OpenGL, Blender makes a dispatch's writes visible to later shaders only, so one copies them first."""
    if not is_opengl():
        return texture
    copy = Texture(texture.device, texture.size, texture.format, brief=True)
    with drawing_to(copy), raster_state():
        COPY.draw(texture.device, original=texture)
    return copy


def read_back(texture: Texture) -> np.ndarray:
    return readable(texture).read()


def wait_for_gpu(device: Device) -> None:
    device.counts["wait"] += 1
    with drawing_to(Texture(device, (1, 1), "R32F")) as framebuffer:
        framebuffer.clear(color=(0, 0, 0, 0))
        framebuffer.read_color(0, 0, 1, 1, 1, 0, "FLOAT")
