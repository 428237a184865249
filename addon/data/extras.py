"""What a capture carries besides its splats: extra columns as point attributes, and its file's comments."""

import json
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

import bpy
import numpy as np

from ..core.splats import MAX_DEGREE, Splats
from . import attributes, datablock
from .selection import HIDDEN, SELECTED

COMMENTS = "comments"
_SOURCES = "extra_columns"  # JSON: for each attribute, the name and type of the column that it came from

_RENAMED = "ply:"  # before a name that is taken
_EXACT = ".exact:"  # before the hidden twin that holds, as float64, what 32 bits cannot
_LONGEST = 63 - len(_EXACT)  # in bytes, in Blender 4
_OURS = frozenset(name for name, _, _ in datablock.columns(Splats.empty(0, MAX_DEGREE))) | {SELECTED, HIDDEN}
# Blender refuses these on points, or rewrites them, or gives them a meaning.
_BLENDERS = frozenset(
    {"id", "material_index", "sharp_face", "sharp_edge", "uv_seam", "custom_normal", "rest_position", "velocity"}
    | {"crease_vert", "crease_edge", "bevel_weight_vert", "bevel_weight_edge", "freestyle_edge", "freestyle_face"}
)


def comments_of(mesh: bpy.types.Mesh) -> list[str]:
    """The user may have set the property to one text, or to anything else."""
    stored = mesh.get(COMMENTS)
    return [text for text in (stored if isinstance(stored, list) else [stored]) if isinstance(text, str)]


def set_comments(mesh: bpy.types.Mesh, comments: Sequence[str]) -> None:
    if comments:
        mesh[COMMENTS] = list(comments)
    else:
        mesh.pop(COMMENTS, None)


def inherit(mesh: bpy.types.Mesh, others: Iterable[Mapping[str, Any]]) -> None:
    """Takes on the comments and column types of meshes that were joined into it, as `properties_of` gave them."""
    everyone = [properties_of(mesh), *others]
    set_comments(mesh, distinct(each.get(COMMENTS, []) for each in everyone))
    if sources := dict(ChainMap(*map(_sources_of, everyone))):
        _set_sources(mesh, sources)


def properties_of(mesh: bpy.types.Mesh) -> dict[str, Any]:
    """Those of its custom properties that this module keeps."""
    found = {COMMENTS: comments_of(mesh), _SOURCES: mesh.get(_SOURCES)}
    return {key: value for key, value in found.items() if value and isinstance(value, list | str)}


def distinct(texts: Iterable[list[str]]) -> list[str]:
    """The lines of each text that no earlier one has. A text may repeat its own."""
    lines: list[str] = []
    earlier: set[str] = set()
    for text in texts:
        lines += [line for line in text if line not in earlier]
        earlier.update(text)
    return lines


def write(mesh: bpy.types.Mesh, columns: Mapping[str, np.ndarray]) -> dict[str, str]:
    """Adds columns of one number for each vertex. Returns the attributes' names, for those that differ."""
    sources, renamed = _sources_of(mesh), {}
    for name, column in columns.items():
        stored = next(free for free in _names_for(name) if free not in mesh.attributes)
        kind = {"b": "BOOLEAN", "f": "FLOAT"}.get(column.dtype.kind, "INT")
        shown = _shortened(column, np.dtype(attributes.KINDS[kind][1]))
        attributes.write(mesh, stored, kind, shown)
        if not np.array_equal(shown, column, equal_nan=True):
            bits = column.astype("<f8").view("<i4")
            attributes.write(mesh, _EXACT + stored, "INT32_2D", bits)
        sources[stored] = name, column.dtype
        if stored != name:
            renamed[name] = stored
    if columns:
        _set_sources(mesh, sources)
        mesh.update()
    return renamed


def read(obj: bpy.types.Object, originals: Sequence[bpy.types.Mesh] = ()) -> dict[str, np.ndarray]:
    """A column for each number of the other point attributes, in the rows of `datablock.read_object`.

    Some modifiers drop a mesh's properties, so the columns' own names and types may come from `originals`.
    """
    sources = dict(ChainMap(*map(_sources_of, (obj.data, *originals))))
    columns: dict[str, np.ndarray] = {}
    with datablock.points_of(obj) as data:
        present = {attribute.name for attribute in data.attributes if _is_extra(attribute)}
        present -= {"radius"} if obj.type == "POINTCLOUD" else set()  # Blender's own
        # In the file's order, since Blender 4 sorts attributes by type.
        for stored in [known for known in sources if known in present] + sorted(present - sources.keys()):
            name, kind = sources.get(stored, (stored.removeprefix(_RENAMED), None))
            values = attributes.read(data, stored)
            if values.ndim > 1:
                parts = {f"{name}_{index}": part for index, part in enumerate(values.T)}
            else:
                parts = {name: _fitted(_restored(values, data, _EXACT + stored), kind)}
            for name, part in parts.items():
                while name in columns:
                    name += "_"
                columns[name] = part
    return columns


def _is_extra(attribute: bpy.types.Attribute) -> bool:
    is_column = attribute.domain == "POINT" and attribute.data_type in attributes.KINDS
    return is_column and attribute.name not in _OURS and not attribute.name.startswith(".")


def _set_sources(mesh: bpy.types.Mesh, sources: Mapping[str, tuple[str, np.dtype]]) -> None:
    mesh[_SOURCES] = json.dumps({stored: (name, kind.name) for stored, (name, kind) in sources.items()})


def _sources_of(mesh: bpy.types.Mesh | Mapping[str, Any]) -> dict[str, tuple[str, np.dtype]]:
    with suppress(ValueError, TypeError, AttributeError):  # a custom property is open to any edit
        stored = json.loads(mesh.get(_SOURCES, "{}"))
        return {attribute: (str(name), np.dtype(kind)) for attribute, (name, kind) in stored.items()}
    return {}


def _names_for(name: str) -> Iterator[str]:
    is_taken = name in _OURS | _BLENDERS or name.startswith((".", "radiance:", _RENAMED))
    wanted = (_RENAMED * is_taken + name.replace("\0", "_")).encode()
    if len(wanted) <= _LONGEST:
        yield wanted.decode()
    yield from (f"{wanted[: _LONGEST - 5].decode(errors='ignore')}.{number:03}" for number in count(1))


def _shortened(column: np.ndarray, kind: np.dtype) -> np.ndarray:
    """Floats are rounded, and unsigned integers wrap around."""
    with np.errstate(all="ignore"):
        return np.ascontiguousarray(column.astype(np.int64) if kind.kind == "i" else column, kind)


def _restored(shown: np.ndarray, data: attributes.Points, twin: str) -> np.ndarray:
    """The twin counts only for the rows that nobody has changed since."""
    if not attributes.has(data, twin, "INT32_2D"):
        return shown
    exact = attributes.read(data, twin).view("<f8")[:, 0]
    whole = np.where(_shortened(exact, shown.dtype) == shown, exact, shown)
    return whole if shown.dtype.kind == "f" else whole.astype(np.int64)


def _fitted(column: np.ndarray, kind: np.dtype | None) -> np.ndarray:
    if kind is None or kind.kind not in "biuf":
        return column
    with np.errstate(all="ignore"):
        cast = column.astype(kind, copy=False)
    return cast if np.array_equal(cast, column, equal_nan=True) else column
