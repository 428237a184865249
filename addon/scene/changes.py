"""Counts the changes that Blender reports, so that caches can tell when they are stale."""

from collections import Counter

import bpy

_geometry: Counter[int] = Counter()


def geometry_revision(session_uid: int) -> int:
    return _geometry[session_uid]


def note_updates(depsgraph: bpy.types.Depsgraph) -> None:
    for update in depsgraph.updates:
        if update.is_updated_geometry:
            _geometry[update.id.original.session_uid] += 1
