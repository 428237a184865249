"""Merges objects and their instances into one capture, as they are shown."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...core.appearance import Appearance
from ...core.baking import bake
from ...core.capture import Capture, Vector
from ...core.quaternions import normalise
from ...core.splats import Splats, blocks
from ...core.transforms import upright
from ...data import datablock
from ...data.datablock import SplatDataError
from ...scene.placement import Placement
from ...scene.snapshot import Snapshot

_USUAL_UP = (0.0, -1.0, 0.0)


class _Copy(NamedTuple):
    splats: Splats  # of its data block, shared with the other copies
    keep: np.ndarray | None  # None for all the rows
    total: int
    matrix: np.ndarray
    appearance: Appearance
    facts: datablock.Facts


def _drawable(splats: Splats) -> Splats:
    """Edits and modifiers can leave values that no file may hold."""
    normalise(splats.rotation)
    np.abs(splats.scale, out=splats.scale)
    np.clip(splats.opacity, 0, 1, out=splats.opacity)
    finite = np.concatenate([splats[rows].finite_rows() for rows in blocks(len(splats))] or [np.ones(0, bool)])
    return splats if finite.all() else splats[finite]


def _copies(snapshot: Snapshot, placements: Sequence[Placement]) -> Iterator[_Copy]:
    read = {}
    for each, source in snapshot.sources(placements):
        try:
            read[each.key] = _drawable(datablock.read_object(source))
        except SplatDataError as error:
            raise SplatDataError(f"{each.maker.name} cannot be read, because {error}") from None
    for each in placements:
        for index, matrix in enumerate(each.matrices):
            splats, appearance = read[each.key], each.appearance(index)
            keep = appearance.kept(splats.position) if len(appearance.crops) else None
            if total := len(splats) if keep is None else int(keep.sum()):
                yield _Copy(splats, keep, total, matrix, appearance, each.facts)


def merged(snapshot: Snapshot, objects: Collection[bpy.types.Object], up: Vector | None) -> Capture:
    """In axes where `up` is world +Z. With None, that is the up axis of the PLY files they all came from."""
    placements = [each for each in snapshot.placements if each.owner in objects]
    if not (copies := list(_copies(snapshot, placements))):
        raise SplatDataError("there are no splats among the chosen objects")
    ups = {copy.facts.ply_up for copy in copies}
    up = up or (ups.pop() if len(ups) == 1 else _USUAL_UP)
    to_file = np.eye(4)
    to_file[:3, :3] = upright(up).T

    notes, offset, placed = [], np.zeros(3), {each.owner for each in placements}
    if disabled := sorted(obj.name for obj in objects if datablock.is_splat_object(obj) and obj not in placed):
        notes.append(f"left out {', '.join(disabled)}, hidden in viewports or without splats")
    if surveyed := [(copy.facts.survey_origin, copy.matrix) for copy in copies if copy.facts.survey_origin is not None]:
        # The first tile's own place goes into the offset too, where it costs no precision.
        origin, shift = surveyed[0][0], np.round(surveyed[0][1][:3, 3])
        offset, to_file[:3, 3] = to_file[:3, :3] @ (origin + shift), to_file[:3, :3] @ -shift
        if any((other != origin).any() for other, _ in surveyed):
            notes.append("the survey coordinates are those of one of several sites")

    total = sum(copy.total for copy in copies)
    antialiased = sum(copy.total for copy in copies if copy.facts.antialiased)
    if 0 < antialiased < total:
        notes.append("only some of the captures are antialiased, and a file has one flag")

    is_single = len(copies) == 1 and copies[0].keep is None
    whole = copies[0].splats if is_single else Splats.empty(total, max(copy.splats.degree for copy in copies))
    start = 0
    for copy in copies:
        rows = slice(start, start := start + copy.total)
        if not is_single:
            whole[rows] = copy.splats if copy.keep is None else copy.splats[copy.keep]
        copy.appearance.bake(whole[rows])
        bake(whole[rows], to_file @ copy.matrix, copy.facts.stretch)
    return Capture(whole, up, 2 * antialiased > total, (offset[0], offset[1], offset[2]), notes)
