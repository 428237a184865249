"""The splat data block: a mesh of loose vertices with point attributes. See docs/data-block.md."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import compress
from math import isqrt
from typing import NamedTuple, TypeGuard

import bmesh
import bpy
import numpy as np

from ..core.baking import resample_colours
from ..core.quaternions import normalise
from ..core.splats import MAX_DEGREE, Splats
from . import survey
from .anchors import Anchors, anchor_points

FORMAT_VERSION = 1
DC = "radiance:dc"

_FIELDS = {"FLOAT_VECTOR": "vector", "QUATERNION": "value", "FLOAT": "value"}
_TYPE_NAMES = {"FLOAT_VECTOR": "Vector", "QUATERNION": "Quaternion", "FLOAT": "Float"}
_SH_NAMES = [DC, *(f"radiance:sh_{index}" for index in range((MAX_DEGREE + 1) ** 2 - 1))]


class SplatDataError(ValueError):
    """Its text is a clause about the data block, such as "its attribute 'scale' is missing"."""


class Facts(NamedTuple):
    """What a mesh says about its splats, besides their attributes."""

    stretch: np.ndarray
    antialiased: bool
    ply_up: tuple[float, float, float]
    survey_origin: np.ndarray | None


def facts_of(mesh: bpy.types.Mesh) -> Facts:
    stored = mesh.splat_layout
    return Facts(stretch_of(mesh), stored.antialiased, stored.ply_up[:], survey.origin_of(mesh))


def is_marked(mesh: bpy.types.Mesh) -> bool:
    # Merely reading the group would add it to an ordinary mesh.
    return mesh.is_property_set("splat_layout") and mesh.splat_layout.version > 0


def holds_splats(data: bpy.types.ID | None) -> TypeGuard[bpy.types.Mesh]:
    """Modifiers can drop the marker from a mesh, but keep its attributes."""
    return isinstance(data, bpy.types.Mesh) and (DC in data.attributes or is_marked(data))


def is_splat_object(obj: bpy.types.Object | None) -> bool:
    return obj is not None and holds_splats(obj.data)


def degree_of(mesh: bpy.types.Mesh) -> int:
    last = max((index for index, name in enumerate(_SH_NAMES) if name in mesh.attributes), default=0)
    return isqrt(last)


def columns(splats: Splats) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each attribute's name, type and values."""
    yield "position", "FLOAT_VECTOR", splats.position
    yield "scale", "FLOAT_VECTOR", splats.scale
    yield "rotation", "QUATERNION", splats.rotation
    yield "opacity", "FLOAT", splats.opacity
    for index in range(splats.sh.shape[1]):
        yield _SH_NAMES[index], "FLOAT_VECTOR", splats.sh[:, index]


def stored_bytes(count: int, degree: int) -> int:
    return count * sum(values.nbytes for _, _, values in columns(Splats.zeros(1, degree)))


def check(mesh: bpy.types.Mesh) -> None:
    if mesh.splat_layout.version > FORMAT_VERSION:
        raise SplatDataError("it was saved by a newer Splat Layout; update the extension")
    for name, kind, _ in columns(Splats.zeros(0, degree_of(mesh))):
        attribute = mesh.attributes.get(name)
        if attribute is None and name != "position":  # Edit Mode does not list the positions
            raise SplatDataError(f"its attribute '{name}' is missing")
        if attribute and (attribute.data_type, attribute.domain) != (kind, "POINT"):
            raise SplatDataError(f"its attribute '{name}' must be a {_TYPE_NAMES[kind]} on the Point domain")


def is_sound(mesh: bpy.types.Mesh) -> bool:
    try:
        check(mesh)
    except SplatDataError:
        return False
    return True


def check_editable(obj: bpy.types.Object) -> None:
    if obj.library or obj.data.library or obj.data.override_library:
        raise SplatDataError("it is linked from another file")
    check(obj.data)


