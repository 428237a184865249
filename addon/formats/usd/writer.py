"""Writes binary USD, plain or as a .usdz package."""

import struct
import zipfile
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, BinaryIO

import numpy as np

from ...core.capture import Capture
from ...core.steps import Steps, between
from ..common.errors import SplatFileError
from ..common.streaming import write_splats
from . import crate
from .authoring import COLUMNS, PRIM, empty_layer, values_per_splat

MAX_PACKAGE_BYTES = zipfile.ZIP64_LIMIT * 0.95  # pxr reads no ZIP64, which Python uses from there on
_LAYER_NAME = "splats.usdc"
_ALIGNMENT, _ZIP_HEADER_BYTES, _PADDING_FIELD = 64, 30, 0x1986
_BLOCK_BYTES = 1 << 20
_LEAST_STAND_IN = 3  # elements; the layer's own arrays are shorter


def expected_size(count: int, degree: int) -> int:
    return count * 4 * values_per_splat(degree)


def write(stream: BinaryIO, capture: Capture) -> Steps[list[str]]:
    return _write(stream, Path(stream.name).parent, capture)


def write_package(stream: BinaryIO, capture: Capture) -> Steps[list[str]]:
    if (size := expected_size(len(capture.splats), capture.splats.degree)) > MAX_PACKAGE_BYTES:
        raise SplatFileError(f"it would take {size / 2**30:.1f} GB, and a USDZ holds at most 1.9 GB; use .usdc")
    entry, padding = zipfile.ZipInfo(_LAYER_NAME), _ALIGNMENT - _ZIP_HEADER_BYTES - len(_LAYER_NAME) - 4
    entry.extra = struct.pack("<2H", _PADDING_FIELD, padding) + bytes(padding)
    with zipfile.ZipFile(stream, "w") as archive, archive.open(entry, "w") as packed:
        return (yield from _write(packed, Path(stream.name).parent, capture))


def _write(stream: IO[bytes], home: Path, capture: Capture) -> Steps[list[str]]:
    """pxr writes all but the long arrays, which it would copy twice, with no way to stop it."""
    splats, layer, rooms = capture.splats, empty_layer(capture), []
    for length, column in enumerate(COLUMNS, _LEAST_STAND_IN):
        attribute, one = layer.GetPrimAtPath(PRIM).attributes[column.name], column.rows(splats[:1])
        attribute.default = column.array(np.repeat(one[:1], length, axis=0))
        rooms.append(crate.Room(length, len(one) * len(splats), one.nbytes * len(splats)))
    *openings, ending = crate.around(_exported(layer, home), rooms)

    done, total = 0, sum(room.size for room in rooms)
    for opening, column, room in zip(openings, COLUMNS, rooms, strict=True):
        stream.write(opening)
        steps = write_splats(stream, column.rows, splats, _BLOCK_BYTES * len(splats) // room.size)
        yield from between(done / total, (done := done + room.size) / total, steps)
    stream.write(ending)
    return []


def _exported(layer: Any, home: Path) -> bytes:
    """pxr writes only to a path, and the folder that is to hold the file is the one known to be writable."""
    with TemporaryDirectory(prefix=".", suffix=".part", dir=home, ignore_cleanup_errors=True) as folder:
        path = Path(folder, _LAYER_NAME)
        with suppress(RuntimeError):  # pxr's errors
            if layer.Export(str(path)):
                return path.read_bytes()
    raise SplatFileError("the USD library cannot write it; the disk may be full")
