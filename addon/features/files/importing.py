"""Puts captures into the scene."""

from dataclasses import replace

import bpy
import numpy as np
from mathutils import Matrix

from ...core.capture import ONE_MOMENT, Capture
from ...core.transforms import upright
from ...data import datablock, disk, extras, survey, vertex_dots
from ...data.extension import session
from ..sequence import referring
from ..sequence.numbering import Numbering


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


def add_reference(
    context: bpy.types.Context, numbering: Numbering, capture: Capture, level: int, is_sequence: bool, packs: bool
) -> bpy.types.Object:
    """As `add_capture`, but the splats stay in their files. `capture` is what the numbering's path holds."""
    obj = add_capture(context, numbering.name, replace(capture, splats=referring.stand_in(capture.splats.position)))
    obj.splat_layout.frame_start = context.scene.frame_start
    stored = obj.data.splat_layout.disk
    stored.level, stored.is_sequence, stored.up = level, is_sequence, capture.up
    referring.refer(obj.data, numbering, capture, context.scene)
    capture.notes[:] = [note for note in capture.notes if not note.startswith(ONE_MOMENT)] + numbering.notes
    if is_sequence and disk.length_of(obj.data) == 1:
        capture.notes.append("no other file is numbered like it")
    capture.notes.append("packed into the .blend" if packs and referring.pack(obj.data) else "left on disk")
    session().disk_files.offer(disk.file_at(obj.data, disk.path_of(obj.data)), capture)
    return obj
