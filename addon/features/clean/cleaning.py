"""Deleting a capture's floaters."""

import bpy
import numpy as np

from ...core.steps import Steps, between
from ...data import datablock
from ...data.rows import gather_rows, keep_rows
from .floaters import Limits, kept


def clean(obj: bpy.types.Object, limits: Limits) -> Steps[int]:
    """Edits the data block, so linked duplicates are cleaned too. Returns how many splats went."""
    datablock.check_editable(obj)
    keep = yield from between(0.1, 0.6, kept(datablock.read_object(obj, most_bands=0), limits))
    if keep.all():
        return 0
    if not keep.any():
        raise datablock.SplatDataError("these limits would delete every splat")
    gathered = yield from between(0.6, 0.9, gather_rows(obj.data, keep))
    keep_rows(obj.data, keep, gathered)
    return int(np.count_nonzero(~keep))
