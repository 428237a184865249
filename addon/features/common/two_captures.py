"""The base of the operators that adapt the active capture to another."""

import bpy
from bpy.props import StringProperty

from ...core.steps import Steps
from ...data import datablock
from ...data.extension import session
from .capture_operator import LongCaptureOperator, active_capture
from .reasons import needs


def other_captures(context: bpy.types.Context) -> list[bpy.types.Object]:
    """The selected ones beside the active one or, with none, all that show."""
    active = active_capture(context)
    shown = [obj for obj in shown_captures(context) if obj != active]
    return [obj for obj in shown if obj.select_get()] or shown


def shown_captures(context: bpy.types.Context) -> list[bpy.types.Object]:
    layer = context.view_layer
    captures = session().inventory.current().captures.values()
    return [obj for obj in captures if obj.visible_get(view_layer=layer)]


class TwoCaptures:
    """Blender takes properties only from a base that is no operator."""

    reference: StringProperty(
        name="To",
        description="The capture that stays as it is. By default the other selected one, or the only other one",
        options={"HIDDEN", "SKIP_SAVE"},
    )


class TwoCaptureOperator(TwoCaptures, LongCaptureOperator):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        captures = session().inventory.current().captures
        return super().poll(context) and needs(cls, len(captures) > 1, "Import a second capture")

    def reference_of(self, context: bpy.types.Context) -> bpy.types.Object:
        if self.reference:
            named = next((obj for obj in shown_captures(context) if obj.name == self.reference), None)
            if named is None or named == active_capture(context):
                raise datablock.SplatDataError(f"'{self.reference}' is not another capture that shows")
            return named
        if not (others := other_captures(context)):
            raise datablock.SplatDataError("no other capture shows")
        if len(others) > 1:
            raise datablock.SplatDataError("select the one capture that is to stay as it is, then Shift-select this")
        return others[0]

    def adapt(self, context: bpy.types.Context, obj: bpy.types.Object, reference: bpy.types.Object) -> Steps[str]:
        raise NotImplementedError

    def work(self, context: bpy.types.Context, obj: bpy.types.Object) -> Steps[str]:
        return self.adapt(context, obj, self.reference_of(context))
