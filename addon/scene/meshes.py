"""The triangles of ordinary meshes, read once for as long as they do not change."""

from collections.abc import Sequence

import bpy
import numpy as np

from ..data import datablock
from ..data.inventory import Inventory
from ..render.triangles import Triangles
from .placement import GeometryKey


def is_solid(obj: bpy.types.Object) -> bool:
    """Of an evaluated object. Blender lists the faces of curves, text and metaballs as instances of meshes."""
    has_faces = obj.type == "MESH" and (obj.data.polygons or obj.data.is_editmode)
    return bool(has_faces) and not datablock.holds_splats(obj.data)


def _triangles_of(obj: bpy.types.Object, slots: tuple[bool, ...]) -> Triangles:
    with datablock.temporary_mesh(obj) as mesh:
        corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.loop_triangles.foreach_get("vertices", corners.ravel())
        if slots:
            indices = np.empty(len(corners), np.int32)
            mesh.loop_triangles.foreach_get("material_index", indices)
            corners = corners[np.take(slots, indices, mode="clip")]
        return Triangles(datablock.positions_of(mesh), corners)


class MeshCache:
    def __init__(self) -> None:
        self._meshes: dict[tuple[GeometryKey, tuple[bool, ...]], Triangles] = {}

    def of(
        self,
        obj: bpy.types.Object,
        maker: bpy.types.Object,
        inventory: Inventory,
        mode: str,
        slots: Sequence[bool] = (),
    ) -> Triangles:
        """`maker` is the evaluated object that its geometry comes from. `slots` says which materials' faces to take."""
        key = GeometryKey.of(maker, obj.data.as_pointer(), inventory, mode), () if all(slots) else tuple(slots)
        if key not in self._meshes:
            self._meshes[key] = _triangles_of(obj, key[1])
        return self._meshes[key]

    def forget_changed(self, inventory: Inventory) -> None:
        self._meshes = {key: mesh for key, mesh in self._meshes.items() if key[0].is_current(inventory)}

    def forget_deleted(self) -> None:
        alive = {block.session_uid for blocks in (bpy.data.objects, bpy.data.meshes) for block in blocks}
        self._meshes = {key: mesh for key, mesh in self._meshes.items() if key[0].source in alive}

    def clear(self) -> None:
        self._meshes.clear()
