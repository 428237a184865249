"""The splat data block: a mesh of loose vertices with point attributes. See docs/data-block.md."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from math import isqrt
from typing import NamedTuple, TypeGuard

import bpy
import numpy as np

from ..core import parallel
from ..core.baking import resample_colours
from ..core.capture import USUAL_UP
from ..core.motion.rest import Rest, follow, is_at
from ..core.quaternions import normalise
from ..core.splats import ANTIALIASED, MAX_DEGREE, NORMAL, Splats
from ..core.steps import Steps, finish
from . import attributes, survey
from .attributes import Points

FORMAT_VERSION = 2
DC = "radiance:dc"
REST_POSITION, REST_NUMBER, REST_CHECK = ".splat_rest", ".splat_number", ".splat_check"  # the dot hides them
STAND_IN = "splat_stand_in"  # marks the points of a capture on disk, wherever a Join or nodes take them

_REST = {REST_POSITION: "FLOAT_VECTOR", REST_NUMBER: "INT", REST_CHECK: "INT"}
_TYPE_NAMES = {"FLOAT_VECTOR": "Vector", "QUATERNION": "Quaternion", "FLOAT": "Float"}
_SH_NAMES = [DC, *(f"radiance:sh_{index}" for index in range((MAX_DEGREE + 1) ** 2 - 1))]
_Extras = Mapping[str, np.ndarray]
_Column = Callable[[str, np.ndarray | None], np.ndarray]  # reads an attribute, into the array if it gets one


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


def facts_shown_by(obj: bpy.types.Object) -> Facts:
    """Its original's, where nodes such as Delete Geometry have made new geometry without the properties."""
    is_stripped = not is_marked(obj.data) and is_splat_object(obj.original)
    data = obj.original.data if is_stripped else obj.data
    return facts_of(data) if isinstance(data, bpy.types.Mesh) else Facts(np.eye(3), False, USUAL_UP, None)


def is_marked(data: Points) -> bool:
    # Merely reading the group would add it to an ordinary mesh.
    return isinstance(data, bpy.types.Mesh) and data.is_property_set("splat_layout") and data.splat_layout.version > 0


def holds_splats(data: bpy.types.ID | None) -> TypeGuard[bpy.types.Mesh]:
    """Modifiers can drop the marker from a mesh, but keep its attributes."""
    return isinstance(data, bpy.types.Mesh) and (bool(attributes.named(data, DC)) or is_marked(data))


def is_on_disk(data: bpy.types.Mesh) -> bool:
    """Of an original. Its points then only stand in for the splats. One that a Join has added to holds real ones."""
    if not (is_marked(data) and data.splat_layout.is_property_set("disk") and data.splat_layout.disk.points):
        return False
    lacking = data.splat_layout.disk.points - attributes.count(data)
    return lacking == 0 or (lacking > 0 and attributes.named(data, STAND_IN) is not None)


def is_splat_cloud(data: bpy.types.ID | None) -> bool:
    """As nodes such as Mesh to Points make. Blender lists it as an instance of their object."""
    return isinstance(data, bpy.types.PointCloud) and DC in data.attributes


def shows_splats(data: bpy.types.ID | None) -> bool:
    """Of evaluated geometry."""
    return holds_splats(data) or is_splat_cloud(data)


def is_splat_object(obj: bpy.types.Object | None) -> bool:
    return obj is not None and holds_splats(obj.data)


def degree_of(data: Points) -> int:
    names = data.attributes.keys()
    last = max((index for index, name in enumerate(_SH_NAMES) if name in names), default=0)
    return isqrt(last)


def columns(splats: Splats) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each attribute's name, type and values."""
    yield "position", "FLOAT_VECTOR", splats.position
    yield "scale", "FLOAT_VECTOR", splats.scale
    yield "rotation", "QUATERNION", splats.rotation
    yield "opacity", "FLOAT", splats.opacity
    for index in range(splats.sh.shape[1]):
        yield _SH_NAMES[index], "FLOAT_VECTOR", splats.sh[:, index]


