"""Moves pictures between numpy and Blender's images. They are RGBA, top row first."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np


def pixels_of(image: bpy.types.Image) -> np.ndarray:
    picture = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(picture.ravel())
    return picture[::-1]


def fill(image: bpy.types.Image, picture: np.ndarray) -> None:
    image.pixels.foreach_set(np.ascontiguousarray(picture[::-1], np.float32).ravel())


@contextmanager
def opened(path: Path) -> Iterator[bpy.types.Image]:
    """With the file's own values."""
    image = bpy.data.images.load(str(path))
    try:
        image.colorspace_settings.is_data, image.alpha_mode = True, "CHANNEL_PACKED"
        yield image
    finally:
        bpy.data.images.remove(image)


def save(picture: np.ndarray, path: Path, settings: bpy.types.Scene, is_data: bool = False) -> None:
    """A premultiplied picture, as that scene saves a render. No transform touches data."""
    image = bpy.data.images.new("Saving", *picture.shape[1::-1], alpha=True, float_buffer=True, is_data=is_data)
    try:
        fill(image, picture)
        image.save_render(str(path), scene=settings)
    finally:
        bpy.data.images.remove(image)
