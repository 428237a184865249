"""The camera and the engine that a viewport draws with."""

import bpy
import numpy as np

from ..render.inputs import Camera
from ..scene.lens import with_lens


def camera_in_use(context: bpy.types.Context) -> bpy.types.Object | None:
    """The one that the view looks through."""
    view = context.region_data
    return context.space_data.camera if view and view.view_perspective == "CAMERA" else None


def engine_of(context: bpy.types.Context) -> str:
    shading = context.space_data.shading.type if context.space_data else "SOLID"
    return {"RENDERED": context.scene.render.engine, "MATERIAL": "BLENDER_EEVEE"}.get(shading, "BLENDER_WORKBENCH")


def _blurs_meshes(context: bpy.types.Context) -> bool:
    if engine_of(context) != "BLENDER_WORKBENCH":
        return True  # only Workbench has the option
    own = context.space_data.shading
    shading = context.scene.display.shading if own.type == "RENDERED" else own
    return shading.use_dof and own.type != "WIREFRAME" and not (shading.show_xray and shading.xray_alpha < 1)


def camera_of(context: bpy.types.Context, size: tuple[int, int]) -> Camera:
    view = Camera(np.array(context.region_data.view_matrix), np.array(context.region_data.window_matrix), size)
    if (camera := camera_in_use(context)) and _blurs_meshes(context):
        return with_lens(view, camera.evaluated_get(context.evaluated_depsgraph_get()), engine_of(context))
    return view
