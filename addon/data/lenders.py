"""Gives splats that Geometry Nodes took from another capture the look that they have there.

Nodes pass on only geometry. Each splat's rest position and number tell which capture it came from.
"""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ..core.appearance import Appearance
from ..core.motion.rest import Rest
from ..core.splats import ANTIALIASED, Splats
from . import attributes, datablock, properties
from .inventory import Inventory
from .rows import bound_modifier, keep_rows


class Lender(NamedTuple):
    obj: bpy.types.Object  # which has its splats
    appearance: Appearance
    antialiased: bool  # and the borrowed geometry as a whole is not

    @classmethod
    def of(
        cls, obj: bpy.types.Object, inventory: Inventory, depsgraph: bpy.types.Depsgraph, is_covered: bool
    ) -> "Lender":
        evaluated = obj.evaluated_get(depsgraph)
        appearance = properties.appearance_of(evaluated, crops=inventory.crop_rows(obj, depsgraph))
        # Python cannot reach the point cloud of a hidden object, so the stored splats stand in for an empty mesh.
        source = evaluated if len(evaluated.data.vertices) else obj
        return cls(source, appearance, obj.data.splat_layout.antialiased and not is_covered)

    @property
    def signature(self) -> tuple:
        return tuple(self.appearance.numbers().values()), self.appearance.crops.tobytes(), self.antialiased

    @property
    def is_plain(self) -> bool:
        return self.signature == Lender(self.obj, Appearance(self.appearance.display), False).signature


def _rest_of(obj: bpy.types.Object) -> Rest | None:
    with datablock.points_of(obj) as data:
        return datablock.rest_of(data)


def _restyle(splats: Splats, rest: Rest, own: Rest | None, lenders: Sequence[Lender]) -> np.ndarray:
    """In place. Returns which rows the crops keep."""
    keep, is_open = np.ones(len(splats), bool), rest.rows_in(own) < 0 if own else np.ones(len(splats), bool)
    for obj, appearance, antialiased in lenders:
        if theirs := _rest_of(obj):
            their_rows = rest.rows_in(theirs)
            rows = np.flatnonzero(is_open & (their_rows >= 0))
            is_open[rows], keep[rows] = False, appearance.kept(datablock.positions_of(obj.data))[their_rows[rows]]
            appearance.bake(some := splats[rows])
            if antialiased:
                some.extras[ANTIALIASED] = np.ones(len(rows), bool)
            splats[rows] = some
    return keep


def restyled(splats: Splats, source: bpy.types.Object, maker: bpy.types.Object, lenders: Sequence[Lender]) -> Splats:
    """`source` is what they were read from, and `maker` the original object whose modifiers made that."""
    if not lenders or not (rest := _rest_of(source)):
        return splats
    keep = _restyle(splats, rest, _rest_of(maker) if datablock.is_splat_object(maker) else None, lenders)
    return splats if keep.all() else splats[keep]


def bake(mesh: bpy.types.Mesh, lenders: Sequence[Lender]) -> None:
    """For good, once the nodes have been applied."""
    if not (rest := datablock.rest_of(mesh)):
        return
    keep = _restyle(splats := datablock.read(mesh), rest, None, lenders)
    datablock.write(mesh, splats)
    if ANTIALIASED in splats.extras:
        attributes.write(mesh, ANTIALIASED, "BOOLEAN", splats.extras[ANTIALIASED])
    if not keep.all() and not bound_modifier(mesh):
        keep_rows(mesh, keep)
