"""One view of one view layer as the engine has rendered it, inside the border."""

from dataclasses import dataclass
from functools import cached_property, partial

import bpy
import numpy as np

from ..formats.exr import Dump
from ..render.triangles import Triangles
from ..scene.props import Kind, Prop
from . import caught_shadows, denoised_edges
from .depths import around
from .framing import border_in_output
from .layers import Layers
from .splat_layer import NO_DEPTH, SplatLayer
from .takes import Take
from .worlds import Worlds

CATCHER_PASS = "Shadow Catcher"
_UNSEEN = 0.002  # the share of a pixel below which the world is not fetched


def read_pass(border: tuple[slice, slice], rows: slice, dump: Dump, layer: str, name: str) -> np.ndarray:
    top = border[0].start
    return dump.read(layer, name, slice(top + rows.start, top + rows.stop))[:, border[1]]


@dataclass
class Rendered:
    scene: bpy.types.Scene
    take: Take
    view: str
    dump: Dump
    worlds: Worlds
    splats: SplatLayer
    blocker: Triangles | None
    on_opaque_film: Dump | None  # where the take has mattes

    def __post_init__(self) -> None:
        self.border, self.letters = border_in_output(self.scene), self.dump.passes_of(self.take.layer)

    def read(self, name: str, rows: slice) -> np.ndarray:
        return read_pass(self.border, rows, self.dump, self.take.layer, name)

    def _meshes_and_matte(self, rows: slice) -> tuple[np.ndarray, np.ndarray | None]:
        """The second is the share of each pixel that shows a matte."""
        meshes = self.read("Combined", rows)
        if not self.on_opaque_film:
            return meshes, None
        held = 1 - read_pass(self.border, rows, self.on_opaque_film, self.take.layer, "Combined")[..., 3]
        matte = np.minimum(held, 1 - meshes[..., 3]).clip(0, 1)
        meshes[..., 3] += matte
        return meshes, matte

    def meshes(self, rows: slice) -> np.ndarray:
        """Until the merge, a matte counts as a black one."""
        return self._meshes_and_matte(rows)[0]

    @cached_property
    def _drawn_depth(self) -> np.ndarray | None:
        return self.splats.depth_of(prop for prop in self.take.middle.props if prop.kind != Kind.HOLDOUT)

    @cached_property
    def _blocked_from(self) -> np.ndarray | None:
        """EEVEE writes the blocker into its depth, which would put smoke and blended materials behind the splats."""
        if not self.blocker or "EEVEE" not in self.scene.render.engine:
            return None
        depth = self.splats.depth_of([Prop(self.blocker, np.eye(4)[None], Kind.HOLDOUT, ())])
        return None if depth is None else 0.995 * around(np.minimum, depth, 2)

    def drawn_depth(self, rows: slice) -> np.ndarray:
        """Our own, which also has what is see-through."""
        if self._drawn_depth is None:
            return np.full((rows.stop - rows.start, self.splats.border.size[0]), np.inf, np.float32)
        return self._drawn_depth[rows]

    def depth(self, rows: slice) -> np.ndarray:
        """inf where there is none."""
        if "Depth" not in self.letters:
            return self.drawn_depth(rows)
        depth = self.read("Depth", rows)[..., 0]
        # EEVEE on 4.2 gives the world the far clipping distance.
        farthest = (
            getattr(self.scene.camera.data, "clip_end", NO_DEPTH) if "EEVEE" in self.scene.render.engine else NO_DEPTH
        )
        if self._blocked_from is not None:
            depth = np.where(depth < self._blocked_from[rows], depth, np.inf)
        return np.where(depth < 0.999 * farthest, depth, np.inf)

    def parts(self, rows: slice, layers: Layers) -> tuple[np.ndarray, np.ndarray]:
        """The meshes, and what the world adds to them. Caught shadows darken that, and the splats of `layers`."""
        scene, layer = self.scene, self.scene.view_layers[self.take.layer]
        meshes, layers.matte = self._meshes_and_matte(rows)
        is_denoised = scene.render.engine == "CYCLES" and scene.cycles.use_denoising and layer.cycles.use_denoising
        caught = self.read(CATCHER_PASS, rows) if self.take.has_catcher else None
        shade = caught_shadows.shade_of(caught, meshes[..., 3], is_denoised)
        uncovered = (1 - meshes[..., 3:]).clip(0, 1) * layers.unheld
        is_seen = (uncovered * layers.passing).max() > _UNSEEN
        read = partial(read_pass, self.border, rows) if is_seen else None
        world = self.worlds.behind(self.take, self.view, self.dump, read, uncovered)
        if shade is not None:
            before = caught_shadows.before_catcher(layers.front, (meshes[..., 3] == 0) & np.isfinite(self.depth(rows)))
            for splats in (layers.behind, layers.front):
                splats[..., :3] += np.maximum(splats - before, 0)[..., :3] * (shade - 1)
            world[..., :3] *= shade
            world[..., 3] += (uncovered[..., 0] - world[..., 3]) * (1 - shade.mean(axis=2))
        if is_denoised:
            denoised_edges.calmed(meshes, world, layer.samples or scene.cycles.samples)
        return meshes, world
