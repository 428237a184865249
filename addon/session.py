"""Keeps the caches in step with Blender: edits, playback, undo and loading."""

import bpy
from bpy.app.handlers import persistent

from .data import applied_transforms, vertex_dots
from .features.native import f12
from .render.device import programs
from .scene import changes, picking
from .viewport import draw_handlers, drawing

_GATHERERS = drawing.gather, picking.gather


def _release_buffers() -> None:
    drawing.renderer.release()
    draw_handlers.release()


@persistent
def _follow_for_renders(*_: object) -> None:
    f12.follow()


@persistent
def _after_update(_scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if depsgraph.mode != "VIEWPORT":
        return  # a render calls this from its own thread
    changes.note_updates(depsgraph)
    for gatherer in _GATHERERS:
        gatherer.forget()
        gatherer.cache.forget_deleted()
    if not drawing.gather.cache:
        _release_buffers()
    applied_transforms.follow_updates(depsgraph)
    vertex_dots.follow_updates(depsgraph)


@persistent
def _before_undo(*_: object) -> None:
    applied_transforms.forget()
    for gatherer in _GATHERERS:
        gatherer.forget()  # it refers to objects, which undo replaces


@persistent
def _before_load(*_: object) -> None:
    _before_undo()
    for gatherer in _GATHERERS:
        gatherer.cache.clear()
    drawing.budget.forget_refusals()
    _release_buffers()


@persistent
def _after_load(*_: object) -> None:
    applied_transforms.follow_all()
    f12.follow()


_HANDLERS = {
    "depsgraph_update_pre": _follow_for_renders,
    "depsgraph_update_post": _after_update,
    "frame_change_post": _after_update,
    "undo_pre": _before_undo,
    "redo_pre": _before_undo,
    "undo_post": _follow_for_renders,
    "redo_post": _follow_for_renders,
    "save_pre": _follow_for_renders,
    "load_pre": _before_load,
    "load_post": _after_load,
}


def register() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)
    bpy.app.timers.register(_after_load)  # the open file is out of reach while registering


def unregister() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    if bpy.app.timers.is_registered(_after_load):
        bpy.app.timers.unregister(_after_load)
    _before_load()
    f12.withdraw()
    programs.release()
