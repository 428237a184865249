"""Where a ray meets the splats of a view layer."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import bpy
import numpy as np

from ..core.crops import kept
from ..core.transforms import moved
from .gather import Gatherer, Shown
from .ray_index import Ray, RayIndex

gather = Gatherer(RayIndex, most_bands=0)


@dataclass
class Hit:
    owner: bpy.types.Object
    location: np.ndarray
    normal: np.ndarray  # of unit length, facing the ray


def _copies_near(ray: Ray, shown: Shown[RayIndex]) -> np.ndarray:
    matrices = shown.copies["matrix"]
    centres = matrices[:, :3, :3] @ shown.value.centre + matrices[:, :3, 3]
    radii = shown.value.radius(shown.copies["size"]) * np.linalg.norm(matrices[:, :3, :3], axis=(1, 2))
    return np.flatnonzero(ray.meets(centres, radii) & (np.linalg.det(matrices) != 0))


def cast(
    context: bpy.types.Context,
    ray: Ray,
    opacity: float = 0.5,
    viewport: bpy.types.SpaceView3D | None = None,
    ignored: Collection[bpy.types.Object] = (),
) -> Hit | None:
    """The point at which the opacity gathered along the ray passes `opacity`."""
    scene = gather(context.evaluated_depsgraph_get())
    found = []
    sources: list[tuple[bpy.types.Object, RayIndex, np.ndarray]] = []
    for shown in scene.visible(context.view_layer, viewport):
        for index in _copies_near(ray, shown):
            copy, owner = shown.copies[index], scene.owners[shown.owners[index]]
            if owner in ignored or not copy["opacity"]:
                continue
            to_object = np.linalg.inv(copy["matrix"])
            t, alpha, centres = shown.value.hits(ray.through(to_object), copy["size"])
            keep = kept(centres, scene.crops[copy["first_crop"] :][: copy["crop_count"]])
            found.append((t[keep], alpha[keep], np.full(np.count_nonzero(keep), len(sources))))
            sources.append((owner, shown.value, to_object))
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
