"""Render passes in multilayer OpenEXR files, whose layers bpy cannot see."""

import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .common.errors import SplatFileError
from .common.libraries import require

_LETTERS = "RGBUVAXYZWrgba"  # in the order that a pass has them


def has_library() -> bool:
    try:
        require("OpenImageIO")
    except SplatFileError:
        return False
    return True


def _names(file: BinaryIO) -> Iterator[str]:
    while name := b"".join(iter(lambda: file.read(1).strip(b"\0"), b"")):
        yield name.decode(errors="replace")


class Dump:
    """A render that Blender has saved as one part of uncompressed floats.

    Such a file is a plain array, so any rows of one pass can be read alone, also where Blender lacks OpenImageIO.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._channels = path, list[str]()
        self.metadata: dict[str, str] = {}
        with path.open("rb") as file:
            file.seek(8)
            for name in _names(file):
                kind, (length,) = next(_names(file)), struct.unpack("<i", file.read(4))
                if name == "channels":
                    for channel in _names(file):
                        self._channels.append(channel)
                        file.read(16)
                elif name == "dataWindow":
                    left, top, right, bottom = struct.unpack("<4i", file.read(length))
                    self.size = right - left + 1, bottom - top + 1
                elif (value := file.read(length)) and kind == "string" and name != "BlenderMultiChannel":
                    self.metadata[name] = value.decode(errors="replace")
            self._start = file.tell() + 8 * self.size[1]  # after the table of rows

    def passes_of(self, layer: str) -> dict[str, str]:
        """The letters of each pass, by its name."""
        found: dict[str, str] = {}
        for whole, _, letter in (channel.rpartition(".") for channel in self._channels):
            owner, _, name = whole.rpartition(".")
            if owner == layer:
                found[name] = "".join(sorted(found.get(name, "") + letter, key=_LETTERS.find))
        return found

    def read(self, layer: str, name: str, rows: slice = slice(None)) -> np.ndarray:
        """(rows, width, channels), top row first."""
        width, height = self.size
        lines = np.memmap(self._path, "<f4", "r", self._start, (height, 2 + width * len(self._channels)))
        planes = lines[rows, 2:].reshape(-1, len(self._channels), width)  # each row starts with its number and length
        places = [self._channels.index(f"{layer}.{name}.{letter}") for letter in self.passes_of(layer)[name]]
        return np.stack([np.asarray(planes[:, place]) for place in places], axis=-1)

    def channels(self) -> dict[str, np.ndarray]:
        """All of them, such as "ViewLayer.Depth.Z"."""
        layers = dict.fromkeys(channel.rsplit(".", 2)[0] for channel in self._channels)
        return {
            f"{layer}.{name}.{letter}": plane
            for layer in layers
            for name, letters in self.passes_of(layer).items()
            for letter, plane in zip(letters, self.read(layer, name).transpose(2, 0, 1), strict=True)
        }


def write_passes(
    path: Path, channels: Mapping[str, np.ndarray], metadata: Mapping[str, str], codec: str, is_half: bool
) -> None:
    """As a multilayer file. `is_half` applies to colours, as in Blender."""
    oiio = require("OpenImageIO")
    pixels = np.dstack(list(channels.values())).astype(np.float32, copy=False)
    spec = oiio.ImageSpec(pixels.shape[1], pixels.shape[0], len(channels), oiio.FLOAT)
    spec.channelnames = tuple(channels)
    spec.channelformats = tuple(
        oiio.TypeDesc("half" if is_half and name[-1] in "RGBA" else "float") for name in channels
    )
    for name, value in {**metadata, "compression": codec.lower()}.items():
        spec.attribute(name, value)
    output = oiio.ImageOutput.create("openexr")
    if not (output.open(str(path), spec) and output.write_image(pixels) and output.close()):
        raise SplatFileError(f"{path.name} cannot be written ({output.geterror()})")
