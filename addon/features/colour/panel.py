"""The Colour Match panel."""

import bpy

from ...core.appearance import settings_in
from ..common.capture_operator import active_capture
from ..common.panel import SidebarPanel
from ..common.subjects import Subject


class ColourPanel(SidebarPanel):
    bl_idname = "VIEW3D_PT_splats_colour"
    bl_label = "Colour Match"
    subjects = Subject.CAPTURE
    tools = [("object.splats_match_colour", "COLOR")]

    def draw(self, context: bpy.types.Context) -> None:
        super().draw(context)
        self.layout.use_property_split = True
        if capture := active_capture(context):
            for name in settings_in("COLOUR"):
                self.layout.prop(capture.splat_layout, name)


CLASSES = [ColourPanel]
