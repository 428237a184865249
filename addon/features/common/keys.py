"""Puts operators of ours in front of Blender's, on whichever keys the user has those."""

from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from itertools import takewhile
from operator import attrgetter

import bpy

_CHORD = ("type", "value", "shift", "ctrl", "alt", "oskey")
_EVENT = (*_CHORD, "any", "key_modifier", "direction", "repeat")
_PLACE = ("name", "space_type", "region_type")
_INTERVAL = 1.0  # seconds; Blender does not report a change of keymap, and loads the user's after the add-ons

# Gives our operator and its options, for one of the user's items.
Twin = Callable[[bpy.types.KeyMap, bpy.types.KeyMapItem], tuple[str, dict]]
Binding = tuple[dict, dict, str, dict]  # the keymap, the event, and the twin


def repeat(function: Callable[[], float], on_close: ExitStack) -> None:
    """`function` returns the seconds until its next call."""
    bpy.app.timers.register(function, persistent=True)
    on_close.callback(lambda: bpy.app.timers.unregister(function) if bpy.app.timers.is_registered(function) else None)


def bound_to(operator: str, keymap: str, event: bpy.types.Event) -> list[bpy.types.KeyMapItem]:
    """The user's own bindings of this event to an operator."""
    found = bpy.context.window_manager.keyconfigs.user.keymaps.get(keymap)
    return [
        item
        for item in (found.keymap_items if found else [])
        if item.active
        and item.idname == operator
        and all(getattr(item, name) == getattr(event, name) for name in _CHORD)
    ]


def ahead_option(item: bpy.types.KeyMapItem, keymap: bpy.types.KeyMap, ours: Collection[str]) -> dict[str, str]:
    """A twin's option `ahead`: the operators that get this item's event before it does."""
    earlier = takewhile(lambda other: other != item, keymap.keymap_items)
    same = (other for other in earlier if all(getattr(other, name) == getattr(item, name) for name in _CHORD))
    names = [other.idname for other in same if other.active and other.idname not in ours]
    return {"ahead": " ".join(names)} if names else {}


def is_taken(ahead: str) -> bool:
    """Whether one of those operators can run, so that the twin must let the event pass."""
    for operator in (attrgetter(name)(bpy.ops) for name in ahead.split()):
        with suppress(AttributeError):  # its add-on is disabled
            if operator.poll():
                return True
    return False


def _users_bindings(operators: Collection[str], twin: Twin, in_all_editors: bool) -> list[Binding]:
    return [
        (
            {name: getattr(keymap, name) for name in _PLACE},
            {name: getattr(item, name) for name in _EVENT},
            *twin(keymap, item),
        )
        for keymap in bpy.context.window_manager.keyconfigs.user.keymaps
        if in_all_editors or keymap.space_type == "VIEW_3D"
        for item in keymap.keymap_items
        if item.idname in operators and item.active
    ]


def mirror(operators: Collection[str], twin: Twin, on_close: ExitStack, in_all_editors: bool = False) -> None:
    """Keeps a twin before each binding of these operators, by default in the 3D viewport and its tools."""
    config = bpy.context.window_manager.keyconfigs.addon
    if bpy.app.background or not config:
        return
    bound, unbind = list[Binding](), on_close.enter_context(ExitStack())

    def follow() -> float:
        if (wanted := _users_bindings(operators, twin, in_all_editors)) != bound:
            unbind.close()
            bound[:] = wanted
            for keymap, event, operator, options in wanted:
                items = config.keymaps.new(**keymap).keymap_items
                item = items.new(operator, **event)
                unbind.callback(items.remove, item)
                for name, value in options.items():
                    setattr(item.properties, name, value)
        return _INTERVAL

    repeat(follow, on_close)
