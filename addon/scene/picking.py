"""Where a ray meets the splats of a view layer."""

from collections.abc import Collection
from dataclasses import dataclass

import bpy
import numpy as np

from ..core.transforms import moved
from ..data.extension import session
from .placement import Placement
from .ray_index import Ray, RayIndex
from .snapshot import snapshot_of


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


def cast(
    context: bpy.types.Context,
    ray: Ray,
    opacity: float = 0.5,
    viewport: bpy.types.SpaceView3D | None = None,
    ignored: Collection[bpy.types.Object] = (),
    fades: bool = False,
) -> Hit | None:
    """The point at which the opacity gathered along the ray passes `opacity`.

    Unless it `fades`, a capture that its Opacity makes see-through keeps its surface while it shows at all.
    """
    snapshot = snapshot_of(context)
    indexes, _ = session().ray_indexes.of(
        snapshot, [one for one in snapshot.shown_in(viewport) if one.owner not in ignored]
    )
    found = []
    sources: list[tuple[bpy.types.Object, RayIndex, np.ndarray]] = []
    for index, placement in ((index, one) for index, placements in indexes.items() for one in placements):
        for copy in _copies_near(ray, index, placement):
            to_object = np.linalg.inv(placement.matrices[copy])
            t, alpha = index.hits(ray.through(to_object), placement.appearance(copy))
            alpha /= 1 if fades else placement.look.appearance.opacity
            found.append((t, alpha, np.full(len(t), len(sources))))
            sources.append((placement.owner, index, to_object))
    if not found:
        return None
    t, alpha, source = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(t)
    passed = order[np.cumprod(1 - np.minimum(alpha[order], 0.99)) < 1 - opacity]
    if not len(passed):
        return None
    owner, index, to_object = sources[source[passed[0]]]
    location = ray.origin + t[passed[0]] * ray.direction
    normal = index.normal_near(moved(location, to_object)) @ to_object[:3, :3]
    return Hit(owner, location, normal / np.copysign(np.linalg.norm(normal), -normal @ ray.direction))


def ray_at(region: bpy.types.Region, pixel: tuple[float, float], blur: float) -> Ray:
    """From the near plane through a pixel of a viewport. `blur` is in pixels."""
    to_world = np.linalg.inv(np.array(region.data.window_matrix, float) @ np.array(region.data.view_matrix, float))
    x, y = 2 * (np.array(pixel) + 0.5) / (region.width, region.height) - 1
    aside = x + 2 * blur / region.width
    points = np.array([[x, y, -1, 1], [x, y, 0.9, 1], [aside, y, -1, 1], [aside, y, 0.9, 1]]) @ to_world.T
    near, far, near_aside, far_aside = points[:, :3] / points[:, 3:]
    length, near_blur, far_blur = np.linalg.norm([far - near, near_aside - near, far_aside - far], axis=1)
    return Ray(near, (far - near) / length, near_blur, (far_blur - near_blur) / length)
