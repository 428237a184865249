"""Textures as pictures and as long arrays, to and from numpy."""

import gpu
import numpy as np

from . import stats

TABLE_WIDTH = 8192
INDEX_TAG = 1 << 30  # see shaders/lib/table.glsl

_TEXEL_BYTES = {"RGBA32F": 16, "RGBA32UI": 16, "RGBA16F": 8, "RG32UI": 8, "RG32F": 8}  # the others take 4


class GpuMemoryError(RuntimeError):
    pass


def as_array(buffer: gpu.types.Buffer) -> np.ndarray:
    # Before Blender 5, a buffer with several dimensions reports wrong strides.
    buffer.dimensions = int(np.prod(buffer.dimensions))
    return np.asarray(buffer)


class Texture:
    def __init__(self, size: tuple[int, int], format: str, values: np.ndarray | None = None) -> None:
        """`values` are 32-bit words of any type: Blender takes only float buffers, but keeps their bits."""
        self.size = size
        data = {}
        if values is not None:
            floats = np.ascontiguousarray(values).reshape(-1).view(np.float32)
            data["data"] = gpu.types.Buffer("FLOAT", floats.size, floats)
        try:
            self.gpu = gpu.types.GPUTexture(size, format=format, **data)
        except RuntimeError as error:
            raise GpuMemoryError("the GPU is out of memory") from error
        stats.textures[self] = size[0] * size[1] * _TEXEL_BYTES.get(format, 4)

    def read(self) -> np.ndarray:
        return as_array(self.gpu.read())


def table_size(length: int) -> tuple[int, int]:
    return min(max(length, 1), TABLE_WIDTH), max(-(-length // TABLE_WIDTH), 1)


def padded_length(length: int) -> int:
    width, height = table_size(length)
    return width * height


def empty_table(length: int, format: str) -> Texture:
    return Texture(table_size(length), format)


def table_of(rows: np.ndarray) -> Texture:
    """From (n,) or (n, 4) 32-bit words. Rows already at `padded_length` are not copied."""
    missing = padded_length(len(rows)) - len(rows)
    if missing:
        rows = np.concatenate([rows, np.zeros((missing, *rows.shape[1:]), rows.dtype)])
    return Texture(table_size(len(rows)), "R32F" if rows.ndim == 1 else "RGBA32F", rows)
