"""The meshes whose depth we draw ourselves, where Blender leaves none."""

from typing import NamedTuple

import bpy
import gpu
import numpy as np

from ..core.transforms import bounding_box
from ..data import datablock
from ..data.extension import session
from ..render.device.programs import triangle_batch
from ..render.inputs import Camera
from ..render.passes.mesh_depth import draw_depth
from ..render.passes.occluders import Occluders, Rectangle
from ..render.renderer import Renderer
from ..render.routes import Part
from ..scene.placement import GeometryKey
from .boxes import world_corners
from .object_shapes import UNIT


class _Mesh(NamedTuple):
    batch: gpu.types.GPUBatch
    box: np.ndarray


class Shown(NamedTuple):
    meshes: list[tuple[gpu.types.GPUBatch, np.ndarray]]  # each with its world matrix
    corners: np.ndarray  # of boxes around them


def _mesh_of(obj: bpy.types.Object) -> _Mesh:
    with datablock.temporary_mesh(obj) as mesh:
        triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
        positions = datablock.positions_of(mesh)
    return _Mesh(triangle_batch(positions, triangles), bounding_box(positions) if len(positions) else 0 * UNIT)


class SolidMeshes:
    """All viewports share the batches."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer, self.device = renderer, renderer.device
        self._meshes: dict[GeometryKey, _Mesh] = {}

    def shown_in(self, context: bpy.types.Context) -> Shown:
        inventory, meshes, matrices = session().inventory, [], []
        self._meshes = {key: mesh for key, mesh in self._meshes.items() if key.is_current(inventory)}
        for instance in context.evaluated_depsgraph_get().object_instances:
            obj, owner = instance.object, (instance.parent or instance.object).original
            is_solid = obj.type == "MESH" and (obj.data.polygons or obj.data.is_editmode)
            is_shown = instance.show_self and obj.visible_camera and owner.visible_get(viewport=context.space_data)
            if is_solid and is_shown and not datablock.holds_splats(obj.data):
                key = GeometryKey.of(instance.instance_object or obj, obj.data.as_pointer(), inventory, "VIEWPORT")
                if key not in self._meshes:
                    self._meshes[key] = _mesh_of(obj)
                meshes.append(self._meshes[key])
                matrices.append(np.array(instance.matrix_world))
        corners = world_corners(np.reshape([each.box for each in meshes], (-1, 2, 3)), np.reshape(matrices, (-1, 4, 4)))
        return Shown([(mesh.batch, matrix) for mesh, matrix in zip(meshes, matrices, strict=True)], corners)

    def depth_of(self, shown: Shown, camera: Camera, rectangle: Rectangle | None) -> Occluders | None:
        if rectangle is None or Part.MESH_DEPTH in self._renderer.broken:
            return None
        return draw_depth(self.device, shown.meshes, camera, rectangle)

    def release(self) -> None:
        self._meshes.clear()
