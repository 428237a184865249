"""Reads SPZ, versions 1 to 4."""

import struct
import zlib
from pathlib import Path

import numpy as np

from ...core.baking import bake
from ...core.capture import Capture
from ..common.archives import GZIP_MAGIC
from ..common.draft import Draft
from ..common.errors import SplatFileError
from ..common.progress import Progress, stage
from .container import ANTIALIASED, HAS_TREE, MAGIC, OUR_STAMP, USUAL_BITS, Header, unpack
from .quantisation import decode

UNSTAMPED = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"  # the header that Python's gzip writes with no name and no time
RECORD = struct.Struct("<II")  # an extension's type and length
COORDINATE_SYSTEM, ORBIT_LIMITS = 0xADBE0003, 0xADBE0002
# Where x, y and z point, numbered from 1: left or right, up or down, front or back.
SYSTEMS = (
    *("LDB", "RDB", "LUB", "RUB", "LDF", "RDF", "LUF", "RUF"),
    *("LFD", "RFD", "LFU", "RFU", "LBD", "RBD", "LBU", "RBU"),
)
DIRECTIONS = {"R": (1, 0, 0), "L": (-1, 0, 0), "U": (0, 1, 0), "D": (0, -1, 0), "B": (0, 0, 1), "F": (0, 0, -1)}


def recognises(_path: Path, opening: bytes) -> bool:
    if not opening.startswith(GZIP_MAGIC):
        return opening.startswith(MAGIC)
    try:
        return MAGIC.startswith(zlib.decompressobj(wbits=31).decompress(opening, len(MAGIC)))
    except zlib.error:
        return True  # `read` names the damage


def read(path: Path, progress: Progress) -> Capture:
    with path.open("rb") as stream:
        gzip_header = stream.read(len(UNSTAMPED))
        packed = unpack(stream, stage(progress, 0, 0.5))
    header = packed.header
    stated, notes = _read_extensions(packed.extensions)
    system = stated or "RUB"
    axes = np.array([DIRECTIONS[letter] for letter in system], float)
    draft = Draft(header.count, header.degree, tuple(axes[:, 1].tolist()), bool(header.flags & ANTIALIASED))
    draft.states_up = bool(stated) or _is_ours(gzip_header, header)
    draft.notes = notes + ["the finest of Spark's levels of detail"] * bool(header.flags & HAS_TREE)
    decode(packed, draft.splats, stage(progress, 0.5, 1))
    del packed
    if np.linalg.det(axes) < 0:
        bake(draft.splats, np.diag([-1.0, 1, 1, 1]))
        draft.notes.append(f"left-handed axes ({system}) mirrored along X")
    return draft.finish()


def _is_ours(gzip_header: bytes, header: Header) -> bool:
    """Other writers often leave a capture as it was trained. Version 0.1.0 had no stamp, but finer positions."""
    is_early = gzip_header == UNSTAMPED and header.version == 3 and header.fractional_bits > USUAL_BITS
    return (gzip_header.startswith(GZIP_MAGIC) and gzip_header[4:8] == OUR_STAMP) or is_early


def _read_extensions(records: bytes) -> tuple[str, list[str]]:
    """The coordinate system if one is named, and a note if some record is not understood."""
    system, notes, start = "", [], 0
    while start + RECORD.size <= len(records):
        kind, length = RECORD.unpack_from(records, start)
        start += RECORD.size + length
        if start > len(records):
            break
        if kind == COORDINATE_SYSTEM:
            number = int.from_bytes(records[start - length : start], "little")
            if number > len(SYSTEMS):
                raise SplatFileError("it names an unknown coordinate system")
            system = SYSTEMS[number - 1] if number else system
        elif kind != ORBIT_LIMITS:
            notes = ["unknown SPZ extensions ignored"]
    if start != len(records):
        raise SplatFileError("its extensions are damaged")
    return system, notes
