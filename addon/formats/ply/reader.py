"""Reads a PLY of splats."""

import re
from pathlib import Path

import numpy as np

from ...core.capture import Capture, Vector
from ...core.splats import Splats
from ..common.activation import FLAT_THICKNESS, activate_opacity, activate_scale, looks_activated, normalise_rotation
from ..common.draft import Draft
from ..common.errors import SplatFileError
from ..common.progress import Progress, in_parallel, stage
from ..compressed_ply import reader as compressed_ply
from .binary import has_uncounted_rows
from .comments import Comments, carried
from .extra_columns import ExtraColumns
from .header import read_header
from .properties import POSITION, Layout
from .rows import check_length, visit_rows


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

    draft = Draft(vertex.count, layout.bands.degree, comments.up, comments.antialiased)
    extras = ExtraColumns(header, layout.names)
    splats, draft.notes, draft.offset = draft.splats, layout.notes + extras.notes, comments.offset
    draft.comments = carried(header.comments + header.object_info)

    def store(rows: slice, values: np.ndarray) -> None:
        layout.copy(values, splats[rows])
        extras.copy(rows, values)
        normalise_rotation(splats.rotation[rows])
        draft.screen(rows)

    def reread_positions(offset: Vector) -> None:
        """A second pass over a survey spares every other file a float64 copy of its positions."""

        def store(rows: slice, values: np.ndarray) -> None:
            for axis, name in enumerate(POSITION):
                splats.position[rows, axis] = values[name].astype(np.float64) - offset[axis]

        visit_rows(path, header, "vertex", store, stage(progress, 0.8, 0.95))

    visit_rows(path, header, "vertex", store, stage(progress, 0, 0.8))
    # A property named as linear says nothing about the scales.
    is_in_doubt = not (layout.is_opacity_linear or comments.denies_activation)
    activated = is_in_doubt and looks_activated(splats.scale[:, : len(layout.scale)], splats.opacity, draft.usable)
    _activate(splats, layout, activated)
    if activated:
        draft.notes.append("scales and opacities already activated")
    splats.extras = extras.gathered()
    return draft.finish(reread_positions, origin=comments.origin)


def _activate(splats: Splats, layout: Layout, already_activated: bool) -> None:
    def task(rows: slice) -> None:
        activate_scale(splats.scale[rows], is_log=not already_activated)
        activate_opacity(splats.opacity[rows], is_logit=not (already_activated or layout.is_opacity_linear))
        if layout.is_flat:
            splats.scale[rows, 2] = FLAT_THICKNESS

    in_parallel(task, len(splats))
