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
        if (capture := active_capture(context)) and (surface := surface_mesh.find(capture)):
            self.layout.prop(surface, "show_instancer_for_viewport", text="Show Surface Mesh")


CLASSES = [PlacePanel]
