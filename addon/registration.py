"""Adds the extension to Blender, and takes all of it out again."""

import atexit
from functools import partial

import addon_utils
import bpy

from .scene import handlers, properties, settings, viewport
from .ui import (
    camera_operators,
    clean_operator,
    click_select,
    command,
    crop_operators,
    data_panel,
    export_operator,
    gpu_check,
    import_operator,
    level_operators,
    measuring_tools,
    native_operators,
    placing_tools,
    preferences,
    render_guard,
    render_operator,
    sidebar,
    surface_mesh_operator,
)

_UI = [
    *(gpu_check, preferences, import_operator, export_operator, data_panel, click_select, native_operators),
    *(camera_operators, clean_operator, level_operators, surface_mesh_operator),
    *(crop_operators, measuring_tools, placing_tools, render_guard, render_operator, sidebar),
]
_CLASSES = [cls for module in _UI for cls in module.CLASSES]
_MENUS = [entry for module in _UI for entry in getattr(module, "MENUS", {}).items()]
_PARTS = [properties, handlers, viewport, click_select, command, gpu_check]

# The 4.x wheels of bpy crash or hang at the end of a script while an add-on still has handlers.
_leave_wheel = partial(addon_utils.disable, settings.EXTENSION)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for menu, draw in _MENUS:
        getattr(bpy.types, menu).append(draw)
    for part in _PARTS:
        part.register()
    if not bpy.app.binary_path:
        atexit.register(_leave_wheel)


def unregister() -> None:
    atexit.unregister(_leave_wheel)
    for part in reversed(_PARTS):
        part.unregister()
    for menu, draw in _MENUS:
        getattr(bpy.types, menu).remove(draw)
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
