"""Matching a capture's colours to another's, where they overlap."""

import bpy
import numpy as np

from ...core.steps import Steps
from ...data.datablock import SplatDataError
from ...scene.snapshot import snapshot_of
from ..align.aligning import fitted
from . import gains


def match(context: bpy.types.Context, obj: bpy.types.Object, reference: bpy.types.Object) -> Steps[None]:
    """It compares the same things even where the two stand a little apart, and moves neither."""
    if obj.library:
        raise SplatDataError("it is linked from another file")
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    if any(each.data_path in ("splat_layout.exposure", "splat_layout.tint") and not each.mute for each in drivers):
        raise SplatDataError("a driver sets its Exposure or Tint")
    fit = yield from fitted(context, obj, reference)
    exposure, tint = gains.matching(fit.clouds, *map(snapshot_of(bpy.context).appearance_of, (obj, reference)))
    settings = obj.splat_layout
    settings.exposure = exposure
    settings.tint = tint * np.exp2(exposure - settings.exposure)  # what is beyond Exposure's range
