"""Stores in a data block the shapes that go with its positions, after Blender has moved only those."""

from collections.abc import Sequence
from contextlib import nullcontext

import bpy
import numpy as np

from ..core.baking import resample_colours, reshape
from ..core.motion.fitting import Moved
from ..core.motion.rest import Rest, follow, is_at, whole_map
from ..core.splats import Splats
from ..core.transforms import inverse_directions, is_identity, turn_and_stretch
from . import datablock, migrations


def can_settle(mesh: bpy.types.Mesh) -> bool:
    return not (mesh.is_editmode or mesh.library) and datablock.holds_splats(mesh) and datablock.is_sound(mesh)


def bake_whole(mesh: bpy.types.Mesh, splats: Splats, linear: np.ndarray) -> None:
    """Takes the shapes and colours of all the mesh's splats through a 3x3 map. It stores only the stretch."""
    reshape(splats, linear)
    # SH can be turned exactly but not stretched, so the stretch is kept for drawing.
    turn, stretch = turn_and_stretch(datablock.stretch_of(mesh) @ inverse_directions(linear))
    resample_colours(splats, turn)
    mesh.splat_layout.stretch = stretch.ravel()


def _follow(mesh: bpy.types.Mesh, rest: Rest, guesses: Sequence[np.ndarray]) -> np.ndarray | None:
    splats = datablock.read_stored(mesh)
    points = Moved.of(rest.position, splats.position)
    matrix = next((guess for guess in guesses if points.all_fit(guess)), None)
    found = rest.parts_of(splats.position) if matrix is None else []
    matrix = whole_map(found, len(splats)) if matrix is None else matrix
    if matrix is not None:
        mesh.splat_layout.applied = (matrix @ datablock.applied_matrix(mesh)).ravel()
    if matrix is None or not np.all(rest.kept_shapes(splats)):
        follow(splats, rest, datablock.stretch_of(mesh), found)
    elif not is_identity(matrix[:3, :3]):
        bake_whole(mesh, splats, matrix[:3, :3])
    datablock.write(mesh, splats)
    return matrix


def settle(
    mesh: bpy.types.Mesh, guesses: Sequence[np.ndarray] = (), user: bpy.types.Object | None = None
) -> np.ndarray | None:
    """Returns the 4x4 map that moved all of it, if one did.

    `guesses` are tried first: they are exact, and settle what a flat or tiny cloud leaves open.
    Looking through a `user` of the mesh leaves its arrays shared with the undo steps.
    """
    if not can_settle(mesh):
        return None
    migrations.migrate(mesh)
    if not len(mesh.vertices):
        return None
    with datablock.temporary_mesh(user) if user else nullcontext(mesh) as lent:
        now, before = Rest.of(datablock.read_stored(lent, most_bands=0)), datablock.rest_of(lent)
    if before and not is_at(before.position, now.position):
        return _follow(mesh, before, guesses)
    if not before or not all(map(np.array_equal, now[1:], before[1:])):
        datablock.write_rest(mesh, now)
        mesh.update()
    return None
