"""Adding, selecting and applying crops."""

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty

from ...core.steps import Steps
from ...core.transforms import bulk_box, moved, thinned
from ...data import crops, datablock
from ...data.objects import select_only
from ...scene.snapshot import snapshot_of
from ..common.capture_operator import CaptureOperator, LongCaptureOperator, active_capture
from ..common.reasons import needs
from . import cropping

_MARGIN = 1.1


class AddCrop(CaptureOperator):
    """Add an empty that hides the splats outside it, or inside it. Move and scale it like any object"""

    bl_idname = "object.splats_crop_add"
    bl_label = "Add Crop"

    shape: EnumProperty(name="Shape", items=[("BOX", "Box", "A box"), ("SPHERE", "Sphere", "A sphere")])
    invert: BoolProperty(name="Keep Outside", description="Cut out what is inside", options={"SKIP_SAVE"})

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        datablock.check(obj.data)
        sample = snapshot_of(context).sample_on_disk(obj)
        if not len(positions := datablock.positions_of(obj.data) if sample is None else sample.position):
            raise datablock.SplatDataError("it has no splats")
        low, high = bulk_box(moved(thinned(positions, 20_000), np.array(obj.matrix_world)))
        radius = float(np.linalg.norm(high - low)) / 2 or 1.0
        half = np.maximum(_MARGIN * (high - low) / 2, radius / 20) if self.shape == "BOX" else np.full(3, radius)
        matrix = np.diag([*half / (4 if self.invert else 1), 1])
        matrix[:3, 3] = (low + high) / 2
        crop = cropping.add(obj, matrix, self.shape, self.invert)
        if context.space_data and getattr(context.space_data, "local_view", None):
            crop.local_view_set(context.space_data, True)
        select_only(context, [crop])


class ApplyCrop(LongCaptureOperator):
    """Delete the cropped splats for good, and the crops with them"""

    bl_idname = "object.splats_crop_apply"
    bl_label = "Apply Crop"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        capture = active_capture(context)
        has_crops = capture and any(map(crops.is_crop, capture.children))
        return super().poll(context) and needs(cls, has_crops, "The capture has no crops: add a box or a sphere first")

    def work(self, context: bpy.types.Context, obj: bpy.types.Object) -> Steps[str]:
        deleted = yield from cropping.apply(context, obj)
        select_only(context, [obj])
        return f"Deleted {deleted:,} splats."


CLASSES = [AddCrop, ApplyCrop]
