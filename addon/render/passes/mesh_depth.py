"""Draws the depth of triangle meshes."""

from collections.abc import Iterable

import gpu
import numpy as np

from ..device.programs import Program, drawing_to, raster_state
from ..device.state import Device
from ..device.textures import Texture
from ..inputs import Camera
from .occluders import Occluders

_PROGRAM = Program("mesh_depth/mesh_depth", constants={"to_clip": "MAT4"}, smooth={"depth_and_w": "VEC2"})


def draw_depth(device: Device, meshes: Iterable[tuple[gpu.types.GPUBatch, np.ndarray]], camera: Camera) -> Occluders:
    """Of batches from `programs.triangle_batch`, each with its world matrix."""
    target, depth = Texture(device, camera.size, "R32F"), Texture(device, camera.size, "DEPTH_COMPONENT32F")
    with drawing_to(target, depth=depth) as framebuffer, raster_state(depth_test="LESS", write_depth=True):
        framebuffer.clear(color=(1, 1, 1, 1), depth=1)
        for batch, matrix in meshes:
            _PROGRAM.draw_batch(device, batch, to_clip=camera.projection @ camera.view @ matrix)
    return Occluders(target.read().reshape(camera.size[::-1]), from_depth_buffer=True)
