"""Adds the extension to Blender, and takes all of it out again."""

import atexit
from functools import partial
from importlib import import_module
from types import ModuleType

import addon_utils
import bpy

from .data import properties
from .data.extension import EXTENSION, SESSION, session
from .session import Session

# Each may have CLASSES, MENUS, COMMANDS, HANDLERS, `add_keys` and `start`. The panels come in this order,
# and a keymap must follow the operators whose options it sets.
_MODULES = """
    features.files.import_operator features.files.browse_operator features.files.export_operator features.files.panel
    features.common.choosing ui.capture_panel features.sequence.operators features.sequence.panel
    features.level.operators features.level.click_tools features.level.view_following features.level.panel
    features.crop.operators features.clean.operators features.decimate.operators features.crop.panel
    features.edit.operators features.edit.transform_operators
    features.select.mouse_operators features.select.whole_operators features.select.tools features.paint.operators
    features.select.panel features.edit.panel
    features.align.operators features.align.panel features.colour.operators features.colour.panel
    features.place.operators features.surface.operators features.place.panel
    features.light.operators features.light.panel
    features.cameras.operators features.cameras.panel
    features.select.operators features.native.operators features.gpu_check.operators
    features.frame.operators features.frame.keys features.frame.menus features.gestures.operators
    features.common.guard shot.operators shot.viewport_operator shot.twin_operators
    shot.render_view shot.splat_passes shot.command shot.plain_renders shot.menu
    ui.object_menu ui.data_panel ui.preferences
"""


def _add(module: ModuleType) -> None:
    on_close = session().on_close.callback
    for cls in getattr(module, "CLASSES", []):
        bpy.utils.register_class(cls)
        on_close(bpy.utils.unregister_class, cls)
    for menu, draw in getattr(module, "MENUS", {}).items():
        getattr(bpy.types, menu).append(draw)
        on_close(getattr(bpy.types, menu).remove, draw)
    for name, main in getattr(module, "COMMANDS", {}).items():
        on_close(bpy.utils.unregister_cli_command, bpy.utils.register_cli_command(name, main))
    for event, handler in getattr(module, "HANDLERS", {}).items():
        getattr(bpy.app.handlers, event).append(handler)
        on_close(getattr(bpy.app.handlers, event).remove, handler)
    if hasattr(module, "start"):
        module.start(session().on_close)
    if hasattr(module, "add_keys") and (config := bpy.context.window_manager.keyconfigs.addon):
        for keymap, item in module.add_keys(config):
            on_close(keymap.keymap_items.remove, item)


def register() -> None:
    setattr(bpy.types.WindowManager, SESSION, Session())
    on_close = session().on_close.callback
    on_close(delattr, bpy.types.WindowManager, SESSION)
    properties.register()
    on_close(properties.unregister)
    for name in _MODULES.split():
        _add(import_module(f".{name}", __package__))
    session().open()
    if not bpy.app.binary_path:  # the 4.x wheels crash or hang at exit while an add-on still has handlers
        on_close(atexit.unregister, atexit.register(partial(addon_utils.disable, EXTENSION)))


def unregister() -> None:
    session().on_close.close()
