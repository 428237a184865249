"""Where a ray meets the splats of a view layer."""

from dataclasses import dataclass

import bpy
import numpy as np

from ..core.ray_index import Ray, RayIndex
from .gather import Gatherer, Shown

gather = Gatherer(RayIndex, most_bands=0)


@dataclass
class Hit:
    owner: bpy.types.Object
    location: np.ndarray


def _copies_near(ray: Ray, shown: Shown[RayIndex]) -> np.ndarray:
    matrices = shown.copies["matrix"]
    centres = matrices[:, :3, :3] @ shown.value.centre + matrices[:, :3, 3]
    radii = shown.value.radius(shown.copies["size"]) * np.linalg.norm(matrices[:, :3, :3], axis=(1, 2))
    return np.flatnonzero(ray.meets(centres, radii) & (np.linalg.det(matrices) != 0))


def cast(context: bpy.types.Context, ray: Ray, opacity: float, viewport: bpy.types.SpaceView3D | None) -> Hit | None:
    """The point at which the opacity gathered along the ray passes `opacity`."""
    scene = gather(context.evaluated_depsgraph_get())
    found = []
    for shown in scene.visible(context.view_layer, viewport):
        for index in _copies_near(ray, shown):
            copy = shown.copies[index]
            t, alpha, _ = shown.value.hits(ray.through(np.linalg.inv(copy["matrix"])), copy["size"])
            found.append((t, alpha * (copy["opacity"] > 0), np.full(len(t), shown.owners[index])))
    if not found:
        return None
    t, alpha, owners = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(t)
    passed = order[np.cumprod(1 - np.minimum(alpha[order], 0.99)) < 1 - opacity]
    if not len(passed):
        return None
    return Hit(scene.owners[owners[passed[0]]], ray.origin + t[passed[0]] * ray.direction)


def ray_at(region: bpy.types.Region, pixel: tuple[float, float], blur: float) -> Ray:
    """From the near plane through a pixel of a viewport. `blur` is in pixels."""
    to_world = np.linalg.inv(np.array(region.data.window_matrix, float) @ np.array(region.data.view_matrix, float))
    x, y = 2 * (np.array(pixel) + 0.5) / (region.width, region.height) - 1
    aside = x + 2 * blur / region.width
    points = np.array([[x, y, -1, 1], [x, y, 0.9, 1], [aside, y, -1, 1], [aside, y, 0.9, 1]]) @ to_world.T
    near, far, near_aside, far_aside = points[:, :3] / points[:, 3:]
    length, near_blur, far_blur = np.linalg.norm([far - near, near_aside - near, far_aside - far], axis=1)
    return Ray(near, (far - near) / length, near_blur, (far_blur - near_blur) / length)
