"""Deletes, copies and changes some splats of a data block, and keeps all else that the user has added."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import compress

import bmesh
import bpy
import numpy as np

from ..core.steps import Steps, finish
from . import attributes, datablock


def _users_of(mesh: bpy.types.Mesh) -> list[bpy.types.Object]:
    return [obj for obj in bpy.data.objects if obj.data == mesh]


def bound_modifier(mesh: bpy.types.Mesh) -> bpy.types.Modifier | None:
    """One that needs every row."""
    for modifier in (each for obj in _users_of(mesh) for each in obj.modifiers):
        if modifier.type == "MESH_CACHE" or getattr(modifier, "is_bound", False) or getattr(modifier, "is_bind", False):
            return modifier
    return None


def check_unbound(mesh: bpy.types.Mesh) -> None:
    if bound := bound_modifier(mesh):
        raise datablock.SplatDataError(f"the modifier '{bound.name}' is bound to every splat, so unbind or apply it")


def _hooked(obj: bpy.types.Object) -> dict[bpy.types.HookModifier, list[int]]:
    return {each: list(each.vertex_indices) for each in obj.modifiers if isinstance(each, bpy.types.HookModifier)}


@contextmanager
def _editing(mesh: bpy.types.Mesh) -> Iterator[bmesh.types.BMesh]:
    editable = bmesh.new()
    editable.from_mesh(mesh)
    yield editable
    editable.to_mesh(mesh)
    editable.free()


def _keep_by_bmesh(mesh: bpy.types.Mesh, keep: np.ndarray) -> None:
    with _editing(mesh) as editable:
        for vertex in list(compress(editable.verts, ~keep)):
            editable.verts.remove(vertex)


def point_kinds(mesh: attributes.Points) -> dict[str, str]:
    return {each.name: each.data_type for each in mesh.attributes if each.domain == "POINT"}


def _fits_numpy(mesh: bpy.types.Mesh) -> bool:
    has_more = mesh.shape_keys or mesh.edges or any(obj.vertex_groups for obj in _users_of(mesh))
    return not has_more and attributes.KINDS.keys() >= set(point_kinds(mesh).values())


def gather_rows(
    mesh: bpy.types.Mesh, keep: np.ndarray, new: Mapping[str, np.ndarray] | None = None
) -> Steps[dict[str, np.ndarray]]:
    """The part of `keep_rows` that changes nothing. Empty where the mesh holds more than numpy can carry.

    Attributes that have `new` values for the kept rows are not read.
    """
    kinds, gathered = point_kinds(mesh), {}
    for name in kinds if _fits_numpy(mesh) else ():
        gathered[name] = new[name] if new and name in new else attributes.read(mesh, name).compress(keep, axis=0)
        yield len(gathered) / len(kinds)
    return gathered


def _renumber(mesh: bpy.types.Mesh) -> None:
    if datablock.REST_NUMBER in mesh.attributes:
        attributes.write(mesh, datablock.REST_NUMBER, "INT", np.arange(1, len(mesh.vertices) + 1, dtype=np.int32))


def keep_rows(mesh: bpy.types.Mesh, keep: np.ndarray, gathered: dict[str, np.ndarray] | None = None) -> None:
    check_unbound(mesh)
    hooked = {hook: rows for obj in _users_of(mesh) for hook, rows in _hooked(obj).items()}
    kinds, kept = point_kinds(mesh), gathered or finish(gather_rows(mesh, keep))
    if not kept:
        _keep_by_bmesh(mesh, keep)  # far slower
    else:
        mesh.clear_geometry()
        mesh.vertices.add(int(np.count_nonzero(keep)))
        for name, kind in kinds.items():
            attributes.write(mesh, name, kind, kept.pop(name))
    _renumber(mesh)
    for hook, rows in hooked.items():  # a hook holds its splats by their numbers
        hook.vertex_indices_set(np.flatnonzero(np.isin(np.flatnonzero(keep), rows)).tolist())
    mesh.update()


def write_rows(mesh: bpy.types.Mesh, name: str, rows: np.ndarray, values: np.ndarray) -> None:
    """The next undo step then holds all of this attribute anew."""
    whole = attributes.read(mesh, name)
    whole[rows] = values
    attributes.write(mesh, name, mesh.attributes[name].data_type, whole)


def move_shape_keys(mesh: bpy.types.Mesh, rows: np.ndarray | slice, move: Callable[[np.ndarray], np.ndarray]) -> None:
    points = np.empty((len(mesh.vertices), 3), np.float32)
    for key in mesh.shape_keys.key_blocks if mesh.shape_keys else ():
        key.points.foreach_get("co", points.ravel())
        points[rows] = move(points[rows])
        key.points.foreach_set("co", points.ravel())


def append_copies(mesh: bpy.types.Mesh, rows: np.ndarray) -> None:
    check_unbound(mesh)
    count = len(mesh.vertices)
    if _fits_numpy(mesh):
        mesh.vertices.add(len(rows))
        for name, kind in point_kinds(mesh).items():
            whole = attributes.read(mesh, name)
            whole[count:] = whole.take(rows, axis=0)
            attributes.write(mesh, name, kind, whole)
    else:
        with _editing(mesh) as editable:
            editable.verts.ensure_lookup_table()
            for vertex in [editable.verts[row] for row in rows.tolist()]:
                editable.verts.new(vertex.co, vertex)
    _renumber(mesh)
    for obj in _users_of(mesh):
        for hook, own in _hooked(obj).items():
            hook.vertex_indices_set(own + (count + np.flatnonzero(np.isin(rows, own))).tolist())
    mesh.update()


@contextmanager
def trying_rows(obj: bpy.types.Object, keep: np.ndarray) -> Iterator[None]:
    """The object has only these rows for the length of the block."""
    mesh, hooked = obj.data, _hooked(obj)
    obj.data = trial = mesh.copy()
    try:
        keep_rows(trial, keep)
        yield
    finally:
        obj.data = mesh
        for hook, rows in hooked.items():
            hook.vertex_indices_set(rows)
        bpy.data.meshes.remove(trial)


def blank_rows(mesh: bpy.types.Mesh, blank: np.ndarray) -> None:
    """They become ordinary vertices, which are neither shown nor exported."""
    for name, kind in ("opacity", "FLOAT"), ("scale", "FLOAT_VECTOR"):
        values = attributes.read(mesh, name)
        values[blank] = 0
        attributes.write(mesh, name, kind, values)
    mesh.update()
