"""Draws a view layer's splats: the one path behind both the viewport and `api.render`."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import bpy
import gpu

from ..render.detail import Detail
from ..render.device import programs
from ..render.device.programs import CompileError
from ..render.device.textures import GpuMemoryError
from ..render.inputs import Camera, Group
from ..render.passes.occluders import Occluders
from ..render.renderer import Frame, Picture, Renderer
from ..render.routes import Part
from ..render.store.packing import MAX_DRAWN_DEGREE
from ..render.store.upload import Upload
from ..scene.gather import Gathered, Gatherer, Shown
from . import gpu_health
from .gpu_budget import Budget, Demand, stride_within

T = TypeVar("T")

_NOTICE_SECONDS = 30

gather = Gatherer(Upload, MAX_DRAWN_DEGREE)
renderer = Renderer()
budget = Budget()
_checked_at: float | None = None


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


def check_gpu() -> frozenset[Part]:
    programs.forget_failures()
    return _avoid(gpu_health.check())


def _avoid(broken: frozenset[Part]) -> frozenset[Part]:
    global _checked_at
    if broken and broken != renderer.broken:
        print("Splat Layout:", *gpu_health.sentences(broken))
    _checked_at, renderer.broken = time.monotonic(), broken
    return broken


def demand_of(shown: Sequence[Shown[Upload]]) -> Demand:
    return {each.value: len(each.copies) for each in shown}


def groups_of(scene: Gathered[Upload], shown: Sequence[Shown[Upload]], stride: int) -> list[Group]:
    return [Group(each.value, each.copies, scene.crops, stride) for each in shown]


def prepare(views: Sequence[Demand], stride: int) -> None:
    """Call before drawing any of the views."""
    if _checked_at is None:
        _avoid(known if (known := gpu_health.remembered()) is not None else gpu_health.check())
    if stride != budget.stride:
        renderer.release()  # it would keep buffers of up to twice the size
    budget.make_room(views, stride)


def prepared_groups(
    scene: Gathered[Upload], shown: Sequence[Shown[Upload]], other_views: Sequence[Demand] = ()
) -> list[Group]:
    """Thinned as far as they must be to fit beside the other views."""
    views = [demand_of(shown), *other_views]
    stride = stride_within(views, budget.ceiling)
    prepare(views, stride)
    return groups_of(scene, shown, stride)


def _thinning_notice(stride: int) -> str:
    if budget.ceiling < math.inf:
        return f"Showing 1 in {stride} splats, until the GPU has more memory free."
    return f"Showing 1 in {stride} splats, to fit the GPU memory set in Splat Layout's preferences."


def notices(stride: int) -> list[str]:
    """What the user should know about a picture made from prepared groups."""
    lines = [_thinning_notice(stride)] if stride > 1 else []
    is_news = _checked_at is not None and time.monotonic() < _checked_at + _NOTICE_SECONDS
    if is_news and renderer.broken and not renderer.broken & {Part.DRAWING, Part.COMPOSITE}:  # those raise
        lines.append(gpu_health.one_line(renderer.broken))
    return lines


def persistently(draw: Callable[[], T]) -> T:
    """Tries again with less while the GPU refuses memory, and with simpler passes after one fails to compile."""
    while True:
        try:
            return draw()
        except GpuMemoryError:
            if not budget.note_refusal():
                raise
        except CompileError:
            known = renderer.broken
            if _avoid(gpu_health.check()) == known:
                raise
        renderer.release()


def draw_view_layer(camera: Camera, occluders: Occluders | None, sort: str, detail: Detail) -> Picture:
    def draw() -> Picture:
        scene = gather(bpy.context.evaluated_depsgraph_get())
        groups = prepared_groups(scene, scene.visible(bpy.context.view_layer, None))
        return renderer.render(Frame(groups, camera, occluders, sort), detail)

    start_gpu()
    budget.forget_refusals()  # a script can wait for the best picture that fits now
    picture = persistently(draw)
    if budget.stride > 1:
        print("Splat Layout:", _thinning_notice(budget.stride))
    return picture
