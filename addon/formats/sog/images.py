"""SOG's images, whose bytes are data and not colours."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ..common.errors import SplatFileError
from ..common.libraries import require
from .files import Files

MAX_BYTES_PER_PIXEL = 8  # twice the raw size
UNASSOCIATED = "oiio:UnassociatedAlpha"


def image_size(files: Files, name: str, most_pixels: int) -> tuple[int, int]:
    """Width and height, without decoding."""
    with files.on_disk(name, MAX_BYTES_PER_PIXEL * most_pixels) as path, _opened(path, name, most_pixels) as image:
        return image.spec().width, image.spec().height


def read_pixels(files: Files, name: str, most_pixels: int, channels: int) -> np.ndarray:
    """(pixels, channels) bytes, row by row."""
    with files.on_disk(name, MAX_BYTES_PER_PIXEL * most_pixels) as path:
        with _opened(path, name, most_pixels) as image:
            pixels = _decode(image, name, channels)
            is_premultiplied = _premultiplies(image)
        if is_premultiplied:
            with _without_alpha(path) as copy, _opened(copy, name, most_pixels) as image:
                if image.spec().nchannels != 3:
                    raise _unreadable(name)
                pixels[:, :3] = _decode(image, name, 3)
    return pixels


def _decode(image: Any, name: str, channels: int) -> np.ndarray:
    pixels = image.read_image(0, 0, 0, min(channels, image.spec().nchannels), "uint8")
    if pixels is None:
        raise _unreadable(name)
    pixels = pixels.reshape(-1, pixels.shape[-1])
    # Encoders leave out an alpha channel that is 255 throughout.
    missing = channels - pixels.shape[1]
    return np.pad(pixels, ((0, 0), (0, missing)), constant_values=255) if missing else pixels


def _premultiplies(image: Any) -> bool:
    """OpenImageIO 2.5 multiplies WebP by alpha even when asked not to, and only 3.1 confirms that it does not."""
    spec = image.spec()
    return image.format_name() == "webp" and spec.nchannels == 4 and not spec.get_int_attribute(UNASSOCIATED)


@contextmanager
def _without_alpha(path: Path) -> Iterator[Path]:
    """A copy of a WebP whose header denies that it has alpha, which leaves nothing to multiply by."""
    data = bytearray(path.read_bytes())
    data[20 if data[12:16] == b"VP8X" else 24] &= ~0x10  # the flag in the extended or the lossless header
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder, "opaque.webp")
        copy.write_bytes(data)
        yield copy


@contextmanager
def _opened(path: Path, name: str, most_pixels: int) -> Iterator[Any]:
    oiio = require("OpenImageIO")
    config = oiio.ImageSpec()
    config.attribute(UNASSOCIATED, 1)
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
