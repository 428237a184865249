"""The points that were triangulated from the photos. They only check the cameras, so a bad file counts as none."""

import mmap
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...core.photos import MAX_DISTANCE
from ..common.errors import SplatFileError
from ..common.progress import no_progress
from ..common.sidecars import sidecar
from ..ply.header import read_header
from ..ply.rows import check_length, visit_rows

COLMAP_NAMES = ("points3D.bin", "points3D.txt", "points3D.ply")
_POINT = struct.Struct("<8x3d11xQ")  # the position, and the length of the track that follows
_TRACK_ENTRY_BYTES = 8


def read(folder: Path, names: Iterable[object]) -> np.ndarray:
    """From the first of these files that can be read."""
    for name in names:
        with suppress(SplatFileError, OSError, LookupError, ValueError, OverflowError, struct.error):
            path = sidecar(folder, name)
            reader = {".bin": _binary, ".txt": _text}.get(path.suffix)
            points = np.fromiter(reader(path), (np.float64, 3)) if reader else _ply(path)
            return points[(np.abs(points) < MAX_DISTANCE).all(axis=1)]
    return np.empty((0, 3))


def _binary(path: Path) -> Iterator[tuple[float, float, float]]:
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        (count,), start = struct.unpack_from("<Q", data), 8
        for _ in range(count):
            x, y, z, track = _POINT.unpack_from(data, start)
            start += _POINT.size + track * _TRACK_ENTRY_BYTES
            yield x, y, z


def _text(path: Path) -> Iterator[tuple[float, float, float]]:
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        for words in (line.split(maxsplit=4) for line in stream):
            if words and not words[0].startswith("#"):
                yield float(words[1]), float(words[2]), float(words[3])


def _ply(path: Path) -> np.ndarray:
    header = read_header(path)
    check_length(path, header)
    points = np.empty((header.elements["vertex"].count, 3))

    def store(rows: slice, values: np.ndarray) -> None:
        points[rows] = np.column_stack([values[axis] for axis in "xyz"])

    visit_rows(path, header, "vertex", store, no_progress)
    return points
