"""Keeps the picture through a Join, which appends whole meshes to one object and deletes the other objects."""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Vector
from mathutils.kdtree import KDTree

from ..core.appearance import SETTINGS, Appearance, settings_in
from ..core.baking import is_straight, resample_colours, reshape
from ..core.motion.fitting import Moved
from ..core.motion.rest import Rest
from ..core.splats import ANTIALIASED, MAX_DEGREE, Splats
from ..core.transforms import inverse_directions, is_identity
from . import animation, attributes, crops, datablock, extras
from .rows import bound_modifier, keep_rows

# Those of a group depend on each other, so they are baked together or not at all.
_SETTING_GROUPS = (["size"], ["opacity"], ["bands"], settings_in("COLOUR"))


class Seen(NamedTuple):
    """A capture as it last was."""

    length: int
    first: Vector  # the position of its first row
    revision: object  # of its mesh when that was read
    matrix: np.ndarray
    facts: datablock.Facts
    custom: dict  # its mesh's comments and column types
    appearance: Appearance
    crops: list[int]  # their session_uids


class Part(NamedTuple):
    rows: slice
    matrix: np.ndarray  # from its own space to the joined object's
    seen: Seen


def _tree_of(points: np.ndarray) -> KDTree:
    tree = KDTree(len(points))
    for index in np.flatnonzero(np.isfinite(points).all(axis=1)).tolist():
        tree.insert(points[index], index)
    tree.balance()
    return tree


def parts_of(obj: bpy.types.Object, own: Seen | None, gone: Iterable[Seen]) -> list[Part]:
    """The rows that came from `gone` captures, after those of the object's `own`. Empty if nothing was joined."""
    mesh, start = obj.data, own.length if own else 0
    if len(mesh.vertices) <= start or not (gone := list(gone)) or not (rest := datablock.rest_of(mesh)):
        return []
    # Each capture's rows are numbered from 1, and those of an ordinary mesh with 0.
    numbers = np.where(rest.number[start:] > 0, rest.number[start:], -1)
    cuts = np.flatnonzero(np.diff(numbers, prepend=-3, append=-3) != 1) + start
    runs = np.column_stack([cuts[:-1], cuts[1:]])[(rest.number[cuts[:-1]] > 0) & (np.diff(cuts) < len(rest.number))]
    points, lengths = Moved.of(rest.position, datablock.positions_of(mesh)), np.array([seen.length for seen in gone])
    maps = np.array(obj.matrix_world.inverted_safe(), float) @ np.array([seen.matrix for seen in gone])
    firsts = _tree_of(np.einsum("nij,nj->ni", maps[:, :3], [(*seen.first, 1) for seen in gone]))
    parts = []
    for low, high in runs[np.isin(np.diff(runs).ravel(), lengths)].tolist():
        some = np.linspace(low, high - 1, 8).astype(int)[None]
        found = firsts.find_range(points.after[low], float(points.slack[low]))
        # The latest first: one that was deleted before the Join may have stood in the same place.
        near = sorted((one for _, one, _ in found if lengths[one] == high - low), reverse=True)
        if (index := next((one for one in near if points.fits(some, maps[None, one, :3]).all()), None)) is not None:
            parts.append(Part(slice(low, high), maps[index], gone[index]))
            lengths[index] = 0  # each was joined once
    return [Part(slice(0, start), np.eye(4), own), *parts] if own and parts else parts


def _differing(parts: Sequence[Part], own: Appearance) -> Iterator[str]:
    for names in _SETTING_GROUPS:
        if any(getattr(part.seen.appearance, name) != getattr(own, name) for part in parts for name in names):
            yield from names


