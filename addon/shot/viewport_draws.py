"""Has Blender draw a viewport at the scene's resolution, as its own Viewport Render does. That runs no draw handler."""

from dataclasses import replace
from typing import NamedTuple

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ..render.device.textures import as_array
from ..render.inputs import Camera
from ..viewport.view_camera import camera_in_use, camera_of
from .framing import frame_size, projection_of


class Drawn(NamedTuple):
    """Top row first."""

    colours: np.ndarray  # premultiplied RGBA
    depth: np.ndarray  # as the depth buffer holds it


def camera_in(context: bpy.types.Context) -> Camera:
    """A camera's own frame, or else the view with its longer side fitted to the picture's."""
    size, depsgraph = frame_size(context.scene), context.evaluated_depsgraph_get()
    context.region_data.update()  # only a redraw would follow this frame's camera, or what the view is locked to
    camera = camera_of(context, size)
    if obj := camera_in_use(context):
        return replace(camera, projection=projection_of(obj.evaluated_get(depsgraph), depsgraph))
    projection = camera.projection
    projection[[0, 1], [0, 1]] = min(projection[0, 0], projection[1, 1]) * max(size) / np.array(size)
    return camera


def draw(context: bpy.types.Context, camera: Camera, *, as_shown: bool, with_background: bool) -> Drawn:
    """`as_shown` gives display values, through the view transform that this shading has in the viewport."""
    target = gpu.types.GPUOffScreen(*camera.size, format="RGBA16F")
    try:
        context.view_layer.update()
        target.draw_view3d(
            *(context.scene, context.view_layer, context.space_data, context.region),
            *(Matrix(camera.view), Matrix(camera.projection)),
            do_color_management=as_shown,
            draw_background=with_background,
        )
        with target.bind():
            framebuffer, shape = gpu.state.active_framebuffer_get(), camera.size[::-1]
            colours = as_array(framebuffer.read_color(0, 0, *camera.size, 4, 0, "FLOAT"))
            depth = as_array(framebuffer.read_depth(0, 0, *camera.size))
    finally:
        target.free()
    return Drawn(colours.reshape(*shape, 4)[::-1], depth.reshape(shape)[::-1])
