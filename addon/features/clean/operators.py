"""The operator that deletes floaters."""

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty

from ...core.steps import Steps
from ..common.capture_operator import LongCaptureOperator
from . import cleaning
from .floaters import LEAST_REACH, Limits


class OBJECT_OT_splats_clean(LongCaptureOperator):
    bl_idname = "object.splats_clean"
    bl_label = "Clean"
    bl_description = "Delete faint, oversized and isolated splats, and keep the sky and the background"

    use_opacity: BoolProperty(name="Faint", description="Delete faint splats", default=True)
    least_opacity: FloatProperty(
        name="Least Opacity",
        description="Splats that are fainter than this are deleted",
        default=Limits.least_opacity,
        min=0,
        max=1,
        subtype="FACTOR",
    )
    use_size: BoolProperty(name="Oversized", description="Delete oversized splats", default=True)
    largest_size: FloatProperty(
        name="Largest Size",
        description="Splats whose radius is more than this share of the capture's size are deleted",
        default=100 * Limits.largest_size,
        min=0,
        soft_max=100,
        subtype="PERCENTAGE",
    )
    use_isolation: BoolProperty(name="Isolated", description="Delete isolated splats", default=True)
    least_neighbours: IntProperty(
        name="Least Neighbours",
        description="Splats with fewer others within reach are deleted",
        default=Limits.least_neighbours,
        min=1,
        soft_max=100,
    )
    reach: FloatProperty(
        name="Reach",
        description="How far to look for neighbours, as a share of the capture's size. "
        "Large and distant splats look farther",
        default=100 * Limits.reach,
        min=100 * LEAST_REACH,
        max=100,
        soft_max=10,
        subtype="PERCENTAGE",
    )
    keep_background: BoolProperty(
        name="Keep Background",
        description="Spare the splats that together make a sky, a far background or a haze",
        default=Limits.keep_background,
    )

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        for switch, *values in (
            ("use_opacity", "least_opacity"),
            ("use_size", "largest_size"),
            ("use_isolation", "least_neighbours", "reach"),
        ):
            self.layout.prop(self, switch)
            column = self.layout.column(align=True)
            column.active = getattr(self, switch)
            for value in values:
                column.prop(self, value)
        self.layout.prop(self, "keep_background")

    def work(self, context: bpy.types.Context, obj: bpy.types.Object) -> Steps[str]:
        limits = Limits(
            self.least_opacity if self.use_opacity else None,
            self.largest_size / 100 if self.use_size else None,
            self.least_neighbours if self.use_isolation else None,
            self.reach / 100,
            self.keep_background,
        )
        count = len(obj.data.vertices)
        deleted = yield from cleaning.clean(obj, limits)
        return f"Deleted {deleted:,} of {count:,} splats."


CLASSES: list[type] = [OBJECT_OT_splats_clean]
