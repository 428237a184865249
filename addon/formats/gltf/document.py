"""The GLB and JSON containers of glTF, and the bytes behind their buffer views."""

import base64
import struct
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ..common.errors import TRUNCATED, SplatFileError
from ..common.json_values import parse, wrong
from ..common.sidecars import sidecar
from .members import Json, entry, extensions, member, members

MAGIC = b"glTF"
HEADER = struct.Struct("<4sII")  # magic, version, length
CHUNK = struct.Struct("<I4s")  # length, type
JSON_CHUNK, BINARY_CHUNK = b"JSON", b"BIN\0"
GENERATOR = "Splat Layout"
OTHER_COMPRESSIONS = ("EXT_meshopt_compression", "KHR_meshopt_compression", "KHR_draco_mesh_compression")


class Span(NamedTuple):
    """A range of bytes. Those in a file are read on demand: mapping it would double the memory in use."""

    source: Path | bytes
    start: int
    length: int

    def part(self, start: int, length: int) -> "Span":
        if start + length > self.length:
            raise SplatFileError(TRUNCATED)
        return Span(self.source, self.start + start, length)

    def read(self) -> bytes:
        if isinstance(self.source, bytes):
            return self.source[self.start : self.start + self.length]
        with self.source.open("rb") as stream:
            stream.seek(self.start)
            data = stream.read(self.length)
        if len(data) < self.length:
            raise SplatFileError(TRUNCATED)
        return data


class Document:
    def __init__(self, path: Path) -> None:
        whole = _whole_file(path)
        is_binary = whole.part(0, min(whole.length, len(MAGIC))).read() == MAGIC
        text, self._binary = _chunks(whole) if is_binary else (whole, None)
        self.root: Json = parse(text.read())
        if not isinstance(self.root, dict):
            raise wrong("asset")
        if not member(member(self.root, "asset", dict), "version", str).startswith("2."):
            raise SplatFileError("it is not glTF version 2")
        self._required = set(members(self.root, "extensionsRequired", str))
        self._folder = path.parent
        self._buffers: dict[int, Span] = {}

    def view(self, owner: Json) -> tuple[Span, int]:
        """The bytes of the buffer view that `owner` names, and their stride or 0."""
        view = entry(self.root, "bufferViews", member(owner, "bufferView", int))
        self.check_uncompressed(view)
        index = member(view, "buffer", int)
        if index not in self._buffers:
            self._buffers[index] = self._load_buffer(index)
        span = self._buffers[index].part(member(view, "byteOffset", int, 0), member(view, "byteLength", int))
        return span, member(view, "byteStride", int, 0)

    def check_uncompressed(self, owner: Json) -> None:
        """Unless such an extension is required, the file also holds the plain data."""
        for name in OTHER_COMPRESSIONS:
            if name in extensions(owner) and name in self._required:
                raise SplatFileError(f"its splats are compressed with {name}, which is not supported")

    def _load_buffer(self, index: int) -> Span:
        buffer = entry(self.root, "buffers", index)
        if index == 0 and self._binary is not None and "uri" not in buffer:
            return self._binary
        uri = member(buffer, "uri", str)
        if not uri.startswith("data:"):
            # JSON can spell half a surrogate pair, which no file system takes.
            return _whole_file(sidecar(self._folder, unquote(uri.encode(errors="replace"))))
        try:
            data = base64.b64decode(uri.partition(";base64,")[2], validate=True)
        except ValueError as error:
            raise SplatFileError("its embedded data is damaged") from error
        return Span(data, 0, len(data))


def _whole_file(path: Path) -> Span:
    return Span(path, 0, path.stat().st_size)


def _chunks(whole: Span) -> tuple[Span, Span | None]:
    _, version, length = HEADER.unpack(whole.part(0, HEADER.size).read())
    if version != 2:
        raise SplatFileError("it is not glTF version 2")
    whole = whole.part(0, length)
    kind, text = _chunk(whole, HEADER.size)
    if kind != JSON_CHUNK:
        raise SplatFileError("its JSON is missing")
    if text.start + text.length == length:
        return text, None
    kind, binary = _chunk(whole, text.start + text.length)
    return text, binary if kind == BINARY_CHUNK else None


def _chunk(whole: Span, start: int) -> tuple[bytes, Span]:
    length, kind = CHUNK.unpack(whole.part(start, CHUNK.size).read())
    return kind, whole.part(start + CHUNK.size, length)
