"""PlayCanvas's compressed PLY: the ranges of each chunk of 256 splats, packed splats, then SH as bytes."""

from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...core.capture import Capture, Vector
from ...core.splats import Splats, blocks
from ..common.errors import SplatFileError
from ..common.limits import allocate
from ..common.progress import Progress, no_progress, stage
from ..common.survey import added, offset_note, survey_offset
from ..common.unusable import check_any, drop_unusable, dropped_note, usable_rows
from ..ply.comments import FILLER, OFFSET, Comments, describing, stating
from ..ply.header import Header, header_bytes, scalar_types
from ..ply.properties import Bands, numbered, require
from ..ply.rows import BLOCK_ROWS, check_length, visit_rows
from . import bits
from .order import chunk_order

MAX_DEGREE = 3


def read(path: Path, header: Header, progress: Progress) -> Capture:
    check_length(path, header)
    bands, comments = _checked_bands(header), Comments(header.comments)
    splats = allocate(header.elements["vertex"].count, bands.degree)
    ranges = _read_ranges(path, header)
    offset = added(_recentre(ranges[:, 0]), comments.offset)
    usable = np.empty(len(splats), bool)

    def store_bands(rows: slice, values: np.ndarray) -> None:
        bands.copy(values, splats.sh[rows])
        bits.sh_from_bytes(splats.sh[rows, 1:])

    def store(rows: slice, values: np.ndarray) -> None:
        bits.unpack(values, ranges[np.arange(rows.start, rows.stop) // bits.CHUNK_SIZE], splats[rows])
        usable[rows] = usable_rows(splats[rows])

    if bands.degree:
        visit_rows(path, header, "sh", store_bands, stage(progress, 0, 0.5))
    visit_rows(path, header, "vertex", store, stage(progress, 0.5 if bands.degree else 0, 1))

    notes = bands.notes
    if any(offset):
        notes.append(offset_note(offset))
    if comments.antialiased:
        notes.append("trained with antialiasing")
    if not usable.all():
        notes.append(dropped_note(int(np.count_nonzero(~usable))))
    for rows in comments.filler:
        usable[rows] &= splats.opacity[rows] > 0
    check_any(usable)
    return Capture(drop_unusable(splats, usable), comments.up, comments.antialiased, offset, notes)


def write(stream: BinaryIO, capture: Capture, progress: Progress) -> list[str]:
    splats = capture.splats
    order, filler = chunk_order(splats)
    rest = splats.sh[:, 1 : (MAX_DEGREE + 1) ** 2]
    elements = {
        "chunk": (np.dtype([(name, "<f4") for name in bits.RANGES]), -(-len(order) // bits.CHUNK_SIZE)),
        "vertex": (np.dtype([(name, "<u4") for name in bits.WORDS]), len(order)),
    }
    if splats.degree:
        elements["sh"] = (np.dtype([(name, "u1") for name in numbered("f_rest", rest[0].size)]), len(order))
    comments = describing(capture) + [stating(FILLER, (rows.start, rows.stop)) for rows in filler]
    if any(capture.offset):
        comments.append(stating(OFFSET, capture.offset))

    stream.write(header_bytes(elements, comments))
    _write_chunks(stream, splats, order, filler, stage(progress, 0, 0.5))
    is_clipped = _write_bands(stream, rest, order, stage(progress, 0.5, 1))

    filler_count = len(order) - len(splats)
    notes = {
        f"dropped the SH coefficients beyond degree {MAX_DEGREE}": splats.degree > MAX_DEGREE,
        f"clipped SH coefficients to ±{bits.SH_LIMIT}": is_clipped,
        "the survey offset is only in a comment, which other programs ignore": any(capture.offset),
        f"added {filler_count:,} transparent splats to keep far or very bright ones apart": filler_count,
    }
    return [note for note, applies in notes.items() if applies]


def _declared(header: Header, name: str) -> set[str]:
    return set(scalar_types(header.elements[name]).names or ()) if name in header.elements else set()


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


def _recentre(boxes: np.ndarray) -> Vector:
    """Moving the chunks keeps the detail within them that float32 would lose far from the origin."""
    corners = boxes.reshape(-1, 3)
    finite = np.abs(corners).max(axis=1) <= np.finfo(np.float32).max
    check_any(finite)
    offset = survey_offset(corners, finite)
    boxes -= offset
    return offset


def _write_chunks(stream: BinaryIO, splats: Splats, order: np.ndarray, filler: list[slice], progress: Progress) -> None:
    plain = replace(splats, sh=splats.sh[:, :1])
    words = np.empty((len(order), len(bits.WORDS)), "<u4")  # held back until every range is written
    for rows in blocks(len(order), 64 * bits.CHUNK_SIZE):
        ranges, words[rows] = bits.pack(plain[order[rows]])
        stream.write(ranges.astype("<f4").tobytes())
        progress(rows.stop / len(order))
    for rows in filler:
        words[rows, -1] &= 0xFFFFFF00  # opacity is the lowest byte
    stream.write(words.data)


def _write_bands(stream: BinaryIO, rest: np.ndarray, order: np.ndarray, progress: Progress) -> bool:
    """Returns whether any coefficient was out of range."""
    is_clipped = False
    for rows in blocks(len(order), BLOCK_ROWS):
        sh = rest[order[rows]]
        is_clipped |= bool(np.abs(sh).max(initial=0) > bits.SH_LIMIT)
        stream.write(bits.sh_to_bytes(sh).transpose(0, 2, 1).tobytes())
        progress(rows.stop / len(order))
    return is_clipped
