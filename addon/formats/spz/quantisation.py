"""SPZ's bytes to activated values, and back. No bit pattern is invalid, except in version 1's positions."""

from math import sqrt

import numpy as np

from ...core.splats import Splats, blocks
from ..common.activation import normalise_rotation
from ..common.progress import Progress, in_parallel
from .container import Packed

COLOUR_STEPS = 0.15 * 255  # per unit of the DC term, which leaves room for colours outside 0..1
BAND_STEPS = 128
SCALE_STEPS = 16  # per unit of the logarithm
LEAST_LOG_SCALE = -10
ROTATION_STEPS = 511 * sqrt(2)  # nine bits reach √½, the most that any but the largest component can be
MAX_FIXED = 2**23 - 1

_SCALES = np.exp(np.arange(256) / SCALE_STEPS + LEAST_LOG_SCALE).astype(np.float32)
_SHIFTS = np.array([20, 10, 0], np.uint32)
_LARGEST = np.array([1, 2, 3, 0])  # SPZ counts components as xyzw; these are their columns in wxyz
_OTHERS = np.array([np.delete(_LARGEST, index) for index in range(4)])


def decode(packed: Packed, splats: Splats, progress: Progress) -> None:
    """Fills `splats`, which have the file's count and degree."""
    header = packed.header

    def task(span: slice) -> None:
        for rows in blocks(span.stop - span.start):
            part = splats[span][rows]
            stored = {name: array[span][rows] for name, array in packed.attributes.items()}
            if header.version == 1:
                part.position[:] = stored["position"].view("<f2")
            else:
                part.position[:] = _signed_24(stored["position"]) * 0.5**header.fractional_bits
            part.opacity[:] = stored["opacity"][:, 0] / 255
            part.sh[:, 0] = (stored["colour"] - 127.5) / COLOUR_STEPS
            part.scale[:] = _SCALES.take(stored["scale"])
            part.rotation[:] = (_from_xyz if header.version < 3 else _from_smallest_three)(stored["rotation"])
            normalise_rotation(part.rotation)
            for index, coefficient in enumerate(part.sh.transpose(1, 0, 2)[1:]):
                # Gathering three bytes as one item is several times faster than one by one.
                coefficient[:] = stored["bands"].view("V3")[:, index].copy().view(np.uint8).reshape(-1, 3)
                coefficient -= 128
                coefficient /= BAND_STEPS

    in_parallel(task, header.count, progress)


def _signed_24(stored: np.ndarray) -> np.ndarray:
    low, middle, high = stored[:, 0::3], stored[:, 1::3], stored[:, 2::3].view(np.int8)
    return high.astype(np.int32) << 16 | middle.astype(np.int32) << 8 | low


def _missing_component(others: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(0, 1 - np.einsum("ij,ij->i", others, others)))


def _from_xyz(stored: np.ndarray) -> np.ndarray:
    xyz = stored / 127.5 - 1
    return np.column_stack([_missing_component(xyz), xyz])


def _from_smallest_three(stored: np.ndarray) -> np.ndarray:
    words = stored.view("<u4")
    fields = words >> _SHIFTS
    others = (fields & 511) / np.where(fields & 512, -ROTATION_STEPS, ROTATION_STEPS)
    rotation = np.repeat(_missing_component(others)[:, None], 4, axis=1)
    np.put_along_axis(rotation, _OTHERS[words[:, 0] >> 30], others, axis=1)
    return rotation


def to_smallest_three(rotation: np.ndarray) -> np.ndarray:
    """(n,) words from unit quaternions."""
    xyzw = rotation[:, _LARGEST]
    largest = np.abs(xyzw).argmax(axis=1)
    others = np.take_along_axis(rotation, _OTHERS[largest], axis=1)
    others *= np.sign(np.take_along_axis(xyzw, largest[:, None], axis=1))  # the largest is taken as positive
    magnitudes = np.minimum(np.rint(np.abs(others) * ROTATION_STEPS), 511).astype(np.uint32)
    fields = magnitudes | (others < 0).astype(np.uint32) << 9
    return (largest.astype(np.uint32) << 30 | np.bitwise_or.reduce(fields << _SHIFTS, axis=1)).astype("<u4")
