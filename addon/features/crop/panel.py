"""The Crop and Clean panel."""

import bpy

from ...data.crops import is_crop
from ..common.capture_operator import active_capture
from ..common.panel import SidebarPanel, draw_choice
from ..common.subjects import Subject


class CropPanel(SidebarPanel):
    bl_idname = "VIEW3D_PT_splats_crop"
    bl_label = "Crop and Clean"
    tools = [
        ("object.splats_crop_add", "CUBE", "Crop Box", {"shape": "BOX"}),
        ("object.splats_crop_add", "SPHERE", "Crop Sphere", {"shape": "SPHERE"}),
        ("object.splats_crop_apply", "CHECKMARK"),
        ("object.splats_clean", "BRUSH_DATA"),
        ("object.splats_decimate", "MOD_DECIM"),
    ]
    subjects = Subject.CAPTURE | Subject.CROP
    only_for = {"object.splats_clean": Subject.CAPTURE, "object.splats_decimate": Subject.CAPTURE}

    def draw(self, context: bpy.types.Context) -> None:
        super().draw(context)
        capture = active_capture(context)
        for crop in filter(is_crop, capture.children if capture else []):
            row = self.layout.row(align=True)
            draw_choice(row, context, crop, "SPHERE" if crop.empty_display_type == "SPHERE" else "CUBE")
            row.prop(crop.splat_layout, "crop", text="")


CLASSES = [CropPanel]
