"""The properties of a PLY that are no part of a splat, such as a label, read and written."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from ..common.columns import listed
from ..common.limits import MAX_EXTRA_COLUMNS
from .header import Header, is_list
from .properties import NORMAL

_PLY_TYPES = ("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8")
_CHANGES_LAYOUT = ("f_rest_", "packed_position")  # a reader would take the file for another kind


class ExtraColumns:
    """Gathers the vertex properties that are not among `used`."""

    def __init__(self, header: Header, used: Collection[str], used_elements: Collection[str] = ("vertex",)) -> None:
        vertex = header.elements["vertex"]
        self._declared = vertex.scalars()
        names = [name for name in self._declared.names or () if name not in used]
        self._columns = {
            name: np.zeros(vertex.count, "f8" if header.is_text else self._declared[name])
            for name in names[:MAX_EXTRA_COLUMNS]
        }
        self._has_normals = False
        others = [name for name, element in header.elements.items() if element.count and name not in used_elements]
        left_out = [*others, *(prop.name for prop in vertex.properties if is_list(prop)), *names[MAX_EXTRA_COLUMNS:]]
        self.notes = [f"left out {listed(left_out)}"] if left_out else []

    def copy(self, rows: slice, values: np.ndarray) -> None:
        for name, column in self._columns.items():
            if name in NORMAL:
                if not np.count_nonzero(values[name]):
                    continue  # as in nearly every file, whose columns then never take up memory
                self._has_normals = True
            column[rows] = values[name]

    def gathered(self) -> dict[str, np.ndarray]:
        kept = {name: column for name, column in self._columns.items() if self._has_normals or name not in NORMAL}
        return {name: _as_declared(column, self._declared[name]) for name, column in kept.items()}


def _as_declared(column: np.ndarray, declared: np.dtype) -> np.ndarray:
    """Text can hold numbers that its declared integer type cannot."""
    cast = column.astype(declared, copy=False)
    return cast if declared.kind == "f" or np.array_equal(cast, column) else column


def as_properties(extras: dict[str, np.ndarray], taken: Collection[str]) -> tuple[dict[str, np.ndarray], list[str]]:
    """Columns with names and types that a header can state, and a note on those that had to be renamed."""
    properties: dict[str, np.ndarray] = {}
    renamed = []
    for name, column in _scalar_columns(extras):
        # Some programs end the header at that word, wherever it stands.
        word = re.sub(r"[\s\0-\x1f\x7f-\x9f]", "_", name).replace("end_header", "end-header")
        is_others = word != name and word in extras
        while is_others or not word or word in taken or word in properties or word.startswith(_CHANGES_LAYOUT):
            word = f"extra_{word}"
            is_others = word in extras
        properties[word] = _in_ply_type(column)
        if word != name:
            renamed.append(word)
    return properties, [f"renamed columns to {listed(renamed)}"] if renamed else []


def _scalar_columns(extras: dict[str, np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
    for name, column in extras.items():
        if column.ndim == 1:
            yield name, column
        else:
            yield from ((f"{name}_{index}", part) for index, part in enumerate(column.T))


def _in_ply_type(column: np.ndarray) -> np.ndarray:
    own = "u1" if column.dtype == bool else column.dtype.str[1:]
    if own not in _PLY_TYPES:
        own = next((kind for kind in ("i4", "u4") if np.array_equal(column.astype(kind), column)), "f8")
    return column.astype(f"<{own}", copy=False)
