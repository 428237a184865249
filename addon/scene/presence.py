"""Whether a scene has a capture, cheaply enough to ask on every redraw."""

import bpy

from ..data import datablock
from . import changes

_known: dict[int, tuple[int, bool]] = {}  # by the scene's session_uid: a revision, and the answer then


def has_capture(scene: bpy.types.Scene) -> bool:
    revision = changes.contents_revision()
    if scene.session_uid not in _known or _known[scene.session_uid][0] != revision:
        _known[scene.session_uid] = revision, any(map(datablock.is_splat_object, scene.objects))
    return _known[scene.session_uid][1]
