"""What kind of thing is selected, which decides what the sidebar shows."""

from enum import Flag, auto

import bpy

from ...data import datablock
from ...data.crops import is_crop
from ..cameras.cameras import is_imported
from ..surface.surface_mesh import is_surface
from .capture_operator import active_capture


class Subject(Flag):
    NOTHING = auto()
    CAPTURE = auto()  # or its surface mesh
    CROP = auto()
    CAMERA = auto()  # one of a capture's
    PROP = auto()
    ANY = NOTHING | CAPTURE | CROP | CAMERA | PROP


def subject_of(context: bpy.types.Context) -> Subject:
    """By the active object. That stays active when it is deselected, and a box select makes none active."""
    obj = context.view_layer.objects.active
    if obj is None or not obj.select_get():
        return Subject.PROP if context.selected_objects else Subject.NOTHING
    if active_capture(context) is None:
        return Subject.PROP
    if datablock.is_splat_object(obj) or is_surface(obj):
        return Subject.CAPTURE
    if is_crop(obj):
        return Subject.CROP
    return Subject.CAMERA if is_imported(obj) else Subject.PROP
