"""Merges objects and their instances into one capture, as they are shown, and writes it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np

from ... import formats
from ...core import parallel
from ...core.appearance import Appearance
from ...core.baking import bake
from ...core.capture import USUAL_UP, Capture, Vector
from ...core.decimation import decimating
from ...core.quaternions import normalise
from ...core.splats import ANTIALIASED, MAX_DEGREE, Splats, blocks
from ...core.steps import STEP_ROWS, Steps, between
from ...core.transforms import upright
from ...data import datablock, disk, extras
from ...data.datablock import SplatDataError
from ...data.extension import session
from ...scene.placement import GeometryKey, Placement
from ...scene.snapshot import Snapshot


class NothingShownError(SplatDataError):
    """Which may hold for only some frames of an animation."""


class _Source(NamedTuple):
    splats: Splats
    comments: list[str]
    invalid: int  # how many rows were left out


class _Copy(NamedTuple):
    splats: Splats  # of its data block, shared with the other copies
    keep: np.ndarray | None  # None for all the rows
    total: int
    matrix: np.ndarray
    appearance: Appearance
    facts: datablock.Facts


def _drawable(splats: Splats) -> Splats:
    """Edits and modifiers can leave values that no file may hold."""

    def mend(rows: slice) -> np.ndarray:
        part = splats[rows]
        normalise(part.rotation)
        np.abs(part.scale, out=part.scale)
        np.clip(part.opacity, 0, 1, out=part.opacity)
        return part.finite_rows()

    finite = np.concatenate(parallel.each(mend, list(blocks(len(splats)))) or [np.ones(0, bool)])
    return splats if finite.all() else splats[finite]


def _source(snapshot: Snapshot, obj: bpy.types.Object, placement: Placement, bands: int) -> _Source:
    maker = placement.maker
    captures = filter(datablock.is_splat_object, [maker, *snapshot.inventory.lenders_of(maker)])
    originals = [capture.data for capture in captures]
    if placement.excerpt:
        splats = session().disk_files.splats_of(placement.excerpt, bands, with_extras=True)
    else:
        splats = snapshot.restyled(datablock.read_object(obj, bands, extras.read(obj, originals)), obj, maker)
    if len(blank := np.flatnonzero(splats.opacity == 0)) and not (is_splat := splats.scale[blank].any(axis=1)).all():
        splats = splats[np.delete(np.arange(len(splats)), blank[~is_splat])]  # the vertices of an ordinary mesh
    drawable = _drawable(splats)
    comments = extras.distinct(map(extras.comments_of, originals or [obj.data]))
    return _Source(drawable, comments, len(splats) - len(drawable))


def _sources(snapshot: Snapshot, placements: Sequence[Placement], bands: int) -> dict[GeometryKey, _Source]:
    read = {}
    for each, obj in snapshot.sources(placements):
        try:
            read[each.key] = _source(snapshot, obj, each, bands)
        except SplatDataError as error:
            raise SplatDataError(f"{each.maker.name} cannot be read, because {error}") from None
    return read


def _copies(sources: Mapping[GeometryKey, _Source], placements: Sequence[Placement]) -> Iterator[_Copy]:
    for each in placements:
        for index, matrix in enumerate(each.matrices):
            splats, appearance = sources[each.key].splats, each.appearance(index)
            keep = appearance.kept(splats.position) if len(appearance.crops) else None
            if total := len(splats) if keep is None else int(keep.sum()):
                yield _Copy(splats, keep, total, matrix, appearance, each.facts)


def merged(
    snapshot: Snapshot, objects: Collection[bpy.types.Object], up: Vector | None, bands: int = MAX_DEGREE
) -> Steps[Capture]:
    """In axes where `up` is world +Z. With None, that is the up axis of the PLY files they all came from."""
    placements = [each for each in snapshot.placements if each.owner in objects]
    sources = _sources(snapshot, placements, bands)
    if not (copies := list(_copies(sources, placements))):
        raise NothingShownError("there are no splats among the chosen objects")
    ups = {copy.facts.ply_up for copy in copies}
    up = up or (ups.pop() if len(ups) == 1 else USUAL_UP)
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
    antialiased = all(copy.facts.antialiased for copy in copies)
    if invalid := sum(source.invalid for source in sources.values()):
        notes.append(f"left out {invalid:,} splat{'s' * (invalid != 1)} with an invalid number")

    is_single = len(copies) == 1 and copies[0].keep is None
    whole = copies[0].splats if is_single else Splats.empty(total, max(copy.splats.degree for copy in copies))
    start = 0
    for copy in copies:
        rows = slice(start, start := start + copy.total)
        kept = None if copy.keep is None else np.flatnonzero(copy.keep)
        for some in blocks(copy.total, STEP_ROWS):
            part = slice(rows.start + some.start, rows.start + some.stop)
            yield part.start / total
            if not is_single:
                whole[part] = copy.splats[some if kept is None else kept[some]]
            copy.appearance.bake(whole[part])
            bake(whole[part], to_file @ copy.matrix, copy.facts.stretch)
        if copy.facts.antialiased and not antialiased:
            whole.extras.setdefault(ANTIALIASED, np.zeros(total, bool))[rows] = True
    comments = extras.distinct(source.comments for source in sources.values())
    return Capture(whole, up, antialiased, (offset[0], offset[1], offset[2]), notes, comments)


def check_unread(snapshot: Snapshot, objects: Collection[bpy.types.Object], paths: Iterable[Path]) -> None:
    """Writing over a file that they show would lose it, and apply their placing and their crops twice."""
    makers = {*objects, *(each.maker for each in snapshot.placements if each.owner in objects)}
    targets = {path.resolve() for path in paths}
    for obj in (obj for obj in makers if datablock.is_splat_object(obj) and datablock.is_on_disk(obj.data)):
        if read := next((path for path in disk.paths_of(obj.data) if path.resolve() in targets), None):
            raise SplatDataError(f"{obj.name} is read from {read.name}, so choose another name")


def export(
    snapshot: Snapshot, objects: Collection[bpy.types.Object], path: Path, bands: int = MAX_DEGREE, count: int = 0
) -> Steps[tuple[str, list[str]]]:
    """With at most that many SH bands and, unless 0, splats. Returns what the file holds, and notes on the rest."""
    writer = formats.writer_for(path)
    capture = yield from between(0.05, 0.2, merged(snapshot, objects, writer.up, bands))
    total, start = len(capture.splats), 0.2
    if 0 < count < total:
        capture = replace(capture, splats=(yield from between(start, start := 0.8, decimating(capture.splats, count))))
    notes = yield from between(start, 1, formats.write_in_steps(path, capture))
    left = len(capture.splats)
    return f"{left:,} splat{'s' * (left != 1)}" + f", merged from {total:,}" * (left < total), capture.notes + notes
