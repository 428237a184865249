"""COLMAP's cameras.bin and images.bin."""

import os
import struct
from pathlib import Path
from typing import BinaryIO

from ...core.photos import Lens, Photo, Shoot
from ..common.errors import SplatFileError
from . import colmap_models

_CAMERA, _IMAGE, _POINT = "<IiQQ", "<I7dI", "<2dQ"
_MAX_NAME_BYTES = 4096


def read(cameras: Path, images: Path) -> Shoot:
    with cameras.open("rb") as stream:
        lenses = dict(_lens(stream) for _ in range(_count(stream, _CAMERA)))
    with images.open("rb") as stream:
        return Shoot([_photo(stream, lenses) for _ in range(_count(stream, _IMAGE))])


def _truncated(stream: BinaryIO) -> SplatFileError:
    return SplatFileError(f"{Path(stream.name).name} is shorter than its counts say")


def _unpack(stream: BinaryIO, layout: str) -> tuple:
    try:
        return struct.unpack(layout, stream.read(struct.calcsize(layout)))
    except struct.error as error:
        raise _truncated(stream) from error


def _count(stream: BinaryIO, layout: str) -> int:
    """Of records that each begin with `layout`."""
    (count,) = _unpack(stream, "<Q")
    if count * struct.calcsize(layout) > os.fstat(stream.fileno()).st_size - stream.tell():
        raise _truncated(stream)
    return count


def _lens(stream: BinaryIO) -> tuple[int, Lens]:
    lens_id, model_id, width, height = _unpack(stream, _CAMERA)
    model = colmap_models.model_of(model_id)
    return lens_id, colmap_models.lens(model, width, height, _unpack(stream, f"<{model.parameter_count}d"))


def _photo(stream: BinaryIO, lenses: dict[int, Lens]) -> Photo:
    _, *pose, lens_id = _unpack(stream, _IMAGE)
    start = stream.tell()
    name, terminator, _ = stream.read(_MAX_NAME_BYTES).partition(b"\0")
    if not terminator:
        raise SplatFileError("an image's name has no end")
    stream.seek(start + len(name) + 1)
    stream.seek(_count(stream, _POINT) * struct.calcsize(_POINT), os.SEEK_CUR)
    return colmap_models.photo(name.decode(errors="replace"), pose, lens_id, lenses)