def fingerprint(splats: Splats) -> bytes:
    arrays = [values for _, _, values in columns(splats)] + list(splats.extras.values())
    return b"".join(
        parallel.each(
            lambda values: hashlib.sha1(np.ascontiguousarray(values).data, usedforsecurity=False).digest(), arrays
        )
    )


def stored_bytes(count: int, degree: int) -> int:
    splat = Splats.zeros(1, degree)
    return count * sum(values.nbytes for values in (*splat.arrays.values(), *Rest.of(splat)))


def check(data: Points) -> None:
    if isinstance(data, bpy.types.Mesh) and data.splat_layout.version > FORMAT_VERSION:
        raise SplatDataError("it was saved by a newer Splat Layout; update the extension")
    for name, kind, _ in columns(Splats.zeros(0, degree_of(data))):
        attribute = attributes.named(data, name)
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


def check_local(obj: bpy.types.Object) -> None:
    if obj.library or obj.data.library or obj.data.override_library:
        raise SplatDataError("it is linked from another file")


def check_embedded(obj: bpy.types.Object) -> None:
    if is_on_disk(obj.original.data):
        raise SplatDataError(
            "its splats are on disk, out of reach of edits and modifiers, so use Object > Splats > Embed first"
        )
    if attributes.named(obj.data, STAND_IN):
        raise SplatDataError(
            "a Join or nodes took in a capture whose splats are on disk, so go back and use Object > Splats > Embed "
            "on that first, or in nodes take it As Instance"
        )


def check_editable(obj: bpy.types.Object) -> None:
    check_local(obj)
    check_embedded(obj)
    check(obj.data)


def _normal_names(data: Points) -> list[str]:
    return [name for name in NORMAL if attributes.has(data, name, "FLOAT")]


def normals_of(data: Points) -> dict[str, np.ndarray]:
    return {name: attributes.read(data, name) for name in _normal_names(data)}


def write_normals(data: Points, splats: Splats) -> None:
    """Only over those that it has."""
    for name in splats.extras.keys() & _normal_names(data):
        attributes.write(data, name, "FLOAT", splats.extras[name])


def _read_stored(data: Points, most_bands: int, column: _Column, count: int | None = None) -> Splats:
    splats = Splats.empty(attributes.count(data) if count is None else count, min(degree_of(data), most_bands))
    if len(splats):
        check(data)
        for name, _, values in columns(splats):
            column(name, values)
        if any(attributes.has(data, ANTIALIASED, kind) for kind in ("BOOLEAN", "INT", "FLOAT")):
            splats.extras[ANTIALIASED] = column(ANTIALIASED, None) != 0
    return splats


def _has_rest(data: Points) -> bool:
    # Not its truth, which would have Blender copy the shared positions.
    return attributes.count(data) > 0 and all(attributes.has(data, *each) for each in _REST.items())


def _followed(splats: Splats, data: Points, column: _Column, stretch: np.ndarray) -> Splats:
    first, *others = _REST
    if _has_rest(data) and not is_at(positions := column(first, None), splats.position):
        follow(splats, Rest(positions, *(column(name, None) for name in others)), stretch)
    return splats


def read_stored(mesh: bpy.types.Mesh, most_bands: int = MAX_DEGREE) -> Splats:
    """The attributes as they are, whether or not the shapes have followed their points. With any normals."""
    splats = _read_stored(mesh, most_bands, partial(attributes.read, mesh))
    splats.extras |= normals_of(mesh)
    return splats


def read(mesh: bpy.types.Mesh) -> Splats:
    return _followed(read_stored(mesh), mesh, partial(attributes.read, mesh), stretch_of(mesh))


def rest_of(data: Points) -> Rest | None:
    return Rest(*(attributes.read(data, name) for name in _REST)) if _has_rest(data) else None


def write_rest(mesh: bpy.types.Mesh, rest: Rest) -> None:
    for (name, kind), values in zip(_REST.items(), rest, strict=True):
        attributes.write(mesh, name, kind, values)


