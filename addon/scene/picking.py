"""Where a ray meets the splats of a view layer."""

from collections.abc import Collection
from dataclasses import dataclass

import bpy
import numpy as np

from ..core.transforms import moved
from ..data.extension import session
from ..render.store.marks import Marks
from .placement import Placement
from .ray_index import Ray, RayIndex
from .snapshot import snapshot_of

_MOST_ALPHA = 0.99
_WHOLE = 6  # standard deviations, beyond which all of a splat lies on one side
_HALVINGS = 40


@dataclass
class Hit:
    owner: bpy.types.Object
    location: np.ndarray
    normal: np.ndarray  # of unit length, facing the ray


def _copies_near(ray: Ray, index: RayIndex, placement: Placement) -> np.ndarray:
    linear, origins = placement.matrices[:, :3, :3], placement.matrices[:, :3, 3]
    radii = index.radius(placement.look.appearance.size) * np.linalg.norm(linear, axis=(1, 2))
    near = np.flatnonzero(ray.meets(linear @ index.centre + origins, radii))
    return near[np.linalg.det(linear[near]) != 0]


def _share_before(deviations: np.ndarray) -> np.ndarray:
    """The normal distribution's Φ, to 1e-7, by Abramowitz and Stegun's 26.2.17. numpy has no erf."""
    k = 1 / (1 + 0.2316419 * np.abs(deviations))
    series = k * (0.319381530 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
    tail = series * np.exp(-0.5 * deviations**2) / np.sqrt(2 * np.pi)
    return np.where(deviations < 0, tail, 1 - tail)


def _crossing(t: np.ndarray, deviation: np.ndarray, alpha: np.ndarray, opacity: float) -> tuple[float, int] | None:
    """Where a wall would have `opacity` in front of it, and which splat adds the most just there."""
    ends = t + _WHOLE * deviation
    order = np.argsort(ends)
    passed = order[np.cumprod(1 - alpha[order]) < 1 - opacity]
    if not len(passed):
        return None
    near, far = 0.0, ends[passed[0]]
    rows = np.flatnonzero(t - _WHOLE * deviation < far)
    t, deviation, alpha = t[rows], deviation[rows], alpha[rows]
    for _ in range(_HALVINGS):
        middle = (near + far) / 2
        clear = 1 - alpha * _share_before((middle - t) / deviation)
        near, far = (near, middle) if clear.prod() < 1 - opacity else (middle, far)
    log_density = np.log(alpha / (deviation * clear)) - 0.5 * ((far - t) / deviation) ** 2
    return far, rows[log_density.argmax()]


def _indexed(
    context: bpy.types.Context, viewport: bpy.types.SpaceView3D | None, ignored: Collection[bpy.types.Object]
) -> list[tuple[RayIndex, Placement, Marks | None]]:
    snapshot = snapshot_of(context)
    shown = [one for one in snapshot.shown_in(viewport) if one.owner not in ignored]
    indexes, _ = session().ray_indexes.of(snapshot, shown)
    marks = session().drawing.marks
    return [(index, one, marks.of(snapshot, one)) for index, placements in indexes.items() for one in placements]


def cast(
    context: bpy.types.Context,
    ray: Ray,
    opacity: float = 0.5,
    viewport: bpy.types.SpaceView3D | None = None,
    ignored: Collection[bpy.types.Object] = (),
    fades: bool = False,
) -> Hit | None:
    """The point at which the opacity gathered in front of it passes `opacity`, as if a mesh cut the splats there.

    Unless it `fades`, a capture that its Opacity makes see-through keeps its surface while it shows at all.
    """
    found = []
    sources: list[tuple[bpy.types.Object, RayIndex, np.ndarray, Marks | None]] = []
    for index, placement, marks in _indexed(context, viewport, ignored):
        for copy in _copies_near(ray, index, placement):
            to_object = np.linalg.inv(placement.matrices[copy])
            t, deviation, alpha = index.hits(ray.through(to_object), placement.appearance(copy), marks)
            alpha /= 1 if fades else placement.look.appearance.opacity
            found.append((t, deviation, np.minimum(alpha, _MOST_ALPHA), np.full(len(t), len(sources))))
            sources.append((placement.owner, index, to_object, marks))
    if not found:
        return None
    t, deviation, alpha, source = map(np.concatenate, zip(*found, strict=True))
    if not (crossing := _crossing(t, deviation, alpha, opacity)):
        return None
    distance, splat = crossing
    owner, index, to_object, marks = sources[source[splat]]
    location = ray.origin + distance * ray.direction
    normal = index.normal_near(moved(location, to_object), marks) @ to_object[:3, :3]
    return Hit(owner, location, normal / np.copysign(np.linalg.norm(normal), -normal @ ray.direction))


def hits_on_lines(
    context: bpy.types.Context,
    origins: np.ndarray,
    direction: np.ndarray,
    length: float,
    viewport: bpy.types.SpaceView3D | None = None,
    ignored: Collection[bpy.types.Object] = (),
) -> list[np.ndarray]:
    """The line, t, deviation and alpha of each splat on each of some parallel lines, up to `length` either way."""
    middle = origins.mean(axis=0)
    width = float(np.linalg.norm(origins - middle, axis=1).max())
    found = [[np.empty(0, int), *np.empty((3, 0))]]
    for index, placement, marks in _indexed(context, viewport, ignored):
        halves = (_copies_near(Ray(middle, sign * direction, width), index, placement) for sign in (1, -1))
        for copy in np.union1d(*halves):
            to_object = np.linalg.inv(placement.matrices[copy])
            lines = moved(origins, to_object), to_object[:3, :3] @ direction
            *place, alpha = index.hits_on_lines(*lines, length, placement.appearance(copy), marks)
            found.append([*place, np.minimum(alpha / placement.look.appearance.opacity, _MOST_ALPHA)])
    return [np.concatenate(values) for values in zip(*found, strict=True)]


def ray_at(region: bpy.types.Region, pixel: tuple[float, float], blur: float) -> Ray:
    """From the near plane through a pixel of a viewport. `blur` is in pixels."""
    to_world = np.linalg.inv(np.array(region.data.window_matrix, float) @ np.array(region.data.view_matrix, float))
    x, y = 2 * (np.array(pixel) + 0.5) / (region.width, region.height) - 1
    aside = x + 2 * blur / region.width
    points = np.array([[x, y, -1, 1], [x, y, 0.9, 1], [aside, y, -1, 1], [aside, y, 0.9, 1]]) @ to_world.T
    near, far, near_aside, far_aside = points[:, :3] / points[:, 3:]
    length, near_blur, far_blur = np.linalg.norm([far - near, near_aside - near, far_aside - far], axis=1)
    return Ray(near, (far - near) / length, near_blur, (far_blur - near_blur) / length)
