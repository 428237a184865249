"""Replaces a data block's splats with fewer, merged ones."""

import bpy
import numpy as np

from ...core.decimation import merging
from ...core.splats import Splats
from ...core.steps import Steps, between
from ...data import datablock, rows, selection
from ...scene.snapshot import snapshot_of


def _merged(
    context: bpy.types.Context, obj: bpy.types.Object, ratio: float
) -> Steps[tuple[np.ndarray, Splats, np.ndarray] | None]:
    """The rows that stay, their new values, and how far each has moved. None if all would stay."""
    splats = datablock.read_object(obj)
    yield 0.05
    # Vertices with no size and no opacity are there for a modifier, or belong to a joined mesh.
    blank = np.flatnonzero(splats.opacity == 0)
    blank = blank[~splats.scale[blank].any(axis=1)]
    own = np.delete(np.arange(len(splats)), blank)
    if (count := max(round(ratio * len(own)), 1)) >= len(own):
        return None
    apart = selection.hidden_of(obj)[own], snapshot_of(context).appearance_of(obj).kept(splats.position)[own]
    fewer, leaders = yield from between(0.1, 1, merging(splats[own] if len(blank) else splats, count, apart))
    if not len(fewer):
        raise datablock.SplatDataError("none of its splats has finite values")
    kept = np.concatenate([own[leaders], blank])
    if len(blank):
        order = np.argsort(kept)
        kept, fewer = kept[order], Splats.joined([fewer, splats[blank]])[order]
    return kept, fewer, fewer.position - splats.position.take(kept, axis=0)


def decimate(context: bpy.types.Context, obj: bpy.types.Object, ratio: float) -> Steps[None]:
    """Edits the data block, so linked duplicates change too. What is not averaged comes from each merge's leader."""
    mesh = obj.data
    datablock.check_editable(obj)
    rows.check_unbound(mesh)
    if not (merged := (yield from between(0, 0.85, _merged(context, obj, ratio)))):
        return
    kept, fewer, shifts = merged
    keep = np.zeros(len(mesh.vertices), bool)
    keep[kept] = True
    new = {name: values for name, _, values in datablock.columns(fewer)}
    gathered = yield from between(0.85, 0.95, rows.gather_rows(mesh, keep, new))
    rows.keep_rows(mesh, keep, gathered)
    rows.move_shape_keys(mesh, np.s_[:], lambda points: points + shifts)
    datablock.write(mesh, fewer)