def _shown_positions(obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> np.ndarray | None:
    """Where its crops see its rows. None if applying them could lose what they show elsewhere or later."""
    if bound_modifier(obj.data) or any(crops.is_animated(crop) for crop in crops.listed(obj)):
        return None
    with datablock.temporary_mesh(obj.evaluated_get(depsgraph)) as mesh:
        return datablock.positions_of(mesh) if len(mesh.vertices) == len(obj.data.vertices) else None


def _kept(parts: Sequence[Part], rest: Rest, own: Appearance, shown: np.ndarray | None) -> tuple[np.ndarray, bool]:
    """The rows that stay, and whether the object's own crops do. They are applied if they would hide another part."""
    keep, is_own = np.ones(len(rest.number), bool), np.zeros(len(rest.number), bool)
    for rows, _, seen in parts:
        is_own[rows] = seen.appearance is own
        keep[rows] = is_own[rows] | seen.appearance.kept(rest.position[rows])
    if shown is None or ((by_own := own.kept(shown)) | is_own | ~keep).all():
        return keep, True
    return keep & (by_own | ~is_own), False


def _look_to_bake(seen: Appearance, own: Appearance, baked: Set[str], reset: Set[str]) -> Appearance:
    """The object's keys go on acting on the whole, so a value that they give now must not be applied twice."""
    values = {name: getattr(seen, name) for name in baked if name in reset or getattr(seen, name) != getattr(own, name)}
    return Appearance(**values)


def _bake(mesh: bpy.types.Mesh, parts: Sequence[Part], looks: Sequence[Appearance]) -> Splats:
    """Its splats as they are to be stored. The higher SH bands are most of a mesh, so they come only if they change."""
    stretch = datablock.stretch_of(mesh)
    sights = [seen.facts.stretch @ inverse_directions(stretch @ matrix[:3, :3]) for _, matrix, seen in parts]
    keeps_bands = all(map(is_straight, sights)) and not any(look.changes_bands for look in looks)
    splats = datablock.read_stored(mesh, 0 if keeps_bands else MAX_DEGREE)
    for (rows, matrix, _), look, sight in zip(parts, looks, sights, strict=True):
        look.bake(splats[rows])
        if not is_identity(matrix[:3, :3]):
            reshape(splats[rows], matrix[:3, :3])
        resample_colours(splats[rows], sight)
    return splats


def merge(obj: bpy.types.Object, parts: Sequence[Part], own: Seen | None, depsgraph: bpy.types.Depsgraph) -> set[int]:
    """Bakes into each part what the joined object cannot say for it. Returns the crops that have done their work."""
    mesh, look = obj.data, own.appearance if own else Appearance()
    rest, baked, animated = datablock.rest_of(mesh), set(_differing(parts, look)), animation.animated_paths(obj)
    assert rest
    reset = {name for name in baked if f"splat_layout.{name}" not in animated}
    splats = _bake(mesh, parts, [_look_to_bake(part.seen.appearance, look, baked, reset) for part in parts])
    flags = splats.extras.get(ANTIALIASED, np.zeros(len(splats), bool))
    for part in parts:
        flags[part.rows] |= part.seen.facts.antialiased
    for name in reset:
        setattr(obj.splat_layout, name, SETTINGS[name]["default"])
    keep, keeps_own = _kept(parts, rest, look, _shown_positions(obj, depsgraph) if len(look.crops) else None)
    if (
        own and mesh.users > 1 and (reset or not keeps_own) and not bound_modifier(mesh)
    ):  # its linked duplicates have a look of their own
        shared, obj.data = mesh, mesh.copy()
        keep_rows(shared, np.arange(len(splats)) < own.length)
        mesh = obj.data
    datablock.write(mesh, splats)
    extras.inherit(mesh, (part.seen.custom for part in parts))
    mesh.splat_layout.antialiased = is_uniform = all(flags[part.rows].all() for part in parts)
    if is_uniform and ANTIALIASED in mesh.attributes:
        mesh.attributes.remove(mesh.attributes[ANTIALIASED])
    elif flags.any() and not is_uniform:
        attributes.write(mesh, ANTIALIASED, "BOOLEAN", flags)
    if not keep.all() and not bound_modifier(mesh):
        keep_rows(mesh, keep)
    others = {uid for part in parts if part.seen is not own for uid in part.seen.crops}
    return others | set(own.crops if own and not keeps_own else [])


def discard(uids: set[int], joined: bpy.types.Object) -> None:
    spent = (obj for obj in bpy.data.objects if obj.session_uid in uids) if uids else ()
    crops.discard({crop for crop in spent if crop.parent in (None, joined)})  # or else its capture is in another scene
