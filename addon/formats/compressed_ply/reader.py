"""Reads a compressed PLY, for the PLY reader, which finds it by its header."""

from pathlib import Path

import numpy as np

from ...core.capture import Capture, Vector
from ..common.errors import SplatFileError
from ..common.progress import Progress, no_progress, stage
from ..ply.comments import Comments, carried
from ..ply.extra_columns import ExtraColumns
from ..ply.header import Header
from ..ply.properties import Bands, require
from ..ply.rows import check_length, visit_rows
from . import bits


def read(path: Path, header: Header, progress: Progress) -> Capture:
    check_length(path, header)
    bands, comments = _checked_bands(header), Comments(header.comments)
    draft = comments.draft(header.elements["vertex"].count, bands.degree)
    extras = ExtraColumns(header, bits.WORDS, ("chunk", "vertex", "sh"))
    draft.notes += bands.notes + extras.notes
    draft.filler = comments.filler
    draft.comments = carried(header.comments + header.object_info)
    splats, ranges = draft.splats, _read_ranges(path, header)

    def store_bands(rows: slice, values: np.ndarray) -> None:
        bands.copy(values, splats.sh[rows])
        bits.sh_from_bytes(splats.sh[rows, 1:])

    def store(rows: slice, values: np.ndarray) -> None:
        bits.unpack(values, ranges[np.arange(rows.start, rows.stop) // bits.CHUNK_SIZE], splats[rows])
        extras.copy(rows, values)
        draft.screen(rows)

    def place(offset: Vector) -> None:
        """Moving the chunks keeps the detail within them that float32 would lose far from the origin."""
        ranges[:, 0] -= offset
        if bands.degree:
            visit_rows(path, header, "sh", store_bands, stage(progress, 0, 0.5))
        visit_rows(path, header, "vertex", store, stage(progress, 0.5 if bands.degree else 0, 1))
        splats.extras = extras.gathered()

    return draft.finish(place, landmarks=ranges[:, 0].reshape(-1, 3))


def _declared(header: Header, name: str) -> set[str]:
    return set(header.elements[name].scalars().names or ()) if name in header.elements else set()


def _checked_bands(header: Header) -> Bands:
    bands, in_chunk = Bands(_declared(header, "sh")), _declared(header, "chunk")
    require(_declared(header, "vertex"), bits.WORDS)
    require(in_chunk, bits.POSITION_RANGE, bits.SCALE_RANGE)
    if not in_chunk.isdisjoint(bits.COLOUR_RANGE):
        require(in_chunk, bits.COLOUR_RANGE)
    require(_declared(header, "sh"), bands.names)
    count = header.elements["vertex"].count
    if header.elements["chunk"].count != -(-count // bits.CHUNK_SIZE):
        raise SplatFileError("its counts of splats and of chunks disagree")
    if bands.degree and header.elements["sh"].count != count:
        raise SplatFileError("its counts of splats and of SH rows disagree")
    return bands


def _read_ranges(path: Path, header: Header) -> np.ndarray:
    ranges = np.zeros((header.elements["chunk"].count, len(bits.RANGES)))
    ranges[:, -3:] = 1  # the older layout has no range for colours
    declared = _declared(header, "chunk")

    def store(rows: slice, values: np.ndarray) -> None:
        for column, name in enumerate(bits.RANGES):
            if name in declared:
                ranges[rows, column] = values[name]

    visit_rows(path, header, "chunk", store, no_progress)
    return ranges.reshape(bits.RANGES_SHAPE)
