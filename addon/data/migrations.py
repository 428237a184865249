"""Brings a data block of an earlier format up to date."""

import bmesh
import bpy
import numpy as np

from ..core.motion.rest import Rest, whole_map
from ..core.transforms import moved
from . import datablock


def _unfollowed_map(mesh: bpy.types.Mesh, positions: np.ndarray) -> np.ndarray | None:
    """Version 1 kept 31 evenly spaced positions and the mean. They show what was applied without the extension."""
    stored = mesh.splat_layout
    if "anchors" not in stored or stored.get("anchor_count") != len(positions) or not len(positions):
        return None
    before = np.reshape(stored["anchors"], (-1, 3)).astype(np.float32)
    rows = np.linspace(0, len(positions) - 1, len(before) - 1).astype(int)
    after = np.vstack([positions[rows], positions.mean(axis=0, dtype=float)]).astype(np.float32)
    if np.array_equal(before[:-1], after[:-1]):
        return None
    numbers = np.arange(1, len(before) + 1, dtype=np.int32)
    return whole_map(Rest(before, numbers, numbers).parts_of(after), len(before))


def migrate(mesh: bpy.types.Mesh) -> None:
    """Version 0 is an ordinary mesh into which Join, a modifier or a script has brought splats."""
    stored = mesh.splat_layout
    if stored.version == 1:
        rest = Rest.of(datablock.read_stored(mesh, most_bands=0))
        if (matrix := _unfollowed_map(mesh, rest.position)) is not None and np.linalg.det(matrix):
            rest = rest._replace(position=moved(rest.position, np.linalg.inv(matrix)))
        datablock.write_rest(mesh, rest)
        for name in {"anchors", "anchor_count"} & set(stored.keys()):
            del stored[name]
        mesh.update()
    if stored.version < datablock.FORMAT_VERSION:
        stored.version = datablock.FORMAT_VERSION


def migrate_linked(mesh: bpy.types.Mesh) -> None:
    """In memory only. Blender silently ignores `foreach_set` on linked data, so this is slow, and waits for a need."""
    if mesh.library and mesh.splat_layout.version == 1 and datablock.is_sound(mesh):
        local, carrier = mesh.copy(), bmesh.new()
        migrate(local)
        carrier.from_mesh(local)
        carrier.to_mesh(mesh)
        carrier.free()
        mesh.splat_layout.version = local.splat_layout.version
        mesh.update()
        bpy.data.meshes.remove(local)
