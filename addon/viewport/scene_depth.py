"""The depth of what a viewport has drawn before the splats."""

import bpy
import gpu
import numpy as np

from ..data import datablock
from ..data.extension import session
from ..render.device.programs import triangle_batch
from ..render.device.textures import as_array
from ..render.inputs import Camera
from ..render.passes.mesh_depth import draw_depth
from ..render.passes.occluders import Occluders
from ..render.renderer import Renderer
from ..render.routes import Part
from ..scene.placement import GeometryKey


def _batch_of(obj: bpy.types.Object) -> gpu.types.GPUBatch:
    with datablock.temporary_mesh(obj) as mesh:
        triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
        return triangle_batch(datablock.positions_of(mesh), triangles)


def from_framebuffer(camera: Camera, jitters: bool = False) -> Occluders | None:
    depth = as_array(gpu.state.active_framebuffer_get().read_depth(0, 0, *camera.size))
    return (
        Occluders(depth.reshape(camera.size[::-1]), from_depth_buffer=True, jitters=jitters)
        if depth.min() < 1
        else None
    )


class SceneDepth:
    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self.batches: dict[GeometryKey, gpu.types.GPUBatch] = {}

    def _of_meshes(self, context: bpy.types.Context, camera: Camera) -> Occluders | None:
        if Part.MESH_DEPTH in self._renderer.broken:
            return None
        inventory, meshes = session().inventory, []
        self.batches = {key: batch for key, batch in self.batches.items() if key.is_current(inventory)}
        for instance in context.evaluated_depsgraph_get().object_instances:
            obj, owner = instance.object, (instance.parent or instance.object).original
            is_solid = obj.type == "MESH" and (obj.data.polygons or obj.data.is_editmode)
            is_shown = instance.show_self and obj.visible_camera and owner.visible_get(viewport=context.space_data)
            if is_solid and is_shown and not datablock.holds_splats(obj.data):
                key = GeometryKey.of(instance.instance_object or obj, obj.data.as_pointer(), inventory, "VIEWPORT")
                if key not in self.batches:
                    self.batches[key] = _batch_of(obj)
                meshes.append((self.batches[key], np.array(instance.matrix_world)))
        return draw_depth(self._renderer.device, meshes, camera)

    def read(self, context: bpy.types.Context, camera: Camera) -> Occluders | None:
        space, engine = context.space_data, context.scene.render.engine
        is_rendered = space.shading.type == "RENDERED"
        is_eevee = space.shading.type == "MATERIAL" or (is_rendered and "EEVEE" in engine)
        if is_rendered and not engine.startswith("BLENDER_") and not space.overlay.show_overlays:
            return self._of_meshes(context, camera)  # Blender draws depth for Cycles only to hide overlays
        occluders = from_framebuffer(camera, jitters=is_eevee)
        if occluders and not occluders.values[0, 0] and not occluders.values.any():
            return self._of_meshes(context, camera)  # EEVEE with overlays off leaves all zeros, on some versions
        return occluders
