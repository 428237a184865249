"""Render passes in multilayer OpenEXR files, whose layers bpy cannot see."""

from contextlib import closing
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from .common.errors import SplatFileError
from .common.libraries import require


def has_library() -> bool:
    try:
        require("OpenImageIO")
    except SplatFileError:
        return False
    return True


def read_passes(path: Path) -> dict[str, np.ndarray]:
    """Each channel, such as "ViewLayer.Depth.Z", as (height, width), top row first."""
    oiio = require("OpenImageIO")
    image = oiio.ImageInput.open(str(path))
    if image is None:
        raise SplatFileError(f"{path.name} cannot be read ({oiio.geterror()})")
    channels: dict[str, np.ndarray] = {}
    with closing(image):
        for part in takewhile(lambda part: image.seek_subimage(part, 0), count()):  # Blender 5 writes several
            names = image.spec().channelnames
            pixels = image.read_image(part, 0, 0, len(names), "float")
            if pixels is None:
                raise SplatFileError(f"{path.name} cannot be read ({image.geterror()})")
            channels.update(zip(names, pixels.transpose(2, 0, 1), strict=True))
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
