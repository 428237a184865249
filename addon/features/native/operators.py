"""Object > Convert, to and from Blender's own splats."""

from collections.abc import Callable

import bpy

from ...data import datablock
from ...data.extension import session
from ...data.objects import select_only
from ..common.reasons import needs, needs_object_mode
from . import converting


class _Conversion(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    wanted: str
    accepts: Callable[[bpy.types.Object], bool]
    convert: Callable[[bpy.types.Context, bpy.types.Object], str | None]

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return (
            needs(cls, converting.is_available(), "Blender has splats of its own only from version 5.3")
            and needs_object_mode(cls, context)
            and needs(cls, any(map(cls.accepts, context.selected_editable_objects)), f"Select {cls.wanted}")
        )

    def execute(self, context: bpy.types.Context) -> set[str]:
        if context.window:  # Blender's own Convert takes most of the time, and cannot be stopped
            context.window.cursor_set("WAIT")
        # By name, since applied crops are removed.
        names = [obj.name for obj in sorted(context.selected_objects, key=lambda obj: obj == context.object)]
        with session().f12.suspended():
            for obj in list(filter(self.accepts, context.selected_editable_objects)):
                try:
                    if warning := self.convert(context, obj):
                        self.report({"WARNING"}, warning)
                except datablock.SplatDataError as error:
                    self.report({"ERROR"}, f"Cannot convert {obj.name}: {error}.")
        select_only(context, list(filter(None, map(context.view_layer.objects.get, names))))
        return {"FINISHED"}


class FromNative(_Conversion):
    """Convert the selected Gaussian splat point clouds to Splat Layout objects"""

    bl_idname = "object.splats_from_native"
    bl_label = "Splat Layout Object"
    wanted = "a Gaussian splat point cloud"
    accepts = staticmethod(converting.is_native)
    convert = staticmethod(converting.from_native)


class ToNative(_Conversion):
    """Convert the selected Splat Layout objects to Blender's own Gaussian splat point clouds"""

    bl_idname = "object.splats_to_native"
    bl_label = "Gaussian Splat Point Cloud"
    wanted = "a capture"
    accepts = staticmethod(datablock.is_splat_object)
    convert = staticmethod(converting.to_native)


def _menu(self: bpy.types.Menu, context: bpy.types.Context) -> None:
    for operator in (FromNative, ToNative):
        if operator.poll(context):
            self.layout.operator(operator.bl_idname, icon="OUTLINER_OB_POINTCLOUD")


CLASSES = [FromNative, ToNative]
MENUS = {"VIEW3D_MT_object_convert": _menu}
