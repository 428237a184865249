"""Draws a view layer's splats: the one path behind both the viewport and `api.render`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import bpy
import gpu

from ..render.detail import Detail
from ..render.inputs import Camera, Group, Upload
from ..render.occluders import Occluders
from ..render.packing import MAX_DRAWN_DEGREE
from ..render.renderer import Frame, Picture, Renderer
from ..render.textures import GpuMemoryError
from . import gpu_budget
from .gather import Gathered, Gatherer, Shown

T = TypeVar("T")

gather = Gatherer(
    lambda splats: Upload(splats, gpu_budget.upload_stride(splats)), MAX_DRAWN_DEGREE, gpu_budget.file_stride
)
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


def groups_of(scene: Gathered[Upload], chosen: list[Shown[Upload]]) -> list[Group]:
    stride = gpu_budget.draw_stride(sum(shown.value.count * len(shown.copies) for shown in chosen))
    return [Group(shown.value, shown.copies, scene.crops, stride) for shown in chosen]


def visible_groups(
    scene: Gathered[Upload], view_layer: bpy.types.ViewLayer, viewport: bpy.types.SpaceView3D | None
) -> list[Group]:
    return groups_of(scene, scene.visible(view_layer, viewport))


def release() -> None:
    gather.forget()
    gather.cache.clear()
    renderer.release()


def within_memory(draw: Callable[[], T]) -> T:
    """Tries again with fewer splats for as long as the GPU refuses memory."""
    while True:
        try:
            return draw()
        except GpuMemoryError:
            if not gpu_budget.note_refusal():
                raise
        release()


def draw_view_layer(camera: Camera, occluders: Occluders | None, sort: str, detail: Detail) -> Picture:
    def draw() -> Picture:
        groups = visible_groups(gather(bpy.context.evaluated_depsgraph_get()), bpy.context.view_layer, None)
        return renderer.render(Frame(groups, camera, occluders, sort), detail)

    start_gpu()
    return within_memory(draw)
