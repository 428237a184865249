"""The operator that merges splats."""

import bpy
from bpy.props import FloatProperty

from ...core.steps import Steps
from ..common.capture_operator import LongCaptureOperator
from . import decimating


class OBJECT_OT_splats_decimate(LongCaptureOperator):
    bl_idname = "object.splats_decimate"
    bl_label = "Decimate"
    bl_description = "Merge neighbouring splats into fewer, where that changes the picture least"

    ratio: FloatProperty(
        name="Ratio",
        description="The share of the splats that is left",
        default=0.5,
        min=0,
        soft_min=0.01,
        max=1,
        subtype="FACTOR",
    )

    def work(self, context: bpy.types.Context, obj: bpy.types.Object) -> Steps[str]:
        count = len(obj.data.vertices)
        yield from decimating.decimate(context, obj, self.ratio)
        return f"{len(obj.data.vertices):,} of {count:,} splats are left."


CLASSES: list[type] = [OBJECT_OT_splats_decimate]
