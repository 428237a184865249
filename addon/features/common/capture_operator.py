"""The base of the operators that act on one capture."""

from collections.abc import Callable

import bpy

from ...data import datablock


def active_capture(context: bpy.types.Context) -> bpy.types.Object | None:
    """The active splat object, or the one whose crop, camera or surface mesh is active."""
    obj = context.view_layer.objects.active
    while obj is not None and not datablock.is_splat_object(obj):
        obj = obj.parent
    return obj


def attempt(operator: bpy.types.Operator, obj: bpy.types.Object | None, act: Callable[[], str | None]) -> set[str]:
    """Reports what `act` returns, or why it refused."""
    try:
        if message := act():
            operator.report({"INFO"}, message)
    except datablock.SplatDataError as error:
        operator.report({"ERROR"}, f"{operator.bl_label} failed{f' on {obj.name}' if obj else ''}: {error}.")
        return {"CANCELLED"}
    return {"FINISHED"}


class CaptureOperator(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a splat object, in Object Mode")
        return context.mode == "OBJECT" and active_capture(context) is not None

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> str | None:
        """Returns what to report. Raises SplatDataError, before changing anything, to refuse."""
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> set[str]:
        obj = active_capture(context)
        assert obj is not None
        return attempt(self, obj, lambda: self.act(context, obj))
