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
from ..ply.properties import POSITION, RGB
from ..ply.rows import check_length, visit_rows

COLMAP_NAMES = ("points3D.bin", "points3D.txt", "points3D.ply")
_POINT = struct.Struct("<8x3d3B8xQ")  # the position, the colour, and the length of the track that follows
_TRACK_ENTRY_BYTES = 8


def read(folder: Path, names: Iterable[object]) -> tuple[np.ndarray, np.ndarray]:
    """Positions and colours, from the first of these files that can be read. Points without a colour are black."""
    for name in names:
        with suppress(SplatFileError, OSError, LookupError, ValueError, OverflowError, struct.error):
            path = sidecar(folder, name)
            reader = {".bin": _binary, ".txt": _text}.get(path.suffix)
            points = np.fromiter(reader(path), (np.float64, 6)) if reader else _ply(path)
            points = points[(np.abs(points) < MAX_DISTANCE).all(axis=1)]
            colours = points[:, 3:]
            return points[:, :3], colours / (255 if colours.max(initial=0) > 1 else 1)
    return np.empty((0, 3)), np.empty((0, 3))


def _binary(path: Path) -> Iterator[list[float]]:
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        (count,), start = struct.unpack_from("<Q", data), 8
        for _ in range(count):
            *point, track = _POINT.unpack_from(data, start)
            start += _POINT.size + track * _TRACK_ENTRY_BYTES
            yield point


def _text(path: Path) -> Iterator[list[float]]:
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        for words in (line.split(maxsplit=7) for line in stream):
            if words and not words[0].startswith("#"):
                yield [*map(float, words[1:4]), *map(float, words[4:7] or "000")]


def _ply(path: Path) -> np.ndarray:
    header = read_header(path)
    check_length(path, header)
    points = np.zeros((header.elements["vertex"].count, 6))

    def store(rows: slice, values: np.ndarray) -> None:
        names = POSITION + RGB if set(RGB) <= set(values.dtype.names or ()) else POSITION
        points[rows, : len(names)] = np.column_stack([values[name] for name in names])

    visit_rows(path, header, "vertex", store, no_progress)
    return points
