"""Finds the meshes that keep a new capture from being seen."""

from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Vector

from ...core.transforms import box_corners, thinned
from ..surface.surface_mesh import is_surface

_MOST = 2 / 3  # of the splats in view; a floor through a capture's middle covers half
_SOME = 0.1
_UNIT_CUBE = set(map(tuple, box_corners(np.array([[-1.0] * 3, [1.0] * 3])).tolist()))
# Off the axes, along which a ray would run into a primitive's poles and edges.
_AROUND = [sign * Vector(way) for way in ((1, 0.13, 0.07), (0.07, 1, 0.13), (0.13, 0.07, 1)) for sign in (1, -1)]


class Obstacles(NamedTuple):
    default_cubes: list[bpy.types.Object]  # untouched
    swallowing: list[bpy.types.Object]  # bare solids around the capture or the view
    scenery: list[bpy.types.Object]  # the rest, such as the wall of a set


class _Mesh:
    """Answers in world space, about an evaluated object."""

    def __init__(self, obj: bpy.types.Object) -> None:
        self.obj, self._to_local = obj, obj.matrix_world.inverted_safe()

    def blocks(self, start: Vector, end: Vector) -> bool:
        start, end = self._to_local @ start, self._to_local @ end
        return self.obj.ray_cast(start, (end - start).normalized(), distance=(end - start).length)[0]

    def contains(self, point: Vector) -> bool:
        """Whether it shows the point only the backs of faces, which a room with real walls does not."""
        casts = ((self.obj.ray_cast(self._to_local @ point, way), way) for way in _AROUND)
        return all(hit and normal.dot(way) > 0 for (hit, _, normal, _), way in casts)

    def bounds(self, point: Vector) -> bool:
        low, high = self.obj.bound_box[0], self.obj.bound_box[6]
        return all(a < b < c for a, b, c in zip(low, self._to_local @ point, high, strict=True))

    def middle(self) -> Vector:
        return self.obj.matrix_world @ ((Vector(self.obj.bound_box[0]) + Vector(self.obj.bound_box[6])) / 2)

    def is_default_cube(self) -> bool:
        """By its shape and place, since its name depends on the language."""
        mesh = self.obj.data
        if (len(mesh.vertices), len(mesh.polygons)) != (8, 6) or not self.obj.matrix_world.is_identity:
            return False
        return {vertex.co[:] for vertex in mesh.vertices} == _UNIT_CUBE


def _drawn_meshes(context: bpy.types.Context, space: bpy.types.SpaceView3D) -> list[_Mesh]:
    depsgraph = context.evaluated_depsgraph_get()
    solid = (
        obj.evaluated_get(depsgraph)
        for obj in context.view_layer.objects
        if obj.type == "MESH"
        and obj.display_type in ("SOLID", "TEXTURED")
        and (obj.instance_type == "NONE" or obj.show_instancer_for_viewport)
        and not is_surface(obj)
        and obj.visible_get(viewport=space)
    )
    return [_Mesh(obj) for obj in solid if obj.data.polygons]


def find(context: bpy.types.Context, space: bpy.types.SpaceView3D, points: np.ndarray) -> Obstacles:
    """The meshes between a view that has just been framed and the capture's world points."""
    # The view's matrices are stale until the next redraw.
    view = space.region_3d
    is_perspective = view.view_perspective == "PERSP"
    middle, back = view.view_location, view.view_rotation @ Vector((0, 0, 1))
    eye = middle + back * (view.view_distance if is_perspective else space.clip_end / 2)
    ahead = np.array(eye) - points
    in_view = points[ahead @ np.array(back) > 0.8 * np.linalg.norm(ahead, axis=1)]
    ends = [Vector(point) for point in thinned(in_view, 300)]
    lines = [(eye if is_perspective else end + eye - middle, end) for end in ends]

    def covers(mesh: _Mesh, share: float) -> bool:
        return sum(mesh.blocks(*line) for line in lines) > share * len(lines)

    meshes = _drawn_meshes(context, space)
    cubes = [mesh for mesh in meshes if mesh.is_default_cube() and (mesh.contains(eye) or covers(mesh, _SOME))]
    # One ray each rules out nearly all of a large scene.
    near = (mesh for mesh in meshes if mesh not in cubes and (mesh.bounds(middle) or mesh.blocks(eye, middle)))
    in_the_way = [mesh for mesh in near if covers(mesh, _MOST)]
    props = [mesh for mesh in meshes if mesh not in in_the_way and mesh not in cubes]

    def swallows(mesh: _Mesh) -> bool:
        is_around = mesh.contains(middle if mesh.bounds(middle) else eye)
        return is_around and not any(mesh.bounds(prop.middle()) for prop in props)  # furniture makes it a set

    found = Obstacles([cube.obj.original for cube in cubes], [], [])
    for mesh in in_the_way:
        (found.swallowing if swallows(mesh) else found.scenery).append(mesh.obj.original)
    return found
