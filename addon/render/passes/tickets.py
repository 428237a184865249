"""What travels with a splat's depth through the sort. See shaders/lib/ticket.glsl."""

import numpy as np

from ..device import words

BIN = 32  # pixels a side
INDEX_BITS = 27
_MIDDLE_CODE = 15  # codes are signed, because a word's top byte is
_WEIGHT_OCTAVES = 0.625  # from one code to the next, so that the last holds every bin of the largest picture

DEFINES = {"BIN": BIN, "INDEX_BITS": INDEX_BITS, "MIDDLE_CODE": _MIDDLE_CODE, "WEIGHT_OCTAVES": _WEIGHT_OCTAVES}


def weights_on(tickets: np.ndarray) -> np.ndarray:
    weights = np.rint(np.exp2(_WEIGHT_OCTAVES * np.arange(2 * _MIDDLE_CODE))).astype(np.int32)
    return weights.take((words.restored(tickets) >> INDEX_BITS) + _MIDDLE_CODE, mode="clip")
