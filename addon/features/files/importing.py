"""Puts captures into the scene."""

from dataclasses import replace

import bpy
import numpy as np
from mathutils import Matrix

from ...core.capture import ONE_MOMENT, Capture
from ...core.steps import Steps, finish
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


def fill(mesh: bpy.types.Mesh, capture: Capture) -> Steps[None]:
    """Of a new mesh. Adds to the capture's notes where an extra column cannot keep its name."""
    yield from datablock.write_in_steps(mesh, capture.splats)
    mesh.splat_layout.is_new = True
    renamed = extras.write(mesh, capture.splats.extras)
    capture.notes += [f"the column {column!r} is the attribute {stored!r}" for column, stored in renamed.items()]
    extras.set_comments(mesh, capture.comments)
    mesh.splat_layout.antialiased = capture.antialiased


def fill_by_reference(
    mesh: bpy.types.Mesh, numbering: Numbering, capture: Capture, level: int, is_sequence: bool, packs: bool
) -> None:
    """As `fill`, but the splats stay in their files. `capture` is what the numbering's path holds."""
    finish(fill(mesh, replace(capture, splats=referring.stand_in(capture.splats.position))))
    stored = mesh.splat_layout.disk
    stored.level, stored.is_sequence, stored.up = level, is_sequence, capture.up
    referring.refer(mesh, numbering, capture, bpy.context.scene)
    capture.notes[:] = [note for note in capture.notes if not note.startswith(ONE_MOMENT)] + numbering.notes
    if is_sequence and disk.length_of(mesh) == 1:
        capture.notes.append("no other file is numbered like it")
    capture.notes.append("packed into the .blend" if packs and referring.pack(mesh) else "left on disk")
    session().disk_files.offer(disk.file_at(mesh, disk.path_of(mesh)), capture)


def discard(mesh: bpy.types.Mesh) -> None:
    """Of one that has no object yet."""
    bpy.data.batch_remove([each for each in (mesh, mesh.splat_layout.disk.holder) if each])
    session().disk_files.forget_deleted(session().inventory.current())


def add_object(context: bpy.types.Context, name: str, mesh: bpy.types.Mesh) -> bpy.types.Object:
    """In the file's own axes."""
    obj = bpy.data.objects.new(name, mesh)
    vertex_dots.hide(obj)
    if datablock.is_on_disk(mesh):
        obj.splat_layout.frame_start = context.scene.frame_start
    collection = context.collection or context.scene.collection
    usable = collection.library is None and collection.override_library is None
    (collection if usable else context.scene.collection).objects.link(obj)
    if not obj.visible_get() and collection != context.scene.collection and usable:
        collection.objects.unlink(obj)  # the active collection is hidden
        context.scene.collection.objects.link(obj)
    return obj


def add_capture(context: bpy.types.Context, name: str, capture: Capture) -> bpy.types.Object:
    finish(fill(mesh := bpy.data.meshes.new(name), capture))
    return add_object(context, name, mesh)
