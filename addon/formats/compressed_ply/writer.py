"""Writes a compressed PLY."""

from typing import BinaryIO

import numpy as np

from ...core.capture import Capture
from ...core.splats import Splats, blocks
from ...core.steps import Steps, between, in_rounds
from ..common.fixed_rows import BLOCK_ROWS
from ..common.interleaving import copy_sh
from ..common.losses import commented_offset
from ..common.progress import ROWS_PER_TASK
from ..common.streaming import write_rows
from ..ply.comments import FILLER, OFFSET, describing, stating
from ..ply.header import header_bytes
from ..ply.properties import numbered
from . import bits
from .order import chunk_order


def expected_size(count: int, degree: int) -> float:
    return count * (4 * len(bits.WORDS) + 4 * len(bits.RANGES) / bits.CHUNK_SIZE + 3 * ((degree + 1) ** 2 - 1))


def write(stream: BinaryIO, capture: Capture) -> Steps[list[str]]:
    splats = capture.splats
    order, filler = chunk_order(splats)
    rest = splats.sh[:, 1:]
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
    yield from between(0.2, 0.6, _write_chunks(stream, splats, order, filler))
    is_clipped = splats.degree and (yield from between(0.6, 1, _write_bands(stream, rest, order)))

    filler_count = len(order) - len(splats)
    notes = {
        f"clipped SH coefficients to ±{bits.SH_LIMIT}": is_clipped,
        f"added {filler_count:,} transparent splats to keep far or very bright ones apart": filler_count,
    }
    return [note for note, applies in notes.items() if applies] + commented_offset(capture)


def _write_chunks(stream: BinaryIO, splats: Splats, order: np.ndarray, filler: list[slice]) -> Steps[None]:
    words = np.empty((len(order), len(bits.WORDS)), "<u4")  # held back until every range is written
    arrays = (splats.position, splats.scale, splats.rotation, splats.opacity, splats.sh[:, 0])
    contiguous = list(map(np.ascontiguousarray, arrays))  # or each take would copy them

    def packed(rows: slice) -> np.ndarray:
        position, scale, rotation, opacity, dc = (array.take(order[rows], axis=0) for array in contiguous)
        ranges, words[rows] = bits.pack(Splats(position, scale, rotation, opacity, dc[:, None]))
        return ranges.astype("<f4")

    yield from write_rows(stream, packed, len(order), 64 * bits.CHUNK_SIZE)
    for rows in filler:
        words[rows, -1] &= 0xFFFFFF00  # opacity is the lowest byte
    stream.write(words.data)


def _write_bands(stream: BinaryIO, rest: np.ndarray, order: np.ndarray) -> Steps[bool]:
    """Returns whether any coefficient was out of range. Sorting whole rows of bytes is far faster than the floats."""
    stored = np.empty((len(rest), 3, rest.shape[1]), np.uint8)

    def store(span: slice) -> float:
        largest = 0.0
        for rows in blocks(span.stop - span.start, BLOCK_ROWS):
            copy_sh(bits.sh_to_bytes(sh := rest[span][rows]), stored[span][rows].transpose(0, 2, 1))
            largest = max(largest, sh.max(), -sh.min())
        return largest

    largest = yield from between(0, 0.7, in_rounds(store, list(blocks(len(rest), ROWS_PER_TASK))))
    sorting = write_rows(stream, lambda rows: stored.take(order[rows], axis=0), len(order), 4 * BLOCK_ROWS)
    yield from between(0.7, 1, sorting)
    return max(largest) > bits.SH_LIMIT
