"""A temporary mesh on the splats, for the gestures that meet nothing but meshes."""

import bpy
import numpy as np
from mathutils import Matrix, Vector

from .probe import SQUARE

_NAME = "Splats Under the Mouse"


class Patch:
    """Remove it before Blender next records an undo step."""

    def __init__(self, context: bpy.types.Context, is_seen: bool, quads: np.ndarray = SQUARE[None]) -> None:
        """`quads` is (n, 4, 3)."""
        mesh = bpy.data.meshes.new(_NAME)
        mesh.from_pydata(quads.reshape(-1, 3).tolist(), [], np.arange(4 * len(quads)).reshape(-1, 4).tolist())
        self._object = obj = bpy.data.objects.new(_NAME, mesh)
        obj.hide_render = obj.is_runtime_data = mesh.is_runtime_data = True
        if not is_seen:  # Blender snaps to an instancer that it does not draw, and with no child it instances nothing
            obj.instance_type, obj.show_instancer_for_viewport = "FACES", False
        context.scene.collection.objects.link(obj)
        if context.space_data.local_view:
            context.view_layer.update()
            obj.local_view_set(context.space_data, True)

    def lay(self, point: np.ndarray, normal: np.ndarray, radius: np.ndarray) -> None:
        self._object.matrix_world = Matrix.LocRotScale(point, Vector(normal).to_track_quat(), (float(radius),) * 3)

    def fold(self) -> None:
        """Nothing meets it, and Blender need not rebuild its relations as it must for a removal."""
        self._object.location, self._object.scale = (0, 0, -1e9), (1e-3,) * 3

    def remove(self) -> None:
        bpy.data.batch_remove([self._object, self._object.data])
