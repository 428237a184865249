"""The meshes whose depth we draw ourselves, where Blender leaves none."""

from typing import NamedTuple

import bpy
import gpu
import numpy as np

from ..data.extension import session
from ..render.inputs import Camera
from ..render.passes.mesh_depth import draw_depth
from ..render.passes.occluders import Occluders, Rectangle
from ..render.renderer import Renderer
from ..render.routes import Part
from ..scene.meshes import MeshCache, is_solid
from .boxes import world_corners


class Shown(NamedTuple):
    meshes: list[tuple[gpu.types.GPUBatch, np.ndarray]]  # each with its world matrix
    corners: np.ndarray  # of boxes around them


class SolidMeshes:
    """All viewports share the batches."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer, self.device = renderer, renderer.device
        self.cache = MeshCache()

    def shown_in(self, context: bpy.types.Context, as_drawn: bool = False) -> Shown:
        """`as_drawn` leaves out those that are displayed as wires or bounds."""
        viewport = context.space_data if isinstance(context.space_data, bpy.types.SpaceView3D) else None
        inventory, meshes, matrices = session().inventory, [], []
        self.cache.forget_changed(inventory)
        for instance in context.evaluated_depsgraph_get().object_instances:
            obj, owner = instance.object, (instance.parent or instance.object).original
            is_shown = instance.show_self and obj.visible_camera and owner.visible_get(viewport=viewport)
            is_shown = is_shown and not (as_drawn and obj.display_type in ("WIRE", "BOUNDS"))
            if is_shown and is_solid(obj):
                meshes.append(self.cache.of(obj, instance.instance_object or obj, inventory, "VIEWPORT"))
                matrices.append(np.array(instance.matrix_world))
        corners = world_corners(np.reshape([each.box for each in meshes], (-1, 2, 3)), np.reshape(matrices, (-1, 4, 4)))
        return Shown([(mesh.batch, matrix) for mesh, matrix in zip(meshes, matrices, strict=True)], corners)

    def depth_of(self, shown: Shown, camera: Camera, rectangle: Rectangle | None) -> Occluders | None:
        if rectangle is None or Part.MESH_DEPTH in self._renderer.broken:
            return None
        return draw_depth(self.device, shown.meshes, camera, rectangle)

    def release(self) -> None:
        self.cache.clear()
