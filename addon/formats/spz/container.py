"""The two containers of SPZ: one gzip stream up to version 3, a zstd stream per attribute in version 4."""

import io
import struct
import zlib
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

import numpy as np

from ...core.splats import MAX_DEGREE
from ..common.archives import GZIP_MAGIC
from ..common.errors import TRUNCATED, SplatFileError
from ..common.libraries import require
from ..common.limits import MAX_HEADER_BYTES, check_count
from ..common.progress import Progress

MAGIC = b"NGSP"
HEADER = struct.Struct("<4sIIBBBB")
ANTIALIASED, HAS_EXTENSIONS, HAS_TREE = 1, 2, 0x80  # bits of the header's flags; the last is Spark's
USUAL_BITS = 12  # after the point, in a position
# Our exports have this for their time in the gzip header: a field that every reader skips.
OUR_STAMP = b"SpLa"
MAX_PADDING = 3  # of any value, which aligns a glTF buffer view
LONG_HEADER_BYTES = 32  # version 4 adds where its table of streams starts
CHUNK_BYTES = 1 << 22
OVERLONG = "it expands to more data than its header says"


@dataclass
class Header:
    version: int
    count: int
    degree: int
    fractional_bits: int
    flags: int
    stream_count: int

    @property
    def widths(self) -> dict[str, int]:
        """Bytes per splat of the attributes that are present, in the file's order."""
        widths = {
            "position": 6 if self.version == 1 else 9,
            "opacity": 1,
            "colour": 3,
            "scale": 3,
            "rotation": 3 if self.version < 3 else 4,
            "bands": 3 * self.degree * (self.degree + 2),
            "child_count": 2 if self.flags & HAS_TREE else 0,
            "first_child": 4 if self.flags & HAS_TREE else 0,
        }
        return {name: width for name, width in widths.items() if width}

    @property
    def size(self) -> int:
        return self.count * sum(self.widths.values())


@dataclass
class Packed:
    header: Header
    attributes: dict[str, np.ndarray]  # (count, width) bytes
    extensions: bytes


class _Inflated:
    """One gzip stream. `GzipFile` would take the bytes after it for the start of another."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._inflater = stream, zlib.decompressobj(wbits=31)

    def read(self, size: int) -> bytes:
        parts = []
        while size and not self._inflater.eof:
            stored = self._inflater.unconsumed_tail or self._stream.read(1 << 16)
            parts.append(self._inflater.decompress(stored, size))
            if not (stored or parts[-1] or self._inflater.eof):
                raise SplatFileError(TRUNCATED)
            size -= len(parts[-1])
        return b"".join(parts)


def unpack(stream: BinaryIO, progress: Progress) -> Packed:
    """Memory grows only with the data that is really there, and never past what the header declares."""
    packed = _unpack(stream, progress)
    return _leaves_of(packed) if packed.header.flags & HAS_TREE else packed


def _leaves_of(packed: Packed) -> Packed:
    """The capture itself, from Spark's tree of ever coarser splats, which stores opacities at half their value."""
    attributes = dict(packed.attributes)
    children, first = attributes.pop("child_count").view("<u2")[:, 0], attributes.pop("first_child").view("<u4")[:, 0]
    is_leaf = children == 0
    if (first.astype(np.int64) + children > len(children))[~is_leaf].any():
        raise SplatFileError("it is one chunk of Spark's levels of detail, whose finer splats are in other files")
    attributes = {name: values[is_leaf] for name, values in attributes.items()}
    attributes["opacity"] = np.minimum(2 * attributes["opacity"].astype(np.uint16), 255).astype(np.uint8)
    return Packed(replace(packed.header, count=len(attributes["opacity"])), attributes, packed.extensions)


def _unpack(stream: BinaryIO, progress: Progress) -> Packed:
    length = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    is_gzip = stream.read(2) == GZIP_MAGIC
    stream.seek(0)
    if is_gzip:
        return _unpack_gzip(stream, length, progress)
    header = _read_header(stream)
    if header.version == 4:
        return _unpack_zstd(stream, length, header, progress)
    if length < HEADER.size + header.size:
        raise SplatFileError(TRUNCATED)
    return _read_body(stream, header, progress)


