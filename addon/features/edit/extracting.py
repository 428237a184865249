"""Extract as Prop."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import bpy
import numpy as np
from mathutils import Matrix

from ...data import datablock, rows, selection
from ...data.objects import select_only
from ..crop import deformed
from . import editing, geometry
from .piece import Piece
from .trimming import trimmed


def _take_out(context: bpy.types.Context, obj: bpy.types.Object, count: int) -> None:
    """The selected rows, of which `count` are shown, and so that the others stay where they are shown."""
    datablock.check_editable(obj)
    rows.check_unbound(obj.data)
    needed = keep = ~selection.selection_of(obj)
    if keep.any() and any(modifier.show_viewport for modifier in obj.modifiers):
        needed = deformed.needed_rows(context, obj, keep, deformed.shown_positions(context, obj))
        if count != np.count_nonzero(~keep):
            raise datablock.SplatDataError("its modifiers change the selection, so apply those first")
    if obj.data.users > 1:  # its linked duplicates get no prop, so they keep their splats
        obj.data = obj.data.copy()
    editing.keep_only(obj, needed)
    if (is_blank := ~keep[needed]).any():
        rows.blank_rows(obj.data, is_blank)
        selection.select(obj, np.zeros_like(is_blank))


@contextmanager
def trimmed_selection(obj: bpy.types.Object) -> Iterator[int]:
    """Gives how many splats it deselected. A failure selects them again."""
    editing.selected_rows(obj)
    before = selection.selection_of(obj)
    selection.select(obj, thing := trimmed(datablock.read_object(obj, most_bands=0), before))
    with ExitStack() as on_failure:
        on_failure.callback(selection.select, obj, before)
        yield int(np.count_nonzero(before & ~thing))
        on_failure.pop_all()


def extract(context: bpy.types.Context, obj: bpy.types.Object, keep: bool) -> bpy.types.Object:
    """Returns the prop, which is then the only selected object."""
    editing.selected_rows(obj)
    piece = Piece.selected_in(context, obj)
    base = geometry.base_of(piece.shown_points())
    if not keep:
        _take_out(context, obj, len(piece.splats))
    prop = piece.add(context, f"{obj.name} Prop", Matrix.Translation(base), stays_selected=False)
    select_only(context, [prop])
    return prop
