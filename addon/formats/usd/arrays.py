"""pxr's arrays of numbers, as numpy sees them."""

import ctypes
from typing import Any, NamedTuple

import numpy as np

from ..common.libraries import require


class ArrayType(NamedTuple):
    kind: Any  # pxr's class
    scalar: np.dtype
    shape: tuple[int, ...]  # of one element
    is_quaternion: bool  # text has w first, and memory has it last

    def joined(self, pieces: list[np.ndarray]) -> Any:
        """Joins rows in pxr's order, and empties the list meanwhile, so that they are not held twice."""
        end = sum(map(len, pieces))
        array = self.kind(end)
        # pxr lends its memory only for reading, but nothing shares a new array, and FromNumpy is far slower.
        lent = np.asarray(array)
        memory = (ctypes.c_char * lent.nbytes).from_address(lent.ctypes.data)
        rows = np.frombuffer(memory, self.scalar).reshape(lent.shape)
        while pieces:
            piece = pieces.pop()
            rows[end - len(piece) : end] = piece
            end -= len(piece)
        return array


def array_type(name: str) -> ArrayType | None:
    """By a name such as `point3f[]`. None unless its elements are numbers, vectors or quaternions."""
    kind = require("pxr.Sdf").ValueTypeNames.Find(name).type.pythonClass
    if not hasattr(kind, "FromNumpy"):
        return None
    example = np.asarray(kind(1))
    if example.dtype.kind not in "fiu" or example.ndim > 2:
        return None
    return ArrayType(kind, example.dtype, example.shape[1:], name.startswith("quat"))
