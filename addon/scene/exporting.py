"""Merges objects and their instances into one capture, as placed and as modified."""

from collections.abc import Collection
from dataclasses import dataclass, field

import bpy
import numpy as np

from ..core.baking import bake
from ..core.capture import Capture, Vector
from ..core.quaternions import normalise
from ..core.splats import Splats, blocks
from ..core.transforms import upright
from . import datablock, survey
from .datablock import SplatDataError
from .placements import GeometryKey, placements

_USUAL_UP = (0.0, -1.0, 0.0)


@dataclass
class _Source:
    splats: Splats
    stretch: np.ndarray
    antialiased: bool
    ply_up: Vector
    origins: list[np.ndarray]
    matrices: list[np.ndarray] = field(default_factory=list)

    @property
    def total(self) -> int:
        return len(self.splats) * len(self.matrices)


def _drawable(splats: Splats) -> Splats:
    """Edits and modifiers can leave values that no file may hold."""
    normalise(splats.rotation)
    np.abs(splats.scale, out=splats.scale)
    np.clip(splats.opacity, 0, 1, out=splats.opacity)
    finite = np.concatenate([splats[rows].finite_rows() for rows in blocks(len(splats))] or [np.ones(0, bool)])
    return splats if finite.all() else splats[finite]


def _sources(depsgraph: bpy.types.Depsgraph, objects: Collection[bpy.types.Object]) -> list[_Source]:
    found: dict[GeometryKey, _Source] = {}
    for placement in placements(depsgraph):
        if placement.owner not in objects:
            continue
        obj = placement.evaluated
        if placement.key not in found:
            try:
                splats = _drawable(datablock.read_object(obj))
            except SplatDataError as error:
                raise SplatDataError(f"{obj.name} cannot be read, because {error}") from None
            facts = obj.data.splat_layout
            found[placement.key] = _Source(
                splats, datablock.stretch_of(obj.data), facts.antialiased, facts.ply_up[:], survey.origins([obj])
            )
        found[placement.key].matrices.append(placement.matrix)
    return [source for source in found.values() if source.total]


def merged(depsgraph: bpy.types.Depsgraph, objects: Collection[bpy.types.Object], up: Vector | None) -> Capture:
    """In axes where `up` is world +Z. With None, that is the up axis of the PLY files they all came from."""
    sources = _sources(depsgraph, objects)
    if not sources:
        raise SplatDataError("there are no splats among the chosen objects")
    ups = {source.ply_up for source in sources}
    up = up or (ups.pop() if len(ups) == 1 else _USUAL_UP)
    to_file = np.eye(4)
    to_file[:3, :3] = upright(up).T

    notes, offset = [], np.zeros(3)
    if surveyed := [source for source in sources if source.origins]:
        # The first tile's own place goes into the offset too, where it costs no precision.
        origin, shift = surveyed[0].origins[0], np.round(surveyed[0].matrices[0][:3, 3])
        offset, to_file[:3, 3] = to_file[:3, :3] @ (origin + shift), to_file[:3, :3] @ -shift
        if any((source.origins[0] != origin).any() for source in surveyed):
            notes.append("the survey coordinates are those of one of several sites")

    total = sum(source.total for source in sources)
    antialiased = sum(source.total for source in sources if source.antialiased)
    if 0 < antialiased < total:
        notes.append("only some of the captures are antialiased, and a file has one flag")

    is_single = total == len(sources[0].splats)
    whole = sources[0].splats if is_single else Splats.empty(total, max(source.splats.degree for source in sources))
    start = 0
    for source in sources:
        for matrix in source.matrices:
            rows = slice(start, start + len(source.splats))
            if not is_single:
                whole[rows] = source.splats
            bake(whole[rows], to_file @ matrix, source.stretch)
            start = rows.stop
    return Capture(whole, up, 2 * antialiased > total, (offset[0], offset[1], offset[2]), notes)
