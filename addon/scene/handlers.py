"""Keeps the caches in step with Blender: edits, playback, undo and loading."""

import bpy
from bpy.app.handlers import persistent

from ..render import programs
from . import changes, gather, viewport
from .drawing import renderer


def _release_buffers() -> None:
    renderer.release()
    viewport.release()


@persistent
def _after_update(_scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if depsgraph.mode != "VIEWPORT":
        return  # a render calls this from its own thread
    changes.note_updates(depsgraph)
    gather.forget()
    gather.uploads.forget_deleted()
    if not gather.uploads:
        _release_buffers()


@persistent
def _around_undo(*_: object) -> None:
    gather.forget()  # it refers to objects, which undo replaces


@persistent
def _before_load(*_: object) -> None:
    gather.forget()
    gather.uploads.clear()
    _release_buffers()


_HANDLERS = {
    "depsgraph_update_post": _after_update,
    "frame_change_post": _after_update,
    "undo_pre": _around_undo,
    "redo_pre": _around_undo,
    "load_pre": _before_load,
}


def register() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    _before_load()
    programs.release()
