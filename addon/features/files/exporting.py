"""Merges objects and their instances into one capture, as placed, modified, cropped and colour-matched."""

from collections.abc import Collection
from dataclasses import dataclass, field

import bpy
import numpy as np

from ...core.baking import bake
from ...core.capture import Capture, Vector
from ...core.colour import gains, grade
from ...core.crops import CROP, kept
from ...core.quaternions import normalise
from ...core.splats import Splats, blocks
from ...core.transforms import upright
from ...data import datablock, survey
from ...data.datablock import SplatDataError
from ...scene.placements import GeometryKey, Placement, placements

_USUAL_UP = (0.0, -1.0, 0.0)


@dataclass
class _Copy:
    matrix: np.ndarray
    keep: np.ndarray | None  # None for all the rows
    gains: tuple[float, ...]
    saturation: float


@dataclass
class _Source:
    splats: Splats
    stretch: np.ndarray
    antialiased: bool
    ply_up: Vector
    origins: list[np.ndarray]
    copies: list[_Copy] = field(default_factory=list)

    def add(self, placement: Placement) -> None:
        keep = kept(self.splats.position, np.array(placement.crops, CROP)) if placement.crops else None
        shown = placement.settings
        self.copies.append(_Copy(placement.matrix, keep, gains(shown.exposure, shown.tint), shown.saturation))

    @property
    def total(self) -> int:
        return sum(len(self.splats) if copy.keep is None else int(copy.keep.sum()) for copy in self.copies)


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
            facts = placement.marked.splat_layout
            found[placement.key] = _Source(
                splats,
                datablock.stretch_of(placement.marked),
                facts.antialiased,
                facts.ply_up[:],
                survey.origins([placement.marked]),
            )
        found[placement.key].add(placement)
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
    placed = {placement.owner for placement in placements(depsgraph)}
    if disabled := sorted(obj.name for obj in objects if datablock.is_splat_object(obj) and obj not in placed):
        notes.append(f"left out {', '.join(disabled)}, disabled in viewports or without splats")
    if surveyed := [source for source in sources if source.origins]:
        # The first tile's own place goes into the offset too, where it costs no precision.
        origin, shift = surveyed[0].origins[0], np.round(surveyed[0].copies[0].matrix[:3, 3])
        offset, to_file[:3, 3] = to_file[:3, :3] @ (origin + shift), to_file[:3, :3] @ -shift
        if any((source.origins[0] != origin).any() for source in surveyed):
            notes.append("the survey coordinates are those of one of several sites")

    total = sum(source.total for source in sources)
    antialiased = sum(source.total for source in sources if source.antialiased)
    if 0 < antialiased < total:
        notes.append("only some of the captures are antialiased, and a file has one flag")

    is_single = len(sources) == len(sources[0].copies) == 1 and sources[0].copies[0].keep is None
    whole = sources[0].splats if is_single else Splats.empty(total, max(source.splats.degree for source in sources))
    start = 0
    for source in sources:
        for copy in source.copies:
            part = source.splats if copy.keep is None else source.splats[copy.keep]
            rows = slice(start, start + len(part))
            if not is_single:
                whole[rows] = part
            bake(whole[rows], to_file @ copy.matrix, source.stretch)
            grade(whole[rows], copy.gains, copy.saturation)
            start = rows.stop
    return Capture(whole, up, 2 * antialiased > total, (offset[0], offset[1], offset[2]), notes)
