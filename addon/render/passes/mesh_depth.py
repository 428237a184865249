"""Draws the depth of triangle meshes."""

from collections.abc import Iterable

import gpu
import numpy as np

from ..device.programs import Program, drawing_to, raster_state
from ..device.state import Device
from ..device.textures import Texture
from ..inputs import Camera
from .occluders import DrawnOccluders, Occluders, Rectangle

_PROGRAM = Program("mesh_depth/mesh_depth", constants={"to_clip": "MAT4"}, smooth={"depth_and_w": "VEC2"})


def draw_depth(
    device: Device,
    meshes: Iterable[tuple[gpu.types.GPUBatch, np.ndarray]],
    camera: Camera,
    rectangle: Rectangle | None = None,
) -> Occluders:
    """Of batches from `programs.triangle_batch`, each with its world matrix."""
    rectangle = rectangle or Rectangle(0, 0, *camera.size)
    to_clip = camera.zoomed_to(rectangle).projection @ camera.view
    target, depth = Texture(device, rectangle.size, "R32F"), Texture(device, rectangle.size, "DEPTH_COMPONENT32F")
    with drawing_to(target, depth=depth) as framebuffer, raster_state(depth_test="LESS", write_depth=True):
        framebuffer.clear(color=(1, 1, 1, 1), depth=1)
        for batch, matrix in meshes:
            _PROGRAM.draw_batch(device, batch, to_clip=to_clip @ matrix)
    return DrawnOccluders(target, rectangle.origin)
