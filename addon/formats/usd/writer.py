"""Writes binary USD, plain or as a .usdz package."""

import struct
import zipfile
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, BinaryIO

from ...core.capture import Capture
from ...core.steps import Steps, between
from ..common.errors import SplatFileError
from .authoring import COLUMNS, PRIM, empty_layer, values_per_splat

MAX_PACKAGE_BYTES = zipfile.ZIP64_LIMIT * 0.95  # pxr reads no ZIP64, which Python uses from there on
_LAYER_NAME = "splats.usdc"
_ALIGNMENT, _ZIP_HEADER_BYTES, _PADDING_FIELD = 64, 30, 0x1986
_COPY_BYTES = 1 << 24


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
    """pxr writes only to a path, and the disk that is to hold the file is the one known to have room."""
    with TemporaryDirectory(prefix=".", suffix=".part", dir=home, ignore_cleanup_errors=True) as folder:
        path = Path(folder, _LAYER_NAME)
        yield from between(0, 0.7, _export(path, capture))
        with path.open("rb") as source:
            for data in iter(partial(source.read, _COPY_BYTES), b""):
                stream.write(data)
                yield 0.7 + 0.3 * source.tell() / path.stat().st_size
    return []


def _export(path: Path, capture: Capture) -> Steps[None]:
    layer = empty_layer(capture)
    for done, column in enumerate(COLUMNS):
        yield done / (2 * len(COLUMNS))
        layer.GetPrimAtPath(PRIM).attributes[column.name].default = column.array(capture.splats)
    yield 0.7
    try:
        is_written = layer.Export(str(path))
    except RuntimeError:  # pxr's errors
        is_written = False
    if not is_written:
        raise SplatFileError("the USD library cannot write it; the disk may be full")
