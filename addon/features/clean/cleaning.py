"""Deleting a capture's floaters."""

import bpy
import numpy as np

from ...data import datablock
from ...data.rows import keep_rows
from .floaters import Limits, kept


def clean(obj: bpy.types.Object, limits: Limits) -> int:
    """Edits the data block, so linked duplicates are cleaned too. Returns how many splats went."""
    datablock.check_editable(obj)
    keep = kept(datablock.read_object(obj, most_bands=0), limits)
    if keep.all():
        return 0
    if not keep.any():
        raise datablock.SplatDataError("these limits would delete every splat")
    keep_rows(obj.data, keep)
    return int(np.count_nonzero(~keep))
