"""The depth sort on the CPU."""

from itertools import pairwise

import numpy as np

from . import parallel

_BUCKET = 65536  # keys, which then sort within the processor's cache
_CELL_BITS = 14


def stable_order(keys: np.ndarray) -> np.ndarray:
    """Of uint32 keys. numpy's stable sort is a radix sort up to 16 bits, and far slower beyond."""
    order = np.argsort(keys.astype(np.uint16), kind="stable")
    if keys.max(initial=0) > 0xFFFF:
        order = order.take(np.argsort((keys >> 16).astype(np.uint16).take(order), kind="stable"))
    return order


def _buckets(keys: np.ndarray) -> np.ndarray:
    """A uint8 for each key that rises with it, and that about equally many share."""
    sample = np.sort(keys[:: len(keys) // 4096])
    low, high = sample[0], sample[-1]
    shift = max(int(high - low).bit_length() - _CELL_BITS, 0)
    rank_of_cell = np.searchsorted((sample - low) >> shift, np.arange(1 << _CELL_BITS))
    bucket_of_cell = rank_of_cell * min(len(keys) // _BUCKET, 255) // len(sample)
    return bucket_of_cell.astype(np.uint8).take((np.clip(keys, low, high) - low) >> shift)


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


def nearest_first(depths: np.ndarray, limit: float) -> np.ndarray:
    """The uint32 indices of the float32 depths below `limit`, in stable ascending order."""
    kept = np.flatnonzero(depths < limit)
    bits = depths.take(kept).view(np.int32)
    if bits.min(initial=0) < 0:  # behind the eye of an orthographic view
        sign = bits >> 31
        bits = (((bits & 0x7FFFFFFF) ^ sign) - sign) ^ np.int32(-(2**31))
    return kept.astype(np.uint32).take(large_stable_order(bits.view(np.uint32)))
