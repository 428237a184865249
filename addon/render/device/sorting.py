"""Sorts pairs of a float key and a word. Both sorts are stable, give the same order, and leave out culled keys."""

from typing import NamedTuple

import numpy as np

from ...core.depth_sort import large_stable_order, ordered_bits
from . import scan
from .programs import CULLED, Program
from .scratch import Scratch
from .textures import Texture

RUN = 508  # pairs for each thread; a power of two would have neighbouring threads compete for the same cache lines
DIGIT_BITS = 7

_DEFINES = {"RUN": RUN, "DIGITS": 1 << DIGIT_BITS}
_CONSTANTS = dict.fromkeys(["count", "is_first", "lowest_bit", "lowest_key", "highest_key"], "INT")
_COUNT = Program(
    "sort/count",
    group_size=32,
    defines=_DEFINES,
    constants=_CONSTANTS,
    samplers={"pairs": "FLOAT_2D"} | scan.TOTAL,
    images={"tallies": "RGBA32F"},
)
_SCATTER = Program(
    "sort/scatter",
    group_size=32,
    defines=_DEFINES,
    constants=_CONSTANTS | scan.CONSTANTS,
    samplers={"pairs": "FLOAT_2D"} | scan.SAMPLERS,
    images={"sorted_pairs": "RG32F"},
)


class Keys(NamedTuple):
    """The range of the keys, as `ordered_bits` gives them. Only the bits that differ within it cost a pass."""

    lowest: int
    highest: int
    ignored_bits: int = 0

    @classmethod
    def between(cls, low: float, high: float, ignored_bits: int = 0) -> "Keys":
        """Of the ignored bits, it uses those that cost no further pass."""
        lowest, highest = ordered_bits(np.clip([low, high], -CULLED, CULLED).astype(np.float32)).tolist()
        bits = (highest - lowest).bit_length()
        return cls(lowest, highest, max(bits + (ignored_bits - bits) // DIGIT_BITS * DIGIT_BITS, 0))

    @property
    def digit_starts(self) -> range:
        return range(
            self.ignored_bits, max((self.highest - self.lowest).bit_length(), self.ignored_bits + 1), DIGIT_BITS
        )


def numpy_sort(pairs: np.ndarray, keys: Keys) -> np.ndarray:
    """Of (n, 2) float32."""
    kept = pairs.view(np.uint64).ravel()[pairs[:, 0] < CULLED]
    bits = ordered_bits(kept.view(np.float32)[::2]).clip(keys.lowest, keys.highest) - np.int32(keys.lowest)
    order = large_stable_order(bits.view(np.uint32) >> keys.ignored_bits)
    return kept.take(order).view(np.float32).reshape(-1, 2)


def radix_sort(scratch: Scratch, pairs: Texture, spare: Texture, count: int, keys: Keys) -> tuple[Texture, Texture]:
    """Returns the two tables, the sorted one first. `scan.total` then tells shaders how many pairs are left."""
    threads = -(-count // RUN)
    rows = threads << DIGIT_BITS - 2
    tallies = scratch.table("tallies", rows, "RGBA32F", -(-pairs.length // RUN) << DIGIT_BITS - 2)
    for lowest_bit in keys.digit_starts:
        inputs = {
            "count": count,
            "is_first": int(lowest_bit == keys.ignored_bits),
            "lowest_bit": lowest_bit,
            "lowest_key": keys.lowest,
            "highest_key": keys.highest,
            "pairs": pairs,
        }
        _COUNT.dispatch(scratch.device, threads, **inputs, sums_total=scan.total(scratch), tallies=tallies)
        _SCATTER.dispatch(scratch.device, threads, **inputs, **scan.scan(scratch, tallies, rows), sorted_pairs=spare)
        pairs, spare = spare, pairs
    return pairs, spare
