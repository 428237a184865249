"""What the bytes of SOG's images stand for. Most go through a table with one row for each value."""

import numpy as np

from ..common.json_values import numbers, wrong

BYTES = np.arange(256)


def position_table(meta: dict) -> np.ndarray:
    """(65536, 3) float64. The steps are even in sign(x) ln(1 + |x|)."""
    logarithm = _even_steps(meta, "means", 3, 65536)
    return np.sign(logarithm) * np.expm1(np.abs(logarithm))


def byte_table(meta: dict, version: int, group: str) -> np.ndarray:
    """(256, 3): a range for each channel in version 1, and later one codebook for all."""
    if version == 1:
        return _even_steps(meta, group, 3, 256).astype(np.float32)
    codebook = numbers(meta, group, "codebook")
    if not 0 < len(codebook) <= 256:
        raise wrong(group, "codebook")
    table = np.full(256, np.nan, np.float32)
    table[: len(codebook)] = codebook
    if np.isnan(table[0]):  # the codebook is sorted, so this was minus infinity, which JSON cannot spell
        table[0] = table[1]
    return np.column_stack([table] * 3)


def opacity_table(meta: dict, version: int) -> np.ndarray:
    if version == 1:
        return 1 / (1 + np.exp(-_even_steps(meta, "sh0", 4, 256)[:, 3]))
    # Version 3 goes beyond 1, for splats that stand in for several.
    return BYTES / 255 if version == 2 else (BYTES / 204) ** 2


def to_opacity_bytes(opacity: np.ndarray, version: int) -> np.ndarray:
    return np.rint(255 * opacity.clip(0, 1) if version == 2 else 204 * np.sqrt(opacity.clip(0, 1))).astype(np.uint8)


def look_up(table: np.ndarray, codes: np.ndarray, result: np.ndarray) -> None:
    for channel in range(3):
        result[:, channel] = table[:, channel][codes[:, channel]]


def smallest_three(pixels: np.ndarray) -> np.ndarray:
    """Rotations before version 3. Alpha less 252 tells which of w, x, y and z is left out."""
    stored = (pixels[:, :3] * np.float32(2 / 255) - 1) * np.float32(0.5**0.5)
    largest = np.sqrt(np.maximum(1 - np.einsum("ij,ij->i", stored, stored), 0))
    largest[pixels[:, 3] < 252] = np.nan
    orders = np.array([[3, 0, 1, 2], [0, 3, 1, 2], [0, 1, 3, 2], [0, 1, 2, 3]])
    return np.take_along_axis(np.column_stack([stored, largest]), orders.take(pixels[:, 3] & 3, axis=0), axis=1)


def to_smallest_three(rotation: np.ndarray) -> np.ndarray:
    """(4, n) bytes from (4, n) of unit quaternions."""
    w, x, y, z = np.abs(rotation)
    is_late = np.maximum(y, z) > np.maximum(w, x)
    largest = 2 * is_late + np.where(is_late, z > y, x > w)
    sign = np.sign(np.take_along_axis(rotation, largest[None], axis=0))
    others = np.where(np.arange(3)[:, None] < largest, rotation[:3], rotation[1:]) * sign
    codes = np.rint(127.5 + 127.5 * 2**0.5 * others).clip(0, 255)
    return np.vstack([codes.astype(np.uint8), (252 + largest).astype(np.uint8)])


def exponential_map(pixels: np.ndarray) -> np.ndarray:
    """Rotations in version 3: the axis, with a length of 1 for half a turn."""
    axis = (pixels[:, :3].astype(np.float32) - 128) / 127
    length = np.sqrt(np.einsum("ij,ij->i", axis, axis))
    return np.column_stack([np.cos(np.pi / 2 * length), axis * (np.pi / 2 * np.sinc(length / 2))[:, None]])


def to_exponential_map(rotation: np.ndarray) -> np.ndarray:
    """(3, n) bytes from (4, n) of unit quaternions."""
    w, x, y, z = rotation
    sine = np.maximum(np.sqrt(x * x + y * y + z * z), 1e-20)
    length = np.copysign(np.arctan2(sine, np.abs(w)), w) * (2 / np.pi)
    return np.rint(128 + 127 * length / sine * rotation[1:]).astype(np.uint8)


def _even_steps(meta: dict, group: str, channels: int, steps: int) -> np.ndarray:
    ends = []
    for key in ("mins", "maxs"):
        values = numbers(meta, group, key)
        if (len(values) != 1 and len(values) < channels) or not np.isfinite(values).all():
            raise wrong(group, key)
        ends.append(np.resize(values, channels))
    return ends[0] + (ends[1] - ends[0]) * np.linspace(0, 1, steps)[:, None]
