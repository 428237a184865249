"""The Place panel."""

import bpy

from ..common.capture_operator import active_capture
from ..common.panel import SidebarPanel
from ..common.subjects import Subject
from ..surface import surface_mesh


class PlacePanel(SidebarPanel):
    subjects, only_for = Subject.CAPTURE | Subject.PROP, {"object.splats_surface_mesh": Subject.CAPTURE}
    bl_idname = "VIEW3D_PT_splats_place"
    bl_label = "Place"
    tools = [
        ("object.splats_drop", "TRIA_DOWN_BAR"),
        ("object.splats_surface_mesh", "MESH_ICOSPHERE"),
    ]

    def draw(self, context: bpy.types.Context) -> None:
        super().draw(context)
        if capture := active_capture(context):
            if surface := surface_mesh.find(capture):
                self.layout.prop(surface, "show_instancer_for_viewport", text="Show Surface Mesh")
            self.layout.prop(capture.splat_layout, "shadows")
        if not any(light.users and light.type in ("SUN", "SPOT") for light in bpy.data.lights):
            self.layout.label(text="Add a sun or spot for shadows", icon="LIGHT_SUN")


CLASSES = [PlacePanel]
