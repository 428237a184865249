"""Integers in float textures, which are all that Python can upload. shaders/lib/words.glsl reads them.

A GPU may flush a denormal to zero or change the bits of a NaN. So each integer is moved GAP away from
zero, which makes its bits those of an ordinary float. That leaves room for a top byte from -127 to 126.
"""

import numpy as np

GAP = 1 << 23
TOP_BYTE_STEPS = 126  # the largest magnitude for a signed byte at the top of a word
TOP_HALF_STEPS = 126 * 256 + 255  # and for 16 signed bits there


def from_indices(indices: np.ndarray) -> np.ndarray:
    return indices.astype(np.uint32, copy=False) + np.uint32(GAP)


def to_indices(stored: np.ndarray) -> np.ndarray:
    return stored.view(np.uint32) - np.uint32(GAP)


def store_in_place(words: np.ndarray) -> None:
    """For int32 words of either sign."""
    words += ((words >> 31) | 1) << 23


def restored(stored: np.ndarray) -> np.ndarray:
    """The int32 words that `store_in_place` was given."""
    return stored.view(np.int32) - stored.view(np.int32).clip(-GAP, GAP)
