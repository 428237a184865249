"""glTF's typed views of a buffer: strided, normalised or sparse."""

import numpy as np

from ...core.splats import blocks
from ..common.json_values import wrong
from .document import Document, Span
from .members import Json, entry, member

UNSIGNED_BYTE, FLOAT = 5121, 5126
COMPONENTS = {5120: "i1", UNSIGNED_BYTE: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", FLOAT: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
MAX_STRIDE = 252


class Accessor:
    """Making one checks that the file holds its data, and reads none of it."""

    def __init__(self, document: Document, index: int, types: tuple[str, ...]) -> None:
        accessor = entry(document.root, "accessors", index)
        if member(accessor, "type", str) not in types:
            raise wrong("type")
        self.count: int = member(accessor, "count", int)
        self.width = WIDTHS[accessor["type"]]
        self.dtype = _component(accessor)
        self.is_normalised: bool = member(accessor, "normalized", bool, False)
        self._row_bytes = self.width * self.dtype.itemsize
        self.stored_count = 0  # the other rows are zeros that take no room in the file

        self._sparse: tuple[Span, np.dtype, Span] | None = None
        if "sparse" in accessor:
            sparse = member(accessor, "sparse", dict)
            self.stored_count = member(sparse, "count", int)
            indices = member(sparse, "indices", dict)
            index_type = _component(indices)
            self._sparse = (
                _span(document, indices, self.stored_count * index_type.itemsize),
                index_type,
                _span(document, member(sparse, "values", dict), self.stored_count * self._row_bytes),
            )

        self._dense: Span | None = None
        if "bufferView" in accessor and self.count:
            self._stride = document.view(accessor)[1] or self._row_bytes
            if not self._row_bytes <= self._stride <= MAX_STRIDE:
                raise wrong("byteStride")
            self._dense = _span(document, accessor, self._extent(self.count))
            self.stored_count = self.count

    def fill(self, target: np.ndarray) -> None:
        """`target` is (count, width)."""
        for rows in blocks(self.count, 65536):
            if self._dense is None:
                target[rows] = 0
                continue
            count = rows.stop - rows.start
            data = self._dense.part(rows.start * self._stride, self._extent(count)).read()
            strides = (self._stride, self.dtype.itemsize)
            target[rows] = self._values(np.ndarray((count, self.width), self.dtype, data, strides=strides))
        if self._sparse:
            index_span, index_type, value_span = self._sparse
            indices = np.frombuffer(index_span.read(), index_type)
            check_indices(indices, self.count)
            target[indices] = self._values(np.frombuffer(value_span.read(), self.dtype).reshape(-1, self.width))

    def read(self, dtype: np.dtype | type = np.float32) -> np.ndarray:
        values: np.ndarray = np.empty((self.count, self.width), dtype)
        self.fill(values)
        return values

    def _extent(self, count: int) -> int:
        return (count - 1) * self._stride + self._row_bytes

    def _values(self, stored: np.ndarray) -> np.ndarray:
        if not self.is_normalised or self.dtype.kind == "f":
            return stored
        return np.maximum(stored / np.iinfo(self.dtype).max, -1)


def check_indices(indices: np.ndarray, count: int) -> None:
    if indices.dtype.kind != "u" or (indices.size and int(indices.max()) >= count):
        raise wrong("indices")


def _component(owner: Json) -> np.dtype:
    code = member(owner, "componentType", int)
    if code not in COMPONENTS:
        raise wrong("componentType")
    return np.dtype(COMPONENTS[code])


def _span(document: Document, owner: Json, length: int) -> Span:
    return document.view(owner)[0].part(member(owner, "byteOffset", int, 0), length)
