"""The depth sort on the CPU."""

from itertools import pairwise

import numpy as np

from . import parallel
from .splats import blocks

_BUCKET = 65536  # keys, which then sort within the processor's cache
_CELL_BITS = 16


def stable_order(keys: np.ndarray) -> np.ndarray:
    """Of unsigned keys. numpy's stable sort is a radix sort up to 16 bits, and far slower beyond."""
    keys = keys - keys.min() if len(keys) else keys
    order = np.argsort(keys.astype(np.uint16), kind="stable")
    for lowest_bit in range(16, int(keys.max(initial=0)).bit_length(), 16):
        order = order.take(
            np.argsort((keys >> keys.dtype.type(lowest_bit)).astype(np.uint16).take(order), kind="stable")
        )
    return order


def _buckets(keys: np.ndarray) -> np.ndarray:
    """A uint8 for each key that rises with it, and that about equally many share."""
    sample = np.sort(keys[:: len(keys) // 4096])
    low, high = sample[0], sample[-1]
    shift = max(int(high - low).bit_length() - _CELL_BITS, 0)
    rank_of_cell = np.searchsorted(
        (sample - low) >> keys.dtype.type(shift), np.arange(1 << _CELL_BITS, dtype=keys.dtype)
    )
    bucket_of_cell = (rank_of_cell * min(len(keys) // _BUCKET, 255) // len(sample)).astype(np.uint8)

    def of(rows: slice) -> np.ndarray:
        return bucket_of_cell.take(((np.clip(keys[rows], low, high) - low) >> keys.dtype.type(shift)).astype(np.intp))

    return np.concatenate(parallel.each(of, list(blocks(len(keys), _BUCKET))))


def large_stable_order(keys: np.ndarray) -> np.ndarray:
    if len(keys) < 4 * _BUCKET:
        return stable_order(keys)
    buckets = _buckets(keys)
    order = np.argsort(buckets, kind="stable")
    starts = np.searchsorted(buckets, np.arange(256, dtype=np.uint8), sorter=order)

    def sort(rows: np.ndarray) -> None:
        rows[:] = rows.take(stable_order(keys.take(rows)))

    parallel.each(sort, [order[start:end] for start, end in pairwise([*starts, len(keys)]) if end > start])
    return order


def ordered_bits(depths: np.ndarray) -> np.ndarray:
    """int32 numbers that sort as these float32 ones do."""
    bits = depths.view(np.int32)
    if bits.min(initial=0) >= 0:  # only an orthographic view sees behind its eye
        return bits
    sign = bits >> 31
    return ((bits & 0x7FFFFFFF) ^ sign) - sign
