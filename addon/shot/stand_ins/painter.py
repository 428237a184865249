"""Makes an object of a relief, which glows in the light that the view shows as the splats' colours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import NodeSocket

from ...scene.view_transform import Transform
from . import grids, materials, world
from .relief import Relief
from .stage import Stage


@dataclass
class Painter:
    stage: Stage
    to_light: Transform
    has_catcher: bool

    def add(
        self,
        relief: Relief,
        rays: Sequence[str],
        is_seen: Callable[[materials.Ray], NodeSocket],
        headings: np.ndarray | None = None,
        world_from: float | None = None,
    ) -> None:
        """From that opacity on, the world in each vertex's heading is painted behind the splats."""
        alpha = relief.picture[..., 3:]
        light = np.dstack([self.to_light(relief.picture[..., :3] / np.maximum(alpha, 1e-6)) * alpha, alpha])
        material = materials.glowing(self.stage, light, is_seen, world_from)
        obj = self.stage.mesh(relief.points, grids.quads(*relief.weights.shape), material, rays)
        for name, vectors in ((materials.PLACE, relief.places), (world.HEADING, headings)):
            if vectors is not None:
                attribute = obj.data.attributes.new(name, "FLOAT_VECTOR", "POINT")
                attribute.data.foreach_set("vector", vectors.astype(np.float32).ravel())
        # Or a catcher would take the relief's gleam on it for the doing of the props.
        obj.is_shadow_catcher = self.has_catcher
