"""The world behind the meshes, which are rendered without it so that it leaves no halo between them and splats."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import bpy
import numpy as np

from ..formats.exr import Dump
from .framing import is_large
from .side_renders import bare_copy, passes_of
from .takes import Take

PASS = "Environment" if bpy.app.version >= (5, 0) else "Env"
_FEWER_SAMPLES, _MOST_SAMPLES = 8, 32

Read = Callable[[Dump, str, str], np.ndarray]  # some rows of a layer's pass


def takes_pass(scene: bpy.types.Scene, take: Take) -> bool:
    """Cycles' Environment pass is the world as the film would show it, except behind holdouts and shadow catchers.

    It takes half as much memory again as the render does.
    """
    is_cut = take.has_catcher or take.has_holdouts or take.has_mattes or is_large(scene)
    return scene.render.engine == "CYCLES" and not scene.render.film_transparent and not is_cut


class Worlds:
    """Of one shot, under the user's own settings."""

    def __init__(self, scene: bpy.types.Scene, folder: Path) -> None:
        self._scene, self._folder = scene, folder
        if is_large(scene) and scene.render.engine != "BLENDER_WORKBENCH" and not scene.render.film_transparent:
            self._alone = self._rendered()  # now, while no pictures of splats take memory too

    @cached_property
    def _alone(self) -> dict[str, Dump]:
        return self._rendered()

    def _rendered(self) -> dict[str, Dump]:
        """A render with no objects and few samples."""
        with bare_copy(self._scene) as copy:
            for collection in list(copy.collection.children):
                copy.collection.children.unlink(collection)
            for obj in list(copy.collection.objects):
                copy.collection.objects.unlink(obj)
            copy.background_set = None
            for owner, name in ((copy.cycles, "samples"), (copy.eevee, "taa_render_samples")):
                setattr(owner, name, min(max(getattr(owner, name) // _FEWER_SAMPLES, 1), _MOST_SAMPLES))
            for layer in copy.view_layers:
                layer.samples, layer.use_volumes = 0, False
            return passes_of(copy, self._folder / "world.exr")

    def behind(self, take: Take, view: str, dump: Dump, read: Read | None, uncovered: np.ndarray) -> np.ndarray:
        """Premultiplied, in the share of each pixel that the meshes leave. Without `read`, any colour will do."""
        scene, world = self._scene, np.zeros((*uncovered.shape[:2], 4), np.float32)
        if scene.render.film_transparent:
            return world
        world[..., 3:] = uncovered
        if read and takes_pass(scene, take):
            world[..., :3] = read(dump, take.layer, PASS)
        elif read and scene.render.engine != "BLENDER_WORKBENCH":
            world[..., :3] = uncovered * read(self._alone[view], take.layer, "Combined")[..., :3]
        elif read and scene.world:
            world[..., :3] = uncovered * np.array(scene.world.color, np.float32)
        return world
