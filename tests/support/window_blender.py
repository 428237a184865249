"""What `Window` runs inside Blender."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import bpy

    from support.window_server import extension, server, session


def install(archive):
    from tools.install import install

    server.provide(api=install(archive))
    preferences = bpy.context.preferences
    preferences.view.smooth_view = 0
    preferences.view.show_tooltips = False
    preferences.system.viewport_aa = "OFF"
    preferences.system.use_region_overlap = False  # no header or toolbar on top of the picture
    preferences.inputs.mouse_double_click_time = 1  # two clicks stay two clicks, however fast the machine


def load_factory_scene():
    from tools.install import PACKAGE

    bpy.ops.wm.read_homefile(use_factory_startup=True)
    bpy.ops.preferences.addon_enable(module=PACKAGE)
    server.provide(api=extension("api"))
    settings = bpy.context.preferences.addons[PACKAGE].preferences
    for name in type(settings).__annotations__:
        settings.property_unset(name)


def activity():
    is_enabled = hasattr(bpy.types.Mesh, "splat_layout")
    is_busy = is_enabled and (session().viewports.regions.is_refining() or session().on_escape is not None)
    return server.redraws, bpy.app.is_job_running("SHADER_COMPILATION") or is_busy


def modal_operators():
    return [operator.bl_idname for operator in bpy.context.window.modal_operators]


def describe_view():
    region, view = bpy.context.region, bpy.context.region_data
    corner = region.x, bpy.context.window.height - region.y - region.height
    return view.view_matrix, view.window_matrix, (region.width, region.height), corner


def set_view(matrix, perspective, distance):
    from mathutils import Matrix

    view = bpy.context.region_data
    view.view_perspective, view.view_distance = perspective, distance
    view.view_matrix = Matrix(np.array(matrix).tolist())
    bpy.context.area.tag_redraw()


def clear():
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes])
    bpy.context.scene.render.dither_intensity = 0
    bpy.context.scene.world.color = (0, 0, 0)
    bpy.context.scene.world.use_nodes = False
    space = bpy.context.space_data
    space.overlay.show_overlays = space.show_gizmo = False
    space.shading.background_type, space.shading.background_color = "VIEWPORT", (0, 0, 0)
    space.shading.light, space.shading.color_type = "FLAT", "OBJECT"
    space.shading.show_object_outline = False
