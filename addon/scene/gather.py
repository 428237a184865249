"""What a view layer shows: for each distinct set of splats, a derived value and its placed copies."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import bpy
import numpy as np

from ..core.colour import gains
from ..core.crops import CROP
from ..core.splats import Splats
from ..data import datablock
from ..render.inputs import COPY, DISPLAYS
from .geometry_cache import GeometryCache
from .placements import Placement

T = TypeVar("T")


@dataclass
class Shown(Generic[T]):
    value: T
    copies: np.ndarray  # of COPY
    owners: np.ndarray  # for each copy, an index into `Gathered.owners`


class _Row(NamedTuple):
    copy: tuple
    owner: int


def _copy(placement: Placement, first_crop: int) -> tuple:
    shown, mesh = placement.settings, placement.marked
    facts = datablock.stretch_of(mesh), mesh.splat_layout.antialiased
    style = DISPLAYS.index(shown.display), shown.size, shown.opacity, shown.bands
    grade = gains(shown.exposure, shown.tint), shown.saturation
    return placement.matrix, *facts, *style, *grade, first_crop, len(placement.crops)


class Gathered(Generic[T]):
    """All the splats of one view layer, whichever viewport shows them."""

    def __init__(self, depsgraph: bpy.types.Depsgraph, cache: GeometryCache[T]) -> None:
        self.problems: dict[str, str] = {}
        owners: dict[bpy.types.Object, int] = {}
        crops: list[tuple] = []
        found: dict[T, list[_Row]] = defaultdict(list)
        for placement, value in cache.over(depsgraph, self.problems):
            found[value].append(_Row(_copy(placement, len(crops)), owners.setdefault(placement.owner, len(owners))))
            crops += placement.crops
        self.crops = np.array(crops, CROP)
        self.owners = list(owners)
        self._all = [
            Shown(value, np.array([row.copy for row in rows], COPY), np.array([row.owner for row in rows]))
            for value, rows in found.items()
        ]

    def where(self, wanted: Callable[[bpy.types.Object], bool]) -> list[Shown[T]]:
        """The copies whose owner is wanted."""
        keep = np.array([wanted(owner) for owner in self.owners], bool)
        return [
            Shown(shown.value, shown.copies[mask], shown.owners[mask])
            for shown in self._all
            if (mask := keep[shown.owners]).any()
        ]

    def visible(self, view_layer: bpy.types.ViewLayer, viewport: bpy.types.SpaceView3D | None) -> list[Shown[T]]:
        return self.where(lambda owner: owner.visible_get(view_layer=view_layer, viewport=viewport))


class Gatherer(Generic[T]):
    """Walks a depsgraph only after it has changed."""

    def __init__(self, build: Callable[[Splats], T], most_bands: int) -> None:
        self.cache = GeometryCache(build, most_bands)
        self._gathered: dict[int, Gathered[T]] = {}

    def __call__(self, depsgraph: bpy.types.Depsgraph) -> Gathered[T]:
        address = depsgraph.as_pointer()
        if address not in self._gathered:
            self._gathered[address] = Gathered(depsgraph, self.cache)
        return self._gathered[address]

    def forget(self) -> None:
        self._gathered.clear()
