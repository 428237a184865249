"""Adds the extension to Blender, and takes all of it out again."""

import atexit
from functools import partial

import addon_utils
import bpy

from . import session
from .data import extension, properties
from .features.cameras import operators as camera_operators
from .features.clean import operators as clean_operator
from .features.crop import operators as crop_operators
from .features.files import export_operator, import_operator
from .features.gpu_check import operators as gpu_check
from .features.level import click_tools
from .features.level import operators as level_operators
from .features.native import operators as native_operators
from .features.place import operators as placing_tools
from .features.select import operators as click_select
from .features.surface import operators as surface_mesh_operator
from .shot import command, guard
from .shot import operators as render_operator
from .ui import data_panel, preferences, sidebar
from .viewport import draw_handlers

_UI = [
    *(gpu_check, preferences, import_operator, export_operator, data_panel, click_select, native_operators),
    *(camera_operators, clean_operator, level_operators, surface_mesh_operator),
    *(crop_operators, click_tools, placing_tools, guard, render_operator, sidebar),
]
_CLASSES = [cls for module in _UI for cls in module.CLASSES]
_MENUS = [entry for module in _UI for entry in getattr(module, "MENUS", {}).items()]
_PARTS = [properties, session, draw_handlers, click_select, command, gpu_check]

# The 4.x wheels of bpy crash or hang at the end of a script while an add-on still has handlers.
_leave_wheel = partial(addon_utils.disable, extension.EXTENSION)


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
