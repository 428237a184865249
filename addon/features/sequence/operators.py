"""Reload and Embed."""

import bpy

from ...data import datablock, disk
from ..common.capture_operator import CaptureOperator, active_capture
from ..common.reasons import needs
from . import referring


class _OnDisk(CaptureOperator):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        obj = active_capture(context)
        is_on_disk = obj and datablock.is_on_disk(obj.data)
        return super().poll(context) and needs(cls, is_on_disk, "This capture's splats are in the .blend already")


class Reload(_OnDisk):
    """Read the capture's files anew, and look for frames that have been added or removed"""

    bl_idname = "object.splats_reload"
    bl_label = "Reload"

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> str:
        notes = referring.reload(context, obj)
        return "; ".join([f"Reloaded {obj.name}: {referring.summary_of(obj.data)}", *notes]) + "."


class Embed(_OnDisk):
    """Copy the splats into the .blend, so that they can be edited. Of a sequence, only the current frame stays"""

    bl_idname = "object.splats_embed"
    bl_label = "Embed"

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> str:
        played = disk.length_of(obj.data) > 1
        count = referring.embed(context, obj)
        return f"Embedded {count:,} splats." + f" {obj.name} now stays at this frame." * played


CLASSES = [Reload, Embed]
