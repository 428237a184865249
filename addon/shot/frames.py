"""Makes one merged frame."""

from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import bpy
import gpu
import numpy as np

from ..data.overrides import changed
from ..render.routes import is_software_gpu
from ..scene.geometry_cache import GeometryCache
from ..viewport.live_shadows import has_shadow_catcher
from . import caught_shadows, pixels
from .merging import Merge, Meshes
from .shown_scenes import compositor_trees
from .splat_layer import ShotError, SplatLayer, watching

NO_DEPTH = 1e9  # Blender writes 1e10


@dataclass
class Merged:
    picture: np.ndarray  # premultiplied: scene-linear for a linear format, or else display light
    # For linear formats only:
    splats: np.ndarray | None = None
    splat_depth: np.ndarray | None = None
    passes: dict[str, np.ndarray] = field(default_factory=dict)


def _rendered_layer(scene: bpy.types.Scene) -> bpy.types.ViewLayer:
    if scene.render.use_single_layer and bpy.context.view_layer.id_data == scene:
        return bpy.context.view_layer
    nodes = (node for tree in compositor_trees(scene) for node in tree.nodes)
    inputs = [node for node in nodes if node.type == "R_LAYERS" and node.outputs[0].is_linked]
    used = [layer for layer in scene.view_layers if layer.use]
    if not used:
        raise ShotError("no view layer is used for rendering")
    return next((layer for layer in used if any(node.layer == layer.name for node in inputs)), used[0])


def splat_depth(splats: SplatLayer, limit: np.ndarray | None) -> np.ndarray:
    """The mean, weighted as the colours are."""
    drawn = splats.draw(limit, as_depth=True)
    return np.where(drawn[..., 3] > 0.01, drawn[..., 0] / np.maximum(drawn[..., 3], 1e-6), 1e10)


def _depth_pass_crashes(scene: bpy.types.Scene) -> bool:
    """EEVEE's does, inside Mesa's software Vulkan driver."""
    return "EEVEE" in scene.render.engine and is_software_gpu() and gpu.platform.backend_type_get() == "VULKAN"


def _workbench_depth(result: pixels.Result, layer: bpy.types.ViewLayer) -> Generator[None, None, np.ndarray | None]:
    scene = result.scene
    with (
        changed(scene.render, engine="BLENDER_WORKBENCH", use_compositing=False),
        changed(scene.display, render_aa="OFF"),
        changed(scene.display.shading, show_xray=False),
        changed(layer, use_pass_z=True),
    ):
        yield
        return result.channels(result.passes(), "Depth", "Z")


def merged_frame(scene: bpy.types.Scene, cache: GeometryCache, folder: Path) -> Generator[None, None, Merged]:
    """Yields whenever the caller must run Blender's render."""
    layer, is_linear = _rendered_layer(scene), pixels.is_linear(scene)
    result = pixels.Result(scene, layer.name, folder)
    has_catcher = has_shadow_catcher(scene, bpy.data.objects)
    depth = (yield from _workbench_depth(result, layer)) if _depth_pass_crashes(scene) else None

    # First the meshes alone: at their edges, the splats must replace the world and not mix with it.
    with ExitStack() as stack:
        stack.enter_context(changed(scene.render, film_transparent=True))
        if depth is None:
            stack.enter_context(changed(layer, use_pass_z=True))
        if has_catcher:
            stack.enter_context(changed(layer.cycles, use_pass_shadow_catcher=True))
        found = stack.enter_context(watching(layer, cache))
        yield
        if not found:
            raise ShotError("Blender did not render the scene")
        if isinstance(found[0], Exception):
            raise cast(Exception, found.pop())  # any name for it here would keep the uploads alive in a cycle
        splats = found[0]
        passes = result.passes()
        alone = result.linear(passes) if is_linear else result.displayed(with_alpha=True)
    depth = result.channels(passes, "Depth", "Z") if depth is None else depth
    if depth is None:
        raise ShotError("this render engine gives no depth")
    if compositor_trees(scene):  # what it adds around the meshes is background
        alone = pixels.premultiplied(pixels.straight(alone)[..., :3], passes[f"{layer.name}.Combined.A"])
    to_light = pixels.srgb_to_scene_linear if is_linear else pixels.display_to_light
    cycles = scene.cycles if has_catcher else None  # type: ignore[attr-defined]
    is_denoised = bool(cycles and cycles.use_denoising and layer.cycles.use_denoising)
    shade = caught_shadows.shade_of(result.channels(passes, "Shadow Catcher", "RGB"), alone[..., 3], is_denoised)
    if cycles and is_denoised:
        alone = caught_shadows.with_matching_alpha(alone, layer.samples or cycles.samples)
    meshes = Meshes(alone, np.where(depth < NO_DEPTH, depth, np.inf)[..., 0], shade)
    merge = Merge(meshes, lambda limit: to_light(pixels.straight(splats.draw(limit))))

    is_plain = scene.render.film_transparent and not has_catcher
    if not is_plain and (merge.shows_background() or compositor_trees(scene)):
        yield  # the render as the user has set it up
        passes, is_plain = result.passes() if is_linear else {}, True
    if not is_plain:  # splats and meshes cover everything
        plain = np.dstack([alone[..., :3], np.ones_like(alone[..., 3])])
    elif is_linear:
        plain = result.linear(passes)
    else:
        plain = result.displayed(with_alpha=scene.render.image_settings.color_mode == "RGBA")
    if not is_linear:
        return Merged(merge.over(plain))
    return Merged(merge.over(plain), merge.splats, splat_depth(splats, merge.splat_limit), passes)
