"""SOG's images, whose bytes are data and not colours."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from .errors import SplatFileError
from .libraries import require
from .sog_files import Files

MAX_BYTES_PER_PIXEL = 8  # twice the raw size


def image_size(files: Files, name: str, most_pixels: int) -> tuple[int, int]:
    """Width and height, without decoding."""
    with _opened(files, name, most_pixels) as image:
        return image.spec().width, image.spec().height


def read_pixels(files: Files, name: str, most_pixels: int, channels: int) -> np.ndarray:
    """(pixels, channels) bytes, row by row."""
    with _opened(files, name, most_pixels) as image:
        pixels = image.read_image(0, 0, 0, min(channels, image.spec().nchannels), "uint8")
    if pixels is None:
        raise _unreadable(name)
    pixels = pixels.reshape(-1, pixels.shape[-1])
    # Encoders leave out an alpha channel that is 255 throughout.
    missing = channels - pixels.shape[1]
    return np.pad(pixels, ((0, 0), (0, missing)), constant_values=255) if missing else pixels


@contextmanager
def _opened(files: Files, name: str, most_pixels: int) -> Iterator[Any]:
    oiio = require("OpenImageIO")
    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)  # or it multiplies the other channels by alpha
    with files.on_disk(name, MAX_BYTES_PER_PIXEL * most_pixels) as path:
        image = oiio.ImageInput.open(str(path), config)
        if image is None:
            _clear_errors(oiio)
            raise _unreadable(name)
        try:
            spec = image.spec()
            if spec.image_pixels() > most_pixels:
                raise SplatFileError(f"{name!r} claims {spec.width} x {spec.height} pixels, far more than it needs")
            if spec.nchannels not in (3, 4) or spec.format != oiio.TypeUInt8:
                raise SplatFileError(f"{name!r} is not an 8-bit RGB or RGBA image")
            yield image
        finally:
            _clear_errors(image)
            image.close()


def _clear_errors(source: Any) -> None:
    """OpenImageIO prints those that nobody has fetched. Their text may quote bytes of the file."""
    with suppress(UnicodeError):
        source.geterror()


def _unreadable(name: str) -> SplatFileError:
    return SplatFileError(f"{name!r} is cut short, damaged or not an image")
