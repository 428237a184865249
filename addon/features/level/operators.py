"""The operators that stand a capture upright."""

from math import degrees

import bpy

from ..common.capture_operator import CaptureOperator
from . import levelling


class OBJECT_OT_splats_turn_over(CaptureOperator):
    bl_idname = "object.splats_turn_over"
    bl_label = "Turn Over"
    bl_description = "Turn the capture upside down, about its own middle"

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        levelling.turn_over(context, obj)


class OBJECT_OT_splats_level(CaptureOperator):
    bl_idname = "object.splats_level"
    bl_label = "Level to Ground"
    bl_description = "Find the ground of a roughly upright capture, and lay it flat at Z = 0"

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> str:
        return f"Levelled {obj.name} by {degrees(levelling.level(context, obj)):.1f}°."


CLASSES: list[type] = [OBJECT_OT_splats_turn_over, OBJECT_OT_splats_level]
