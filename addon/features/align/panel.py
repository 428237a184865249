"""The Align panel."""

import bpy

from ...data.extension import session
from ..common.panel import SidebarPanel
from ..common.subjects import Subject


class AlignPanel(SidebarPanel):
    bl_idname = "VIEW3D_PT_splats_align"
    bl_label = "Align"
    subjects = Subject.CAPTURE
    tools = [("object.splats_align", "CON_LOCLIKE"), ("object.splats_align_refine", "SNAP_ON")]

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and len(session().inventory.current().captures) > 1


CLASSES = [AlignPanel]
