"""Puts our framing in front of Blender's, on whichever keys the user has that."""

from contextlib import ExitStack

import bpy

from .operators import REPLACED

_KEYMAP = "3D View"
_EVENT = ("type", "value", "any", "shift", "ctrl", "alt", "oskey", "key_modifier", "direction")
_OPTIONS = ("use_all_regions", "center", "frame_selected")
_INTERVAL = 1.0  # seconds; Blender does not report a change of keymap, and loads the user's after the add-ons

Binding = tuple[str, dict, dict]  # our operator, the event and the operator's options


def _users_bindings() -> list[Binding]:
    keymap = bpy.context.window_manager.keyconfigs.user.keymaps.get(_KEYMAP)
    return [
        (
            REPLACED[item.idname].bl_idname,
            {name: getattr(item, name) for name in _EVENT},
            {name: getattr(item.properties, name) for name in _OPTIONS if hasattr(item.properties, name)},
        )
        for item in (keymap.keymap_items if keymap else [])
        if item.idname in REPLACED and item.active
    ]


def start(on_close: ExitStack) -> None:
    config = bpy.context.window_manager.keyconfigs.addon
    if bpy.app.background or not config:
        return
    items, bound = config.keymaps.new(name=_KEYMAP, space_type="VIEW_3D").keymap_items, list[Binding]()
    unbind = on_close.enter_context(ExitStack())

    def mirror() -> float:
        if (wanted := _users_bindings()) != bound:
            unbind.close()
            bound[:] = wanted
            for operator, event, options in wanted:
                item = items.new(operator, **event)
                unbind.callback(items.remove, item)
                for name, value in options.items():
                    setattr(item.properties, name, value)
        return _INTERVAL

    bpy.app.timers.register(mirror, persistent=True)
    on_close.callback(lambda: bpy.app.timers.unregister(mirror) if bpy.app.timers.is_registered(mirror) else None)
