"""Deleting a capture's floaters."""

import bpy
import numpy as np

from ...data import datablock
from .floaters import Limits, kept


def _modifiers_on(mesh: bpy.types.Mesh) -> list[bpy.types.Modifier]:
    return [modifier for obj in bpy.data.objects if obj.data == mesh for modifier in obj.modifiers]


def _needs_every_row(modifier: bpy.types.Modifier) -> bool:
    return modifier.type == "MESH_CACHE" or getattr(modifier, "is_bound", False) or getattr(modifier, "is_bind", False)


def clean(obj: bpy.types.Object, limits: Limits) -> int:
    """Edits the data block, so linked duplicates are cleaned too. Returns how many splats went."""
    datablock.check_editable(obj)
    keep = kept(datablock.read_object(obj, most_bands=0), limits)
    if keep.all():
        return 0
    if not keep.any():
        raise datablock.SplatDataError("these limits would delete every splat")
    modifiers = _modifiers_on(obj.data)
    if bound := next(filter(_needs_every_row, modifiers), None):
        raise datablock.SplatDataError(f"the modifier '{bound.name}' is bound to every splat, so unbind or apply it")
    hooked = {hook: list(hook.vertex_indices) for hook in modifiers if isinstance(hook, bpy.types.HookModifier)}
    datablock.keep_rows(obj.data, keep)
    for hook, rows in hooked.items():  # a hook holds its splats by their numbers
        hook.vertex_indices_set(np.flatnonzero(np.isin(np.flatnonzero(keep), rows)).tolist())
    return int(np.count_nonzero(~keep))
