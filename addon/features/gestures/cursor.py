"""Placing the 3D cursor. Blender places it first, and its result stands if that lies before the splats."""

from functools import partial

import bpy
import numpy as np

from ..common import keys
from ..place.placing import place_cursor
from . import depth_pass
from .probe import Pixel, Probe
from .view_probe import probe_of

OPERATOR = "view3d.cursor3d"


def _options(context: bpy.types.Context, keymap: str, event: bpy.types.Event) -> tuple[bool, str]:
    """Surface Project and Orientation: those of the key, or else of its tool, or else the defaults."""
    sources = [item.properties for item in keys.bound_to(OPERATOR, keymap, event)]
    if "Tool:" in keymap and (tool := context.workspace.tools.from_space_view3d_mode(context.mode)):
        sources.append(tool.operator_properties(OPERATOR))
    use_depth, orientation = (
        next((getattr(each, name) for each in sources if each.is_property_set(name)), default)
        for name, default in (("use_depth", context.preferences.edit.use_mouse_depth_cursor), ("orientation", "VIEW"))
    )
    return bool(use_depth), str(orientation)


def _correct(scene: bpy.types.Scene, probe: Probe, point: np.ndarray, normal: np.ndarray | None) -> None:
    if probe.depth_of(np.array(scene.cursor.location)) > probe.depth_of(point) - probe.width_of(0.5, point):
        place_cursor(scene, point, normal)


def _turn(scene: bpy.types.Scene, normal: np.ndarray) -> None:
    place_cursor(scene, np.array(scene.cursor.location), normal)


def prepare(context: bpy.types.Context, keymap: str, event: bpy.types.Event, pixel: Pixel) -> None:
    """Call just before the operator. A timer runs after it, and before the next redraw."""
    use_depth, orientation = _options(context, keymap, event)
    probe = probe_of(context)
    if not (use_depth or orientation == "GEOM") or (point := probe.point_at(pixel)) is None:
        return
    normal = probe.normal_at(pixel, point) if orientation == "GEOM" else None
    if use_depth:
        context.scene.cursor.location = point  # where Blender finds nothing, it keeps the cursor's depth
        bpy.app.timers.register(partial(_correct, context.scene, probe, point, normal))
    elif normal is not None and not depth_pass.draw_before(context, pixel, point):
        bpy.app.timers.register(partial(_turn, context.scene, normal))
