"""Turns a view layer into the groups that the renderer draws."""

from collections import defaultdict

import bpy
import numpy as np

from ..render.inputs import COPY, DISPLAYS, Group, Upload
from .geometry_cache import GeometryCache
from .placements import Placement

uploads = GeometryCache(Upload)


def _copy(placement: Placement) -> tuple:
    shown = placement.evaluated.splat_layout
    return placement.matrix, DISPLAYS.index(shown.display), shown.size, shown.opacity, shown.bands


class Gathered:
    """All the splats of one view layer, whichever viewport shows them."""

    def __init__(self, depsgraph: bpy.types.Depsgraph) -> None:
        self.problems: dict[str, str] = {}
        owners: dict[bpy.types.Object, int] = {}
        copies, owned_by = defaultdict(list), defaultdict(list)
        for placement, upload in uploads.over(depsgraph, self.problems):
            kind = upload, placement.evaluated.data.splat_layout.antialiased
            copies[kind].append(_copy(placement))
            owned_by[kind].append(owners.setdefault(placement.owner, len(owners)))
        self._owners = list(owners)
        self._groups = [
            (Group(upload, np.array(rows, COPY), antialiased), np.array(owned_by[upload, antialiased]))
            for (upload, antialiased), rows in copies.items()
        ]

    def visible(self, view_layer: bpy.types.ViewLayer, viewport: bpy.types.SpaceView3D | None) -> list[Group]:
        shown = np.array([owner.visible_get(view_layer=view_layer, viewport=viewport) for owner in self._owners])
        return [
            Group(group.upload, group.copies[shown[owners]], group.antialiased)
            for group, owners in self._groups
            if shown[owners].any()
        ]


_gathered: dict[int, Gathered] = {}


def gathered(depsgraph: bpy.types.Depsgraph) -> Gathered:
    address = depsgraph.as_pointer()
    if address not in _gathered:
        _gathered[address] = Gathered(depsgraph)
    return _gathered[address]


def forget() -> None:
    _gathered.clear()
