"""Puts captures into the scene."""

import bpy
import numpy as np
from mathutils import Matrix

from ...core.capture import Capture
from ...core.transforms import upright
from ...data import datablock, extras, survey, vertex_dots


def place(obj: bpy.types.Object, capture: Capture, scene: bpy.types.Scene) -> None:
    """Stands it on the capture's up axis, at its survey position."""
    obj.matrix_world = Matrix(upright(capture.up)).to_4x4()
    if np.any(capture.offset):
        survey.place(obj, capture, scene)
    if capture.format == "PLY":
        obj.data.splat_layout.ply_up = capture.up


def add_capture(context: bpy.types.Context, name: str, capture: Capture) -> bpy.types.Object:
    """In the file's own axes. Adds to the capture's notes where an extra column cannot keep its name."""
    obj = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    datablock.write(obj.data, capture.splats)
    obj.data.splat_layout.is_new = True
    renamed = extras.write(obj.data, capture.splats.extras)
    capture.notes += [f"the column {column!r} is the attribute {stored!r}" for column, stored in renamed.items()]
    extras.set_comments(obj.data, capture.comments)
    vertex_dots.hide(obj)
    obj.data.splat_layout.antialiased = capture.antialiased
    collection = context.collection or context.scene.collection
    usable = collection.library is None and collection.override_library is None
    (collection if usable else context.scene.collection).objects.link(obj)
    if not obj.visible_get() and collection != context.scene.collection and usable:
        collection.objects.unlink(obj)  # the active collection is hidden
        context.scene.collection.objects.link(obj)
    return obj
