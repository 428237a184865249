"""Crops act after the modifiers. This finds the stored rows that can go without changing what those show."""

import bpy
import numpy as np

from ...core.transforms import moved
from ...data import datablock
from ...data.rows import trying_rows
from ...scene.snapshot import snapshot_of

_TOLERANCE = 1e-5  # of the size of the coordinates


def shown_positions(context: bpy.types.Context, obj: bpy.types.Object) -> np.ndarray:
    """Of each stored row, after the modifiers and shape keys."""
    shown, rest = snapshot_of(context).read_own(
        obj, lambda own: (datablock.positions_of(own.data), datablock.rest_of(own.data))
    )
    if np.array_equal(shown, stored := datablock.positions_of(obj.data), equal_nan=True):
        return stored
    if len(shown) == len(stored) and rest and (stored_rest := datablock.rest_of(obj.data)):
        rows = rest.rows_in(stored_rest)
        if rows.min() >= 0 and np.bincount(rows).max() == 1:
            stored[rows] = shown
            return stored
    raise datablock.SplatDataError("its modifiers add or remove splats, so apply those first")


def _outermost(obj: bpy.types.Object) -> np.ndarray:
    """Which rows give it its extent, along its own axes and those of a modifier's origin."""
    positions = datablock.positions_of(obj.data)
    origins = filter(None, (getattr(modifier, "origin", None) for modifier in obj.modifiers))
    spaces = [np.array(origin.matrix_world.inverted_safe() @ obj.matrix_world) for origin in origins]
    is_outermost = np.zeros(len(positions), bool)
    for points in (positions, *(moved(positions, space) for space in spaces)):
        is_outermost[np.nanargmin(points, axis=0)] = is_outermost[np.nanargmax(points, axis=0)] = True
    return is_outermost


def needed_rows(context: bpy.types.Context, obj: bpy.types.Object, keep: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Those to keep, and any that a modifier measures from: Simple Deform spreads its angle over the extent."""
    if not any(modifier.show_viewport for modifier in obj.modifiers):
        return keep
    tolerance = _TOLERANCE * np.abs(np.nan_to_num(shown[keep], posinf=0, neginf=0)).max()
    for rows in (keep, keep | _outermost(obj)):
        with trying_rows(obj, rows):
            after = shown_positions(context, obj)[keep[rows]]
        if np.allclose(after, shown[keep], rtol=0, atol=tolerance, equal_nan=True):
            return rows
    raise datablock.SplatDataError("its modifiers would move the splats that stay, so apply those first")
