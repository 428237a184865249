"""Render passes in OpenEXR files.

Python sees neither the Render Result's pixels nor the layers of a loaded image, and not every Blender
has OpenImageIO. So this reads the one kind of file that we ask Blender for: uncompressed scan lines of
floats.
"""

import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .common.errors import SplatFileError
from .common.libraries import require

_MULTI_PART = 0x1000


def _text(stream: BinaryIO) -> str:
    return b"".join(iter(lambda: stream.read(1).strip(b"\0"), b"")).decode(errors="replace")


def _header(stream: BinaryIO) -> dict[str, bytes]:
    attributes = {}
    while name := _text(stream):
        _text(stream)  # the type
        attributes[name] = stream.read(*struct.unpack("<i", stream.read(4)))
    return attributes


def _channel_names(listing: bytes) -> list[str]:
    names = []
    while listing[0]:
        name, _, rest = listing.partition(b"\0")
        names.append(name.decode(errors="replace"))
        listing = rest[16:]
    return names


def read_passes(path: Path) -> dict[str, np.ndarray]:
    """Each channel, such as "ViewLayer.Depth.Z", as (height, width), top row first."""
    channels: dict[str, np.ndarray] = {}
    with path.open("rb") as stream:
        is_multi_part = bool(struct.unpack("<4xi", stream.read(8))[0] & _MULTI_PART)
        headers = list(iter(lambda: _header(stream), {})) if is_multi_part else [_header(stream)]
        windows = [struct.unpack("<4i", header["dataWindow"]) for header in headers]
        offsets = [np.fromfile(stream, "<i8", bottom - top + 1) for _, top, _, bottom in windows]
        for header, (left, _, right, _), lines in zip(headers, windows, offsets, strict=True):
            names = _channel_names(header["channels"])
            pixels = np.empty((len(lines), len(names), right - left + 1), "<f4")
            for line, offset in zip(pixels, lines, strict=True):
                stream.seek(offset + (12 if is_multi_part else 8))
                stream.readinto(line)
            channels.update(zip(names, pixels.transpose(1, 0, 2), strict=True))
    return channels


def write_passes(path: Path, channels: dict[str, np.ndarray], codec: str, is_half: bool) -> None:
    """As a multilayer file. `is_half` applies to colours, as in Blender."""
    oiio = require("OpenImageIO")
    pixels = np.dstack(list(channels.values())).astype(np.float32)
    spec = oiio.ImageSpec(pixels.shape[1], pixels.shape[0], len(channels), oiio.FLOAT)
    spec.channelnames = tuple(channels)
    spec.channelformats = tuple(
        oiio.TypeDesc("half" if is_half and name[-1] in "RGBA" else "float") for name in channels
    )
    spec.attribute("compression", codec.lower())
    output = oiio.ImageOutput.create("openexr")
    if not (output.open(str(path), spec) and output.write_image(pixels) and output.close()):
        raise SplatFileError(f"{path.name} cannot be written ({output.geterror()})")
