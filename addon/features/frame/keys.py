"""Puts our framing in front of Blender's, on whichever keys the user has that."""

from contextlib import ExitStack

import bpy

from ..common import keys
from .operators import REPLACED

_OPTIONS = ("use_all_regions", "center", "frame_selected")


def _twin(keymap: bpy.types.KeyMap, item: bpy.types.KeyMapItem) -> tuple[str, dict]:
    options = {name: getattr(item.properties, name) for name in _OPTIONS if hasattr(item.properties, name)}
    ours = {each.bl_idname for each in REPLACED.values()}
    return REPLACED[item.idname].bl_idname, options | keys.ahead_option(item, keymap, ours)


def start(on_close: ExitStack) -> None:
    keys.mirror(REPLACED, _twin, on_close)