def _read(mesh: bpy.types.Mesh, most_bands: int, lend: Callable[[], AbstractContextManager]) -> Splats:
    splats = Splats.empty(len(mesh.vertices), min(degree_of(mesh), most_bands))
    if len(splats):
        check(mesh)
        for name, kind, values in columns(splats):
            with lend() as lent:
                lent.attributes[name].data.foreach_get(_FIELDS[kind], values.reshape(-1))
    return splats


def read(mesh: bpy.types.Mesh, most_bands: int = MAX_DEGREE) -> Splats:
    """The attributes as they are stored."""
    return _read(mesh, most_bands, lambda: nullcontext(mesh))


@contextmanager
def temporary_mesh(obj: bpy.types.Object) -> Iterator[bpy.types.Mesh]:
    try:
        yield obj.to_mesh()
    finally:
        obj.to_mesh_clear()


def read_object(obj: bpy.types.Object, most_bands: int = MAX_DEGREE) -> Splats:
    if obj.data.is_editmode:  # where the attributes are empty until converted
        with temporary_mesh(obj) as mesh:
            return read(mesh, most_bands)
    # An original, its evaluated copy and the undo steps share their arrays until Python looks at one.
    # Looking at each through a mesh of its own keeps them shared, which halves the memory.
    return _read(obj.data, most_bands, lambda: temporary_mesh(obj))


def read_plain(obj: bpy.types.Object) -> Splats:
    """For use away from the data block: with its stretch fitted into the SH, and unit quaternions."""
    splats = read_object(obj)
    resample_colours(splats, stretch_of(obj.data))
    normalise(splats.rotation)
    return splats


def stretch_of(mesh: bpy.types.Mesh) -> np.ndarray:
    return np.reshape(mesh.splat_layout.stretch, (3, 3))


def applied_matrix(mesh: bpy.types.Mesh) -> np.ndarray:
    return np.reshape(mesh.splat_layout.applied, (4, 4))


def positions_of(mesh: bpy.types.Mesh) -> np.ndarray:
    positions = np.empty((len(mesh.vertices), 3), np.float32)
    if len(positions):
        mesh.attributes["position"].data.foreach_get("vector", positions.reshape(-1))
    return positions


def anchors_of(mesh: bpy.types.Mesh) -> Anchors:
    return Anchors(mesh.splat_layout.anchor_count, np.array(mesh.splat_layout.anchors, np.float32))


def set_anchors(mesh: bpy.types.Mesh, positions: np.ndarray) -> None:
    mesh.splat_layout.anchor_count = len(positions)
    if len(positions):
        mesh.splat_layout.anchors = anchor_points(positions).tolist()


def keep_rows(mesh: bpy.types.Mesh, keep: np.ndarray) -> None:
    """Deletes the other splats for good."""
    ours = {name for name, _, _ in columns(Splats.empty(0, MAX_DEGREE))}
    has_more = any(attribute.name not in ours and not attribute.is_internal for attribute in mesh.attributes)
    if not (has_more or mesh.shape_keys or mesh.edges or any(obj.vertex_groups for obj in _users_of(mesh))):
        write(mesh, read(mesh)[keep])
        return
    editable = bmesh.new()  # far slower, but it keeps everything that the user added
    editable.from_mesh(mesh)
    for vertex in list(compress(editable.verts, ~keep)):
        editable.verts.remove(vertex)
    editable.to_mesh(mesh)
    editable.free()
    set_anchors(mesh, positions_of(mesh))
    mesh.update()


def _users_of(mesh: bpy.types.Mesh) -> list[bpy.types.Object]:
    return [obj for obj in bpy.data.objects if obj.data == mesh]


def write(mesh: bpy.types.Mesh, splats: Splats) -> None:
    if len(mesh.vertices) != len(splats):
        mesh.clear_geometry()
        mesh.vertices.add(len(splats))
    for name, kind, values in columns(splats):
        attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, "POINT")
        attribute.data.foreach_set(_FIELDS[kind], np.ascontiguousarray(values, np.float32).reshape(-1))
    set_anchors(mesh, splats.position)
    mesh.splat_layout.version = FORMAT_VERSION
    mesh.update()