def remove_rest(data: Points) -> None:
    for name in _REST.keys() & set(data.attributes.keys()):
        data.attributes.remove(data.attributes[name])


@contextmanager
def temporary_mesh(obj: bpy.types.Object) -> Iterator[bpy.types.Mesh]:
    try:
        yield obj.to_mesh()
    finally:
        obj.to_mesh_clear()


def stored_column(obj: bpy.types.Object, name: str) -> np.ndarray:
    with temporary_mesh(obj) as mesh:  # which leaves the array shared with the undo steps
        return attributes.read(mesh, name)


def points_of(obj: bpy.types.Object) -> AbstractContextManager[Points]:
    """Its point cloud, or a temporary mesh."""
    return nullcontext(obj.data) if isinstance(obj.data, bpy.types.PointCloud) else temporary_mesh(obj)


def read_object(obj: bpy.types.Object, most_bands: int = MAX_DEGREE, extras: _Extras | None = None) -> Splats:
    """`extras` become the splats' extra columns, and the normals among them follow the points too, in place."""

    def column(name: str, into: np.ndarray | None) -> np.ndarray:
        # An original, its evaluated copy and the undo steps share their arrays until Python looks at one.
        # Looking at each through a mesh of its own keeps them shared, which halves the memory.
        with points_of(obj) as lent:
            return attributes.read(lent, name, into)

    def read_from(data: Points, column: _Column) -> Splats:
        splats = _read_stored(data, most_bands, column)
        splats.extras = splats.extras if extras is None else dict(extras)
        return _followed(splats, data, column, facts_shown_by(obj).stretch)

    check_embedded(obj)
    if obj.type == "MESH" and obj.data.is_editmode:  # where the attributes are empty until converted
        with temporary_mesh(obj) as mesh:
            return read_from(mesh, partial(attributes.read, mesh))
    return read_from(obj.data, column)


def read_rows(obj: bpy.types.Object, name: str, rows: np.ndarray) -> np.ndarray:
    with points_of(obj) as lent:  # which leaves the array shared with the undo steps
        return attributes.read(lent, name).take(rows, axis=0)


def read_some(obj: bpy.types.Object, rows: np.ndarray) -> Splats:
    """As `read_stored`, of these rows."""

    def column(name: str, into: np.ndarray | None) -> np.ndarray:
        values = read_rows(obj, name, rows)
        if into is not None:
            into[:] = values
        return values

    splats = _read_stored(obj.data, MAX_DEGREE, column, len(rows))
    splats.extras |= {name: read_rows(obj, name, rows) for name in _normal_names(obj.data)}
    return splats


def made_plain(splats: Splats, mesh: bpy.types.Mesh) -> Splats:
    """In place, for use away from their data block: with its stretch fitted into the SH, and unit quaternions."""
    resample_colours(splats, stretch_of(mesh))
    normalise(splats.rotation)
    return splats


def stretch_of(mesh: bpy.types.Mesh) -> np.ndarray:
    return np.reshape(mesh.splat_layout.stretch, (3, 3))


def applied_matrix(mesh: bpy.types.Mesh) -> np.ndarray:
    return np.reshape(mesh.splat_layout.applied, (4, 4))


def positions_of(data: Points) -> np.ndarray:
    return attributes.read(data, "position") if attributes.count(data) else np.empty((0, 3), np.float32)


def write(mesh: bpy.types.Mesh, splats: Splats) -> None:
    finish(write_in_steps(mesh, splats))


def write_in_steps(mesh: bpy.types.Mesh, splats: Splats) -> Steps[None]:
    """Only for a new mesh, since stopping leaves it half written."""
    if len(mesh.vertices) != len(splats):
        mesh.clear_geometry()
        mesh.vertices.add(len(splats))
    for index, column in enumerate(every := list(columns(splats))):
        attributes.write(mesh, *column)
        yield (index + 1) / (len(every) + 1)
    write_normals(mesh, splats)
    write_rest(mesh, Rest.of(splats))
    mesh.splat_layout.version = FORMAT_VERSION
    mesh.update()
