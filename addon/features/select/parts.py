"""The geometry that shows a capture's splats, and the stored row that each of those came from."""

from dataclasses import dataclass

import bpy
import numpy as np

from ...data import datablock, selection
from ...data.datablock import SplatDataError
from ...scene.mark_cache import as_shown
from ...scene.placement import Placement
from ...scene.snapshot import Snapshot


@dataclass
class Part:
    placements: list[Placement]  # of one geometry: the object itself, and its instances
    origins: np.ndarray | None  # after modifiers, each splat's stored row or -1

    def stored(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.origins is None else self.origins[rows]

    def shown(self, stored: np.ndarray) -> np.ndarray:
        """A modifier such as Mirror shows a row more than once."""
        return stored if self.origins is None else np.flatnonzero(np.isin(self.origins, stored))


def _origins(snapshot: Snapshot, source: bpy.types.Object, obj: bpy.types.Object) -> np.ndarray:
    with datablock.temporary_mesh(obj) as mesh:
        stored = datablock.rest_of(mesh)
    with datablock.points_of(source) as data:
        shown = datablock.rest_of(data)
        rows = shown.rows_in(stored) if shown and stored else np.full(len(datablock.positions_of(data)), -1)
    return as_shown(snapshot, source, obj, rows)


def parts_of(snapshot: Snapshot, obj: bpy.types.Object, viewport: bpy.types.SpaceView3D | None) -> list[Part]:
    if obj.data.is_editmode:
        raise SplatDataError("it is in Edit Mode")
    datablock.check(obj.data)
    datablock.check_embedded(obj)
    placements = [each for each in snapshot.shown_in(viewport) if each.maker == obj]
    parts = [
        Part(
            [each for each in placements if each.key == first.key],
            None if first.key.part is None else _origins(snapshot, source, obj),
        )
        for first, source in snapshot.sources(placements)
    ]
    traced = [part for part in parts if part.origins is None or (part.origins >= 0).any()]
    if not traced and any(part.origins is not None and len(part.origins) for part in parts):
        raise SplatDataError("its modifiers show splats that it does not store, so apply those first")
    return traced


def selectable(snapshot: Snapshot, obj: bpy.types.Object, viewport: bpy.types.SpaceView3D | None) -> np.ndarray:
    """The stored rows that are neither hidden nor cropped, nor left out by a modifier."""
    if not (parts := {part.placements[0].key: part for part in parts_of(snapshot, obj, viewport)}):
        raise SplatDataError("it shows no splats here")
    is_shown, appearance = np.zeros(len(obj.data.vertices), bool), snapshot.appearance_of(obj)
    for each, source in snapshot.sources(part.placements[0] for part in parts.values()):
        origins = parts[each.key].origins
        is_kept = np.ones(len(is_shown if origins is None else origins), bool)
        if len(appearance.crops):
            with datablock.points_of(source) as data:
                positions = datablock.positions_of(data)
            is_kept = as_shown(snapshot, source, obj, appearance.kept(positions))
        is_shown[is_kept if origins is None else origins[is_kept & (origins >= 0)]] = True
    return is_shown & ~selection.hidden_of(obj)
