"""The PLY that 3D Gaussian Splatting and its descendants write."""

import re
from pathlib import Path

import numpy as np

from ...core.capture import Capture, Vector
from ...core.splats import Splats
from ..common.activation import activate_opacity, activate_scale, looks_activated, normalise_rotation
from ..common.errors import SplatFileError
from ..common.limits import allocate
from ..common.progress import Progress, in_parallel, stage
from ..common.survey import added, offset_note, survey_offset
from ..common.unusable import check_any, drop_unusable, dropped_note, usable_rows
from ..compressed_ply import reader as compressed_ply
from .binary import has_uncounted_rows
from .comments import Comments
from .header import Header, read_header
from .properties import POSITION, Layout
from .rows import check_length, visit_rows

FLAT_THICKNESS = 1e-7  # the third scale of a 2DGS splat: too thin to see, yet with a finite logarithm


def recognises(_path: Path, opening: bytes) -> bool:
    return re.match(rb"ply[ \t]*\r?\n", opening) is not None


def read(path: Path, progress: Progress) -> Capture:
    header = read_header(path)
    if "vertex" not in header.elements:
        raise SplatFileError("it holds no splats")
    vertex = header.elements["vertex"]
    if any(prop.name == "packed_position" for prop in vertex.properties):
        return compressed_ply.read(path, header, progress)
    layout, comments = Layout(vertex.scalars()), Comments(header.comments)
    check_length(path, header)
    if not header.is_text and has_uncounted_rows(path, header, "vertex"):
        raise SplatFileError("it holds more splats than its header says")

    splats = allocate(vertex.count, layout.bands.degree)
    usable = np.empty(vertex.count, bool)

    def store(rows: slice, values: np.ndarray) -> None:
        part = splats[rows]
        layout.copy(values, part)
        normalise_rotation(part.rotation)
        usable[rows] = usable_rows(part)

    visit_rows(path, header, "vertex", store, stage(progress, 0, 0.8))
    check_any(usable)
    notes = layout.notes

    offset = survey_offset(splats.position, usable, comments.origin)
    if any(offset):
        _reread_positions(path, header, offset, splats.position, stage(progress, 0.8, 0.95))
        usable &= np.isfinite(splats.position).all(axis=1)
    offset = added(offset, comments.offset)
    if any(offset):
        notes.append(offset_note(offset))

    # A property named as linear says nothing about the scales.
    stored_scale = splats.scale[:, : len(layout.scale)]
    is_in_doubt = not (layout.is_opacity_linear or comments.denies_activation)
    activated = is_in_doubt and looks_activated(stored_scale, splats.opacity, usable)
    _activate(splats, layout, activated)
    if activated:
        notes.append("scales and opacities already activated")
    if comments.antialiased:
        notes.append("trained with antialiasing")

    kept = drop_unusable(splats, usable)
    if len(kept) < len(splats):
        notes.append(dropped_note(len(splats) - len(kept)))
    return Capture(kept, comments.up, comments.antialiased, offset, notes)


def _reread_positions(path: Path, header: Header, offset: Vector, position: np.ndarray, progress: Progress) -> None:
    """A second pass over a survey spares every other file a float64 copy of its positions."""

    def store(rows: slice, values: np.ndarray) -> None:
        for axis, name in enumerate(POSITION):
            position[rows, axis] = values[name].astype(np.float64) - offset[axis]

    visit_rows(path, header, "vertex", store, progress)


def _activate(splats: Splats, layout: Layout, already_activated: bool) -> None:
    def task(rows: slice) -> None:
        activate_scale(splats.scale[rows], is_log=not already_activated)
        activate_opacity(splats.opacity[rows], is_logit=not (already_activated or layout.is_opacity_linear))
        if layout.is_flat:
            splats.scale[rows, 2] = FLAT_THICKNESS

    in_parallel(task, len(splats))
