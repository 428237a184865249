"""Reads a PLY of splats."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from ...core.capture import ONE_MOMENT, Capture, Clip, Vector
from ..common.activation import activate_opacity, activate_scale, normalise_rotation
from ..common.draft import Draft
from ..common.errors import SplatFileError
from ..common.progress import Progress, in_parallel, stage
from ..compressed_ply import reader as compressed_ply
from . import mip_filter, moments
from .binary import has_uncounted_rows
from .comments import Comments, carried
from .extra_columns import ExtraColumns
from .header import read_header
from .properties import POSITION, Layout
from .rows import check_length, visit_rows
from .spelling import usual_names
from .stored_values import Activated, find_activated, find_opaque

SPLAT_PROPERTY = re.compile(rb"(?i)\n\s*property\s+\w+\s+(scal(ar)?_)*(scale_0|f_dc_0|opacity|packed_position)\s")


def recognises(_path: Path, opening: bytes) -> bool:
    return re.match(rb"ply[ \t]*\r?\n", opening) is not None


def shows_splats(opening: bytes) -> bool | None:
    header, end, _ = opening.partition(b"end_header")
    return True if SPLAT_PROPERTY.search(header) else False if end else None


def read(path: Path, progress: Progress) -> Capture:
    header = read_header(path)
    if "vertex" not in header.elements:
        raise SplatFileError("it holds no splats")
    vertex = header.elements["vertex"]
    if any(prop.name == "packed_position" for prop in vertex.properties):
        return compressed_ply.read(path, header, progress)
    vertex.renamed = usual_names(vertex.scalars().names or ())
    comments = Comments(header.comments)
    layout = Layout(vertex.scalars(), comments.is_flat)
    names = set() if comments.is_plain else set(vertex.scalars().names or ())
    motion = moments.motion_of(names)
    filters = sorted(name for name in names if name.lower() == mip_filter.COLUMN)[:1]
    check_length(path, header)
    if not header.is_text and has_uncounted_rows(path, header, "vertex"):
        raise SplatFileError("it holds more splats than its header says")

    draft = comments.draft(vertex.count, layout.bands.degree)
    # These are used up here, so that no export holds them for another reader to apply again.
    applied = {name: np.empty(vertex.count, np.float32) for name in (*filters, *(motion.columns if motion else ()))}
    extras = ExtraColumns(header, layout.names | applied.keys())
    splats, draft.is_flat = draft.splats, layout.is_flat
    draft.notes += layout.notes + extras.notes
    draft.comments = carried(header.comments + header.object_info)

    def store(rows: slice, values: np.ndarray) -> None:
        layout.copy(values, splats[rows])
        extras.copy(rows, values)
        for name, column in applied.items():
            column[rows] = values[name]
        if not motion:
            normalise_rotation(splats.rotation[rows])
        draft.screen(rows)

    def reread_positions(offset: Vector) -> None:
        """A second pass over a survey spares every other file a float64 copy of its positions."""

        def store(rows: slice, values: np.ndarray) -> None:
            for axis, name in enumerate(POSITION):
                splats.position[rows, axis] = values[name].astype(np.float64) - offset[axis]

        visit_rows(path, header, "vertex", store, stage(progress, 0.8, 0.95))

    visit_rows(path, header, "vertex", store, stage(progress, 0, 0.8))
    if not comments.is_plain and (opaque := find_opaque(splats, draft.usable)):
        splats.opacity /= opaque
        layout.is_opacity_linear = True
        draft.notes.append(f"opacities from 0 to {opaque}")
    _activate(draft, layout, Activated() if comments.is_plain else find_activated(splats, draft.usable, layout))
    if filters:
        _filter(draft, applied[filters[0]], layout.axes)
    splats.extras = extras.gathered()
    if not motion:
        return draft.finish(reread_positions, origin=comments.origin)
    draft.notes += moments.settle_conventions(motion, splats, applied)
    clip = _clip_of(draft, motion, applied)
    _keep_one_moment(draft, motion, applied)
    capture = draft.finish(origin=comments.origin)
    capture.clip = clip
    return capture


def _activate(draft: Draft, layout: Layout, activated: Activated) -> None:
    def task(rows: slice) -> None:
        activate_scale(draft.splats.scale[rows, : layout.axes], is_log=not activated.scale)
        activate_opacity(draft.splats.opacity[rows], is_logit=not (activated.opacity or layout.is_opacity_linear))

    in_parallel(task, len(draft.splats))
    draft.notes += activated.notes


def _filter(draft: Draft, width: np.ndarray, axes: int) -> None:
    in_parallel(lambda rows: mip_filter.apply_filter(draft.splats[rows], width[rows], axes), len(width))
    draft.usable &= ~np.isnan(width)
    draft.antialiased = True
    draft.notes.append("Mip-Splatting's 3D filter applied")


def _clip_of(draft: Draft, motion: moments.Motion, columns: dict[str, np.ndarray]) -> Clip:
    rows = np.flatnonzero(draft.usable)
    usable = {name: column[rows] for name, column in columns.items()}
    visible_at = partial(moments.visible_at, motion, draft.splats[rows], usable)
    return Clip(visible_at, moments.span_of(motion, usable), draft.up, draft.offset)


def _keep_one_moment(draft: Draft, motion: moments.Motion, columns: dict[str, np.ndarray]) -> None:
    splats = draft.splats
    time = moments.typical_time(motion, splats, columns)

    def task(rows: slice) -> None:
        part = splats[rows]
        part[:] = motion.at(part, {name: column[rows] for name, column in columns.items()}, time)
        normalise_rotation(part.rotation)
        part.opacity[part.opacity < moments.FAINTEST] = 0
        draft.screen(rows)

    in_parallel(task, len(splats))
    draft.filler = [slice(None)]
    draft.notes.append(f"{ONE_MOMENT} ({motion.trainer}), at time {time:g}")
