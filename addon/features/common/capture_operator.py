"""The base of the operators that act on one capture."""

from collections.abc import Callable

import bpy

from ...core.steps import Steps
from ...data import datablock
from .long_tool import LongTool
from .reasons import needs, needs_object_mode


def active_capture(context: bpy.types.Context) -> bpy.types.Object | None:
    """The active splat object, or the one whose crop, camera or surface mesh is active."""
    obj = context.view_layer.objects.active
    while obj is not None and not datablock.is_splat_object(obj):
        obj = obj.parent
    return obj


def refuse(operator: bpy.types.Operator, obj: bpy.types.Object | None, error: Exception) -> set[str]:
    operator.report({"ERROR"}, f"{operator.bl_label} failed{f' on {obj.name}' if obj else ''}: {error}.")
    return {"CANCELLED"}


def attempt(operator: bpy.types.Operator, obj: bpy.types.Object | None, act: Callable[[], str | None]) -> set[str]:
    """Reports what `act` returns, or why it refused."""
    try:
        if message := act():
            operator.report({"INFO"}, message)
    except datablock.SplatDataError as error:
        return refuse(operator, obj, error)
    return {"FINISHED"}


class CaptureOperator(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return needs_object_mode(cls, context) and needs(cls, active_capture(context), "Select a capture")

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> str | None:
        """Returns what to report. Raises SplatDataError, before changing anything, to refuse."""
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> set[str]:
        obj = active_capture(context)
        assert obj is not None
        return attempt(self, obj, lambda: self.act(context, obj))


class LongCaptureOperator(LongTool, CaptureOperator):
    def work(self, context: bpy.types.Context, obj: bpy.types.Object) -> Steps[str]:
        """As `act`, in steps."""
        raise NotImplementedError

    def steps(self, context: bpy.types.Context) -> Steps[set[str]]:
        obj = active_capture(context)
        assert obj is not None
        try:
            self.report({"INFO"}, (yield from self.work(context, obj)))
        except datablock.SplatDataError as error:
            return refuse(self, obj, error)
        return {"FINISHED"}
