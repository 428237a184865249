"""Textures as pictures and as long arrays, to and from numpy."""

import gpu
import numpy as np

from .programs import TABLE_WIDTH, CompileError, Program, drawing_to, is_opengl, raster_state
from .state import Device

_TEXEL_BYTES = {"RGBA32F": 16, "RGBA32UI": 16, "RGBA16F": 8, "RG32UI": 8, "RG32F": 8}  # the others take 4
_WORTH_PROBING = {False: 1_000_000, True: 40_000_000}  # bytes; each probe waits for the GPU

_PROBES = {kind: Program("device/probe", samplers={"probed": kind}) for kind in ("FLOAT_2D", "UINT_2D")}


class GpuMemoryError(RuntimeError):
    pass


def as_array(buffer: gpu.types.Buffer) -> np.ndarray:
    # Before Blender 5, a buffer with several dimensions reports wrong strides.
    buffer.dimensions = int(np.prod(buffer.dimensions))
    return np.asarray(buffer)


class Texture:
    def __init__(
        self, device: Device, size: tuple[int, int], format: str, values: np.ndarray | None = None, brief: bool = False
    ) -> None:
        """`values` are 32-bit words of any type: Blender takes only float buffers, but keeps their bits.

        One that is `brief` serves a single frame, which is not worth a wait to learn whether the GPU refused it.
        """
        self.device, self.size, self.format, self.length = device, size, format, size[0] * size[1]
        data: dict = {}
        first = 0.0
        if values is not None:
            floats = np.ascontiguousarray(values).reshape(-1).view(np.float32)
            data["data"] = gpu.types.Buffer("FLOAT", floats.size, floats)
            first = float(floats[0])
        try:
            self.gpu = gpu.types.GPUTexture(size, format=format, **data)
        except RuntimeError as error:
            raise GpuMemoryError("the GPU is out of memory") from error
        length = self.length * _TEXEL_BYTES.get(format, 4)
        # OpenGL never reports a refusal. It leaves a texture without storage, which reads as zeros.
        if length > _WORTH_PROBING[brief] and is_opengl() and not self._has_storage(first) and can_probe(device):
            raise GpuMemoryError("the GPU is out of memory")
        device.texture_bytes[self] = length

    def _has_storage(self, first: float) -> bool:
        """`first` is its first number, if that is known."""
        answer = Texture(self.device, (1, 1), "RGBA32F")
        try:
            with drawing_to(answer), raster_state():
                _PROBES["UINT_2D" if self.format.endswith("UI") else "FLOAT_2D"].draw(self.device, probed=self)
        except CompileError:
            return False
        width, height, found, _ = answer.read()
        return (width, height) == tuple(self.size) and (abs(first) < 1e-30 or found != 0)

    def read(self) -> np.ndarray:
        self.device.counts["wait"] += 1
        return as_array(self.gpu.read())


def can_probe(device: Device) -> bool:
    """Whether the probe sees the storage of textures too small to be refused."""
    textures = Texture(device, (2, 3), "R32F", np.ones(6, np.float32)), Texture(device, (3, 2), "RG32UI")
    return textures[0]._has_storage(1) and textures[1]._has_storage(0)


def table_size(length: int) -> tuple[int, int]:
    """llvmpipe compiles a shader anew whenever a side of a texture becomes a power of two, or stops being one."""
    if length <= TABLE_WIDTH:
        return 1 << max(length - 1, 0).bit_length(), 1
    rows = -(-length // TABLE_WIDTH)
    return TABLE_WIDTH, rows + (rows > 2 and rows.bit_count() == 1)


def padded_length(length: int) -> int:
    width, height = table_size(length)
    return width * height


def empty_table(device: Device, length: int, format: str) -> Texture:
    return Texture(device, table_size(length), format)


def table_of(device: Device, rows: np.ndarray, brief: bool = False) -> Texture:
    """From (n,), (n, 2) or (n, 4) 32-bit words. Rows already at `padded_length` are not copied."""
    missing = padded_length(len(rows)) - len(rows)
    if missing:
        rows = np.concatenate([rows, np.zeros((missing, *rows.shape[1:]), rows.dtype)])
    format = {(): "R32F", (2,): "RG32F", (4,): "RGBA32F"}[rows.shape[1:]]
    return Texture(device, table_size(len(rows)), format, rows, brief)