def _read_header(stream: Any) -> Header:
    magic, *fields = HEADER.unpack(_read_exactly(stream, HEADER.size))
    header = Header(*fields)
    if magic != MAGIC:
        raise SplatFileError("its compressed data is not SPZ")
    if not 1 <= header.version <= 4:
        raise SplatFileError(f"it is SPZ version {header.version}, and only 1 to 4 are known")
    if header.degree > MAX_DEGREE:
        raise SplatFileError(f"it has spherical harmonics of degree {header.degree}, and the limit is {MAX_DEGREE}")
    check_count(header.count, "its header claims {count:,} splats, and the limit is {limit:,}")
    return header


def _read_exactly(stream: Any, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        chunk = stream.read(min(CHUNK_BYTES, size - len(data)))
        if not chunk:
            raise SplatFileError(TRUNCATED)
        data += chunk
    return data


def _read_attribute(stream: Any, count: int, width: int) -> np.ndarray:
    return np.frombuffer(_read_exactly(stream, count * width), np.uint8).reshape(count, width)


def _read_body(stream: Any, header: Header, progress: Progress) -> Packed:
    attributes = {}
    for name, width in header.widths.items():
        attributes[name] = _read_attribute(stream, header.count, width)
        progress(sum(array.size for array in attributes.values()) / header.size)
    extensions = stream.read(MAX_HEADER_BYTES) if header.flags & HAS_EXTENSIONS else b""
    if stream.read(1):
        raise SplatFileError(OVERLONG)
    return Packed(header, attributes, extensions)


def _unpack_gzip(stream: BinaryIO, length: int, progress: Progress) -> Packed:
    stream.seek(max(0, length - 12))
    ending = stream.read()
    stream.seek(0)
    try:
        expanded = _Inflated(stream)
        header = _read_header(expanded)
        _check_gzip_length(ending, header)
        return _read_body(expanded, header, progress)
    except zlib.error as error:
        raise SplatFileError("its compressed data is damaged") from error


def _check_gzip_length(ending: bytes, header: Header) -> None:
    """gzip ends in its expanded length modulo 2³², which exposes a cut or a false count without expanding it."""
    slack = MAX_HEADER_BYTES if header.flags & HAS_EXTENSIONS else 0
    for end in range(max(4, len(ending.rstrip(b"\0")) - MAX_PADDING), len(ending) + 1):
        if (int.from_bytes(ending[end - 4 : end], "little") - HEADER.size - header.size) % 2**32 <= slack:
            return
    raise SplatFileError("it is cut short, or expands to another size than its header says")


def _unpack_zstd(stream: BinaryIO, length: int, header: Header, progress: Progress) -> Packed:
    table_start = int.from_bytes(_read_exactly(stream, LONG_HEADER_BYTES - HEADER.size)[:4], "little")
    if not 0 <= table_start - LONG_HEADER_BYTES <= MAX_HEADER_BYTES:
        raise SplatFileError("its header is damaged")
    extensions = bytes(_read_exactly(stream, table_start - LONG_HEADER_BYTES))
    table = list(struct.iter_unpack("<QQ", _read_exactly(stream, 16 * header.stream_count)))
    if [expanded for _, expanded in table] != [header.count * width for width in header.widths.values()]:
        raise SplatFileError("its streams expand to another size than its header says")
    if stream.tell() + sum(stored for stored, _ in table) > length:
        raise SplatFileError(TRUNCATED)

    zstandard = require("zstandard")
    attributes = {}
    for (name, width), (stored, _) in zip(header.widths.items(), table, strict=True):
        try:
            with zstandard.ZstdDecompressor().stream_reader(stream.read(stored)) as expanded:
                attributes[name] = _read_attribute(expanded, header.count, width)
                if expanded.read(1):
                    raise SplatFileError(OVERLONG)
        except zstandard.ZstdError as error:
            raise SplatFileError("its compressed data is damaged") from error
        progress(stream.tell() / length)
    return Packed(header, attributes, extensions if header.flags & HAS_EXTENSIONS else b"")
