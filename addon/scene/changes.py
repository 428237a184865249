"""Counts the changes that Blender reports, so that caches can tell when they are stale."""

from collections import Counter

import bpy

_geometry: Counter[int] = Counter()
_contents = 0


def geometry_revision(session_uid: int) -> int:
    return _geometry[session_uid]


def contents_revision() -> int:
    """Changes when objects may have come or gone, but not when they only move or deform."""
    return _contents


def note_updates(depsgraph: bpy.types.Depsgraph) -> None:
    global _contents
    _contents += depsgraph.id_type_updated("COLLECTION")
    for update in depsgraph.updates:
        if update.is_updated_geometry:
            _geometry[update.id.original.session_uid] += 1
