"""The draw handlers of the 3D viewport."""

import time
import traceback
from dataclasses import dataclass, field

import blf
import bpy
import gpu
import numpy as np

from ..render.composite import Outlines, composite
from ..render.inputs import Camera
from ..render.renderer import Frame, Picture
from ..render.textures import as_array
from . import datablock, scene_depth, selection_marks
from .drawing import gather, visible_groups, within_memory
from .pacing import REST, Pacer, is_driven
from .settings import preferences


@dataclass
class RegionState:
    pacer: Pacer = field(default_factory=Pacer)
    messages: list[str] = field(default_factory=list)
    started: float = 0.0  # when Blender began the current redraw


_regions: dict[int, RegionState] = {}
_printed: set[str] = set()
_handlers: list[object] = []


def splat_strength(shading: bpy.types.View3DShading) -> float:
    """How strongly splats cover what is behind them, where a mesh's own faces would not hide it."""
    if shading.type == "WIREFRAME":
        return 0.5
    return min(shading.xray_alpha, 0.75) if shading.type == "SOLID" and shading.show_xray else 1.0


def _outlines(context: bpy.types.Context, picture: Picture) -> Outlines | None:
    colours = selection_marks.outline_colours(context)
    if not colours or not picture.occluders or all(map(datablock.is_splat_object, context.selected_objects)):
        return None
    overlays = gpu.state.active_framebuffer_get().read_color(0, 0, *picture.texture.size, 4, 0, "UBYTE")
    width = context.preferences.themes[0].view_3d.outline_width * context.preferences.system.ui_scale
    return Outlines(as_array(overlays), picture.occluders.values, colours, round(width) + 2)


def _draw_splats(context: bpy.types.Context, state: RegionState) -> None:
    scene = gather(context.evaluated_depsgraph_get())
    state.messages = [f"Cannot show {name}: {cause}." for name, cause in scene.problems.items()]
    groups = visible_groups(scene, context.view_layer, context.space_data)
    if not groups:
        state.pacer.picture = None
        return
    if (thinning := max(group.thinning for group in groups)) > 1:
        state.messages.append(
            f"Showing 1 in {thinning} splats, to fit the GPU memory set in Splat Layout's preferences."
        )
    view = context.region_data
    camera = Camera(np.array(view.view_matrix), np.array(view.window_matrix), gpu.state.viewport_get()[2:])
    frame = Frame(groups, camera, scene_depth.read(context, camera), preferences().sort)
    picture = state.pacer.update(frame, is_driven(context), state.started)
    composite(picture.texture, splat_strength(context.space_data.shading), _outlines(context, picture))
    selection_marks.draw(context, scene)
    if state.pacer.is_coarse:
        _cancel_refining()
        bpy.app.timers.register(_refine, first_interval=REST)


def _refine() -> None:
    for area in _viewports():
        for region in area.regions:
            if (state := _regions.get(region.as_pointer())) and state.pacer.is_coarse:
                region.tag_redraw()


def is_refining() -> bool:
    return bpy.app.timers.is_registered(_refine)


def _cancel_refining() -> None:
    if is_refining():
        bpy.app.timers.unregister(_refine)


def _state() -> RegionState:
    return _regions.setdefault(bpy.context.region.as_pointer(), RegionState())


def _note_start() -> None:
    _state().started = time.perf_counter()


def _draw() -> None:
    _forget_closed_regions()
    state = _state()
    try:
        within_memory(lambda: _draw_splats(bpy.context, state))
    except Exception as error:  # Blender would print it again on every redraw
        state.messages = [f"Cannot draw splats: {error}."]
        place = traceback.format_tb(error.__traceback__)[-1]
        if place not in _printed:
            _printed.add(place)
            print(f"Splat Layout cannot draw: {error!r}\n{place}")


def _write_messages() -> None:
    region, scale = bpy.context.region, bpy.context.preferences.system.ui_scale
    state = _regions.get(region.as_pointer())
    for line, message in enumerate(state.messages[:5] if state else []):
        blf.size(0, 12 * scale)
        blf.color(0, 1.0, 0.75, 0.2, 1.0)
        blf.enable(0, blf.SHADOW)
        blf.shadow(0, 3, 0.0, 0.0, 0.0, 1.0)
        blf.position(0, max((region.width - blf.dimensions(0, message)[0]) / 2, 0), (48 + 18 * line) * scale, 0)
        blf.draw(0, message)
        blf.disable(0, blf.SHADOW)


def _viewports() -> list[bpy.types.Area]:
    windows = bpy.context.window_manager.windows
    return [area for window in windows for area in window.screen.areas if area.type == "VIEW_3D"]


def _forget_closed_regions() -> None:
    shown = {region.as_pointer() for area in _viewports() for region in area.regions}
    for address in _regions.keys() - shown:
        del _regions[address]


def shows_splats(region: bpy.types.Region) -> bool:
    return _regions.get(region.as_pointer(), RegionState()).pacer.picture is not None


def is_hidden(region: bpy.types.Region, pixel: tuple[int, int], radius: int, point: np.ndarray) -> bool:
    """Whether the last redraw had anything nearer than a world point, within `radius` of a pixel."""
    picture = _regions[region.as_pointer()].pacer.picture
    if not picture or not picture.occluders:
        return False
    x, y = pixel
    depths = picture.occluders.values[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
    *_, z, w = np.array(region.data.window_matrix, float) @ np.array(region.data.view_matrix, float) @ (*point, 1)
    return bool(depths.min(initial=1) < min((z / w + 1) / 2, 1))


def redraw() -> None:
    for area in _viewports():
        area.tag_redraw()


def release() -> None:
    _regions.clear()
    scene_depth.release()


def register() -> None:
    for draw, stage in ((_note_start, "PRE_VIEW"), (_draw, "POST_VIEW"), (_write_messages, "POST_PIXEL")):
        _handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))
    redraw()


def unregister() -> None:
    _cancel_refining()
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    redraw()
