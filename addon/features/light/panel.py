"""The Light panel."""

from ..common.panel import SidebarPanel
from ..common.subjects import Subject


class LightPanel(SidebarPanel):
    bl_idname = "VIEW3D_PT_splats_light"
    bl_label = "Light"
    subjects = Subject.CAPTURE | Subject.PROP | Subject.NOTHING
    tools = [("world.splats_light", "WORLD"), ("world.splats_light_remove", "X")]


CLASSES = [LightPanel]
