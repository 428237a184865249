"""The draw handlers of the 3D viewport."""

import time
import traceback
import weakref

import bpy
import gpu
import numpy as np

from ..data import datablock
from ..data.extension import preferences
from ..render.device.textures import as_array
from ..render.inputs import Camera
from ..render.passes.composite import Outlines, composite
from ..render.renderer import Frame, Picture
from ..render.routes import Part, UnfitGpuError
from . import covered_overlays, drawing, messages, regions, scene_depth, selection_marks
from .pacing import is_driven
from .regions import RegionState

_printed: set[str] = set()
_handlers: list[object] = []


def splat_strength(shading: bpy.types.View3DShading) -> float:
    """How strongly splats cover what is behind them, where a mesh's own faces would not hide it."""
    if shading.type == "WIREFRAME":
        return 0.5
    return min(shading.xray_alpha, 0.75) if shading.type == "SOLID" and shading.show_xray else 1.0


def _outlines(context: bpy.types.Context, picture: Picture) -> Outlines | None:
    if Part.OUTLINES in drawing.renderer.broken:
        return None
    colours = selection_marks.outline_colours(context)
    if not colours or not picture.occluders or all(map(datablock.is_splat_object, context.selected_objects)):
        return None
    overlays = gpu.state.active_framebuffer_get().read_color(0, 0, *picture.texture.size, 4, 0, "UBYTE")
    width = context.preferences.themes[0].view_3d.outline_width * context.preferences.system.ui_scale
    return Outlines(as_array(overlays), picture.occluders.values, colours, round(width) + 2)


def _draw_splats(context: bpy.types.Context, state: RegionState) -> None:
    scene = drawing.gather(context.evaluated_depsgraph_get())
    state.messages = [f"Cannot show {name}: {cause}." for name, cause in scene.problems.items()]
    shown = scene.visible(context.view_layer, context.space_data)
    state.demand, state.stride = weakref.WeakKeyDictionary(drawing.demand_of(shown)), 1
    if not shown:
        state.pacer.picture = None
        return
    groups = drawing.prepared_groups(scene, shown, regions.demands(besides=state))
    state.stride = groups[0].stride
    state.messages += drawing.notices(state.stride)
    if Part.COMPOSITE in drawing.renderer.broken:
        raise UnfitGpuError(Part.COMPOSITE)
    view = context.region_data
    camera = Camera(np.array(view.view_matrix), np.array(view.window_matrix), gpu.state.viewport_get()[2:])
    frame = Frame(groups, camera, scene_depth.read(context, camera), preferences().sort)
    picture = state.pacer.update(frame, is_driven(context), state.started)
    composite(picture.texture, splat_strength(context.space_data.shading), _outlines(context, picture))
    selection_marks.draw(context, scene)
    covered_overlays.draw(context)


def _note_start() -> None:
    regions.state_of(bpy.context.region).started = time.perf_counter()


def _draw() -> None:
    regions.forget_closed()
    state = regions.state_of(bpy.context.region)
    try:
        drawing.persistently(lambda: _draw_splats(bpy.context, state))
    except Exception as error:  # Blender would print it again on every redraw
        state.messages = [f"Cannot draw splats: {error}."]
        place = traceback.format_tb(error.__traceback__)[-1]
        if place not in _printed:
            _printed.add(place)
            print(f"Splat Layout cannot draw: {error!r}\n{place}")
    regions.follow_up(state)


def _write_messages() -> None:
    messages.write(bpy.context, regions.state_of(bpy.context.region).messages[:5])


def shows_splats(region: bpy.types.Region) -> bool:
    return regions.state_of(region).pacer.picture is not None


def hidden_share(region: bpy.types.Region, pixel: tuple[int, int], radius: int, point: np.ndarray) -> float:
    """How much of the last redraw, within `radius` of a pixel, was nearer than a world point."""
    picture = regions.state_of(region).pacer.picture
    if not picture or not picture.occluders:
        return 0.0
    x, y = pixel
    depths = picture.occluders.values[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
    *_, z, w = np.array(region.data.window_matrix, float) @ np.array(region.data.view_matrix, float) @ (*point, 1)
    return np.count_nonzero(depths < min((z / w + 1) / 2, 1)) / max(depths.size, 1)


def redraw() -> None:
    for area in regions.viewports():
        area.tag_redraw()


def release() -> None:
    regions.release()
    scene_depth.release()


def register() -> None:
    for draw, stage in ((_note_start, "PRE_VIEW"), (_draw, "POST_VIEW"), (_write_messages, "POST_PIXEL")):
        _handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))
    redraw()


def unregister() -> None:
    regions.release()
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    redraw()
