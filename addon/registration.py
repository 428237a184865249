"""Adds the extension to Blender, and takes all of it out again."""

import bpy

from .scene import handlers, properties, viewport
from .ui import (
    camera_operators,
    clean_operator,
    click_select,
    crop_operators,
    data_panel,
    export_operator,
    import_operator,
    level_operators,
    measuring_tools,
    native_operators,
    placing_tools,
    preferences,
    sidebar,
    surface_mesh_operator,
)

_UI = [
    *(preferences, import_operator, export_operator, data_panel, click_select, native_operators),
    *(camera_operators, clean_operator, level_operators, surface_mesh_operator),
    *(crop_operators, measuring_tools, placing_tools, sidebar),
]
_CLASSES = [cls for module in _UI for cls in module.CLASSES]
_MENUS = [entry for module in _UI for entry in getattr(module, "MENUS", {}).items()]
_PARTS = [properties, handlers, viewport, click_select]


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for menu, draw in _MENUS:
        getattr(bpy.types, menu).append(draw)
    for part in _PARTS:
        part.register()


def unregister() -> None:
    for part in reversed(_PARTS):
        part.unregister()
    for menu, draw in _MENUS:
        getattr(bpy.types, menu).remove(draw)
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
