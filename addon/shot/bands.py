"""Works on a picture a band of rows at a time, so that a large frame needs few whole copies."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ..core import parallel
from ..core.splats import blocks
from ..render.device.programs import drawing_to
from ..render.device.read_back import readable
from ..render.device.textures import Texture, as_array
from ..render.passes.occluders import Rectangle

MARGIN = 16  # rows; no filter looks farther
_PIXELS, _STRIP = 500_000, 30_000


class Band(NamedTuple):
    rows: slice
    wide: slice  # with the margins

    @property
    def inner(self) -> slice:
        """Its own rows among the wide ones."""
        return slice(self.rows.start - self.wide.start, self.rows.stop - self.wide.start)


def bands_of(size: tuple[int, int]) -> Iterator[Band]:
    width, height = size
    step = max(_PIXELS // width, 4 * MARGIN)
    for top in range(0, height, step):
        bottom = min(top + step, height)
        yield Band(slice(top, bottom), slice(max(top - MARGIN, 0), min(bottom + MARGIN, height)))


def pointwise(convert: Callable[..., np.ndarray], *pictures: np.ndarray) -> np.ndarray:
    """Converts strips of them that fit the processor's cache, on several threads. So it must not call Blender."""
    height, width = pictures[0].shape[:2]
    strips = list(blocks(height, max(_STRIP // width, 1)))
    return np.concatenate(parallel.each(lambda rows: convert(*(each[rows] for each in pictures)), strips))


def read_texture(
    texture: Texture, part: Rectangle, convert: Callable[[np.ndarray, slice], np.ndarray], dtype: DTypeLike = np.float16
) -> np.ndarray:
    """Top row first. `convert` gets each band's pixels and rows."""
    (width, height), whole = part.size, None
    with drawing_to(readable(texture)) as framebuffer:
        for rows, _ in bands_of(part.size):
            found = framebuffer.read_color(
                part.left, part.top - rows.stop, width, rows.stop - rows.start, 4, 0, "FLOAT"
            )
            band = convert(as_array(found).reshape(-1, width, 4)[::-1], rows)
            whole = np.empty((height, *band.shape[1:]), dtype) if whole is None else whole
            whole[rows] = band
    assert whole is not None
    return whole


class Sheet:
    """A picture on disk, which grows downwards."""

    def __init__(self, path: Path, dtype: DTypeLike = np.float32) -> None:
        self._path, self._dtype = path, dtype
        self._row_shape: tuple[int, ...] = ()
        path.write_bytes(b"")

    def append(self, band: np.ndarray) -> None:
        self._row_shape = band.shape[1:]
        with self._path.open("ab") as file:
            file.write(np.ascontiguousarray(band, self._dtype).data)

    def __getitem__(self, rows: slice) -> np.ndarray:
        return np.array(np.memmap(self._path, self._dtype, "r").reshape(-1, *self._row_shape)[rows], np.float32)
