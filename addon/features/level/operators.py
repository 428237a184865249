"""The operators that stand a capture upright."""

from math import acos, degrees

import bpy
import numpy as np

from ...core.transforms import moved
from ...data.objects import world_matrix
from ..common.capture_operator import CaptureOperator
from . import levelling, view_following

_AS_IT_STANDS = "Level the lowest large plane that is already within 45° of level, and never turn the capture over"


class OBJECT_OT_splats_turn_over(CaptureOperator):
    bl_idname = "object.splats_turn_over"
    bl_label = "Turn Over"
    bl_description = "Turn the capture upside down, about its own middle"

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        levelling.turn(context, obj, axis=0, quarters=2)


class OBJECT_OT_splats_quarter_turn(CaptureOperator):
    bl_idname = "object.splats_quarter_turn"
    bl_label = "Quarter Turn"
    bl_description = "Turn the capture by 90° about a world axis through its own middle"

    axis: bpy.props.EnumProperty(name="Axis", items=[(name, name, f"The world's {name} axis") for name in "XYZ"])
    clockwise: bpy.props.BoolProperty(name="Clockwise", description="Turn the other way", options={"SKIP_SAVE"})

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        levelling.turn(context, obj, "XYZ".index(self.axis), -1 if self.clockwise else 1)


class OBJECT_OT_splats_level(CaptureOperator):
    bl_idname = "object.splats_level"
    bl_label = "Level to Ground"
    bl_description = "Find the capture's ground, however it lies, and put it flat at Z = 0"

    keep_upright: bpy.props.BoolProperty(name="As It Stands", description=_AS_IT_STANDS, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, _context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return _AS_IT_STANDS if properties.keep_upright else cls.bl_description

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> str:
        pose, matrix = view_following.pose_of(obj), world_matrix(obj)
        (ground, is_top_sure), points = levelling.level(context, obj, self.keep_upright)
        motion = world_matrix(obj) @ np.linalg.pinv(matrix)
        view_following.follow_levelling(context, obj, pose, motion, moved(points, motion))
        doubt = (
            ""
            if is_top_sure
            else " Its top is uncertain: if it is upside down, click Turn Over and Level as It Stands."
        )
        return f"Levelled {obj.name} by {degrees(acos(max(min(ground.normal[2], 1), -1))):.1f}°.{doubt}"


CLASSES: list[type] = [OBJECT_OT_splats_turn_over, OBJECT_OT_splats_quarter_turn, OBJECT_OT_splats_level]
