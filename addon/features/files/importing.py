"""Puts captures into the scene."""

import bpy
import numpy as np
from mathutils import Matrix

from ...core.capture import Capture
from ...core.transforms import upright
from ...data import datablock, survey, vertex_dots


def add_capture(context: bpy.types.Context, name: str, capture: Capture) -> bpy.types.Object:
    obj = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    datablock.write(obj.data, capture.splats)
    vertex_dots.hide(obj)
    obj.data.splat_layout.antialiased = capture.antialiased
    obj.matrix_world = Matrix(upright(capture.up)).to_4x4()
    if np.any(capture.offset):
        survey.place(obj, capture, context.scene)
    collection = context.collection or context.scene.collection
    usable = collection.library is None and collection.override_library is None
    (collection if usable else context.scene.collection).objects.link(obj)
    if not obj.visible_get() and collection != context.scene.collection and usable:
        collection.objects.unlink(obj)  # the active collection is hidden
        context.scene.collection.objects.link(obj)
    return obj
