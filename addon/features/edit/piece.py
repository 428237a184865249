"""Copies the selected splats, as their capture shows them, into an object of their own."""

from dataclasses import replace
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...core.appearance import Appearance
from ...core.motion.rest import is_at
from ...core.splats import Splats
from ...core.transforms import is_identity, moved
from ...data import animation, attributes, crops, datablock, rows, selection
from ...data.objects import world_matrix
from ...data.settling import bake_whole
from ...scene.snapshot import snapshot_of
from . import geometry

_Columns = dict[str, tuple[str, np.ndarray]]  # by name, an attribute's type and values
_PLACEMENT = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale", "rotation_mode")
_LOCKS = ("lock_location", "lock_rotation", "lock_scale")


def _read(evaluated: bpy.types.Object) -> tuple[Splats, _Columns]:
    with datablock.points_of(evaluated) as data:
        datablock.check(data)
        is_chosen = selection.flags_of(data, selection.SELECTED) & ~selection.flags_of(data, selection.HIDDEN)
        kinds = {name: kind for name, kind in rows.point_kinds(data).items() if kind in attributes.KINDS}
    if not len(chosen := np.flatnonzero(is_chosen)):
        raise datablock.SplatDataError("its modifiers show none of the selected splats")
    splats = datablock.read_some(evaluated, chosen)
    own = {name for name, _, _ in datablock.columns(splats)}
    others = {
        name: (kind, datablock.read_rows(evaluated, name, chosen)) for name, kind in kinds.items() if name not in own
    }
    if (rest := others.get(datablock.REST_POSITION)) and not is_at(rest[1], splats.position):
        # How each shape follows a deformation depends on its neighbours.
        splats = datablock.read_object(evaluated, extras=datablock.normals_of(evaluated.data))[chosen]
    return splats, others


def _mesh_like(source: bpy.types.Mesh, name: str) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(name)
    for key, value in source.items():
        mesh[key] = value
    for key in type(source.splat_layout).__annotations__.keys() - {"disk"}:  # what is on disk cannot be edited
        setattr(mesh.splat_layout, key, getattr(source.splat_layout, key))
    return mesh


def _free_copy(capture: bpy.types.Object, mesh: bpy.types.Mesh) -> bpy.types.Object:
    """With its settings and their animation, and nothing that places or deforms it."""
    obj = capture.copy()
    obj.name, obj.data, obj.parent, obj.instance_type = mesh.name, mesh, None, "NONE"
    for each in (obj.modifiers, obj.constraints, obj.splat_layout.crops):
        each.clear()
    for name in (*_PLACEMENT, *_LOCKS):
        obj.property_unset(name)
    animation.keep_only(obj, ("splat_layout.", "hide_", "visible_"))
    return obj


class Piece(NamedTuple):
    capture: bpy.types.Object
    splats: Splats  # in the capture's space, after its modifiers
    others: _Columns
    appearance: Appearance

    @classmethod
    def selected_in(cls, context: bpy.types.Context, obj: bpy.types.Object) -> "Piece":
        snapshot = snapshot_of(context)
        return cls(obj, *snapshot.read_own(obj, _read), snapshot.appearance_of(obj))

    def shown_points(self) -> np.ndarray:
        """In world space. All of them, if crops hide all."""
        is_kept = self.appearance.kept(self.splats.position)
        return geometry.finite(moved(self.splats.position[is_kept | ~is_kept.any()], world_matrix(self.capture)))

    def _cutting_crops(self, context: bpy.types.Context) -> list[bpy.types.Object]:
        """Those that hide some of it, or may at another frame."""
        depsgraph = context.evaluated_depsgraph_get()
        return [
            crop
            for crop in snapshot_of(context).inventory.crops.get(self.capture.session_uid, [])
            if crops.is_animated(crop)
            or not replace(self.appearance, crops=crops.rows_of([crop], depsgraph)).kept(self.splats.position).all()
        ]

    def add(self, context: bpy.types.Context, name: str, frame: Matrix, stays_selected: bool) -> bpy.types.Object:
        """It looks as it does in the capture, and has `frame` as its matrix. That uses the piece up."""
        cutting, mesh = self._cutting_crops(context), _mesh_like(self.capture.data, name)
        matrix = np.linalg.solve(np.array(frame, float), world_matrix(self.capture))
        self.splats.position[:] = moved(self.splats.position, matrix)
        if not is_identity(matrix[:3, :3]):
            bake_whole(mesh, self.splats, matrix[:3, :3])
        mesh.splat_layout.applied = (matrix @ datablock.applied_matrix(mesh)).ravel()
        mesh.vertices.add(len(self.splats))
        for key, (kind, values) in self.others.items():
            if key != selection.HIDDEN and (stays_selected or key != selection.SELECTED):
                attributes.write(mesh, key, kind, values)
        datablock.write(mesh, self.splats)
        mesh.splat_layout.is_new = True
        obj = _free_copy(self.capture, mesh)
        obj.matrix_world = frame
        copies = [crop.copy() for crop in cutting]
        for copy, crop in zip(copies, cutting, strict=True):
            copy.parent, copy.matrix_parent_inverse = obj, Matrix(matrix) @ crop.matrix_parent_inverse
        editable = [each for each in self.capture.users_collection if not (each.library or each.override_library)]
        for collection in editable or [context.scene.collection]:
            for each in (obj, *copies):
                collection.objects.link(each)
        context.view_layer.update()
        for copy, crop in zip(copies, cutting, strict=True):
            copy.hide_set(crop.hide_get())
        for space in (area.spaces.active for area in context.screen.areas) if context.screen else ():
            if space.type == "VIEW_3D" and space.local_view:
                obj.local_view_set(space, self.capture.local_view_get(space))
        return obj
