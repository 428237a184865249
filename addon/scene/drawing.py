"""Draws a view layer's splats: the one path behind both the viewport and `api.render`."""

import bpy
import gpu

from ..render.inputs import Camera, Group, Upload
from ..render.occluders import Occluders
from ..render.packing import MAX_DRAWN_DEGREE
from ..render.renderer import Picture, Renderer
from .gather import Gathered, Gatherer

gather = Gatherer(Upload, MAX_DRAWN_DEGREE)
renderer = Renderer()


def start_gpu() -> None:
    """In background mode nothing has made a GPU context yet."""
    if not bpy.app.background:
        return
    if hasattr(gpu, "init"):
        gpu.init()
        return
    try:
        gpu.state.blend_get()
    except SystemError:
        _start_gpu_by_rendering()


def _start_gpu_by_rendering() -> None:
    """Before Blender 5.2, only a render leaves a context behind."""
    scene = bpy.data.scenes.new("Start GPU")
    lens = bpy.data.cameras.new("Start GPU")
    camera = bpy.data.objects.new("Start GPU", lens)
    try:
        scene.collection.objects.link(camera)
        scene.camera = camera
        scene.render.engine = "BLENDER_WORKBENCH"
        scene.render.resolution_x = scene.render.resolution_y = 4
        bpy.ops.render.render(scene=scene.name)
    finally:
        bpy.data.batch_remove([scene, camera, lens])


def visible_groups(
    scene: Gathered[Upload], view_layer: bpy.types.ViewLayer, viewport: bpy.types.SpaceView3D | None
) -> list[Group]:
    return [Group(shown.value, shown.copies) for shown in scene.visible(view_layer, viewport)]


def draw_view_layer(camera: Camera, occluders: Occluders | None, sort: str) -> Picture:
    start_gpu()
    groups = visible_groups(gather(bpy.context.evaluated_depsgraph_get()), bpy.context.view_layer, None)
    return renderer.render(groups, camera, occluders, sort)
