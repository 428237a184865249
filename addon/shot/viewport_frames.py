"""Makes one merged frame of what a viewport shows."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import bpy
import numpy as np

from ..core.steps import Steps
from ..data.extension import session
from ..data.overrides import changed
from ..render.inputs import Camera
from ..render.passes.occluders import Rectangle
from ..scene import view_transform
from ..scene.snapshot import snapshot_of
from ..viewport.draw_handlers import splat_strength
from . import output, overlay_layer, pixels
from .depths import depths_of
from .layers import layers_of
from .merging import merged
from .splat_layer import NO_DEPTH, SplatLayer, check_memory, uploads_of
from .viewport_draws import Drawn, camera_in, draw

_COVERED = 0.99  # of a pixel, by meshes


def lacks_engine(scene: bpy.types.Scene, space: bpy.types.SpaceView3D) -> bool:
    """Cycles and other external engines draw only in a viewport of a window."""
    return space.shading.type == "RENDERED" and not scene.render.engine.startswith("BLENDER_")


@contextmanager
def drawable(scene: bpy.types.Scene, space: bpy.types.SpaceView3D) -> Iterator[None]:
    """For the whole job."""
    with ExitStack() as stack:
        stack.enter_context(changed(scene.render, use_border=False, use_multiview=False))
        if lacks_engine(scene, space):
            shading = space.shading
            lighting = {name: getattr(shading, f"{name}_render") for name in ("use_scene_lights", "use_scene_world")}
            stack.enter_context(changed(shading, type="MATERIAL", **lighting))
        yield


def _from_near_plane(camera: Camera) -> Camera:
    """An orthographic view also sees what is behind its eye, but a merge needs depths above zero."""
    projection, back = camera.projection, np.eye(4)
    back[2, 3] = 0 if projection[3, 2] else min((1 + projection[2, 3]) / projection[2, 2], 0)
    return replace(camera, view=back @ camera.view, projection=projection @ np.linalg.inv(back))


def _meshes_alone(context: bpy.types.Context, camera: Camera, as_shown: bool) -> Drawn:
    space = context.space_data
    with (
        changed(space.overlay, show_overlays=False),
        changed(space.shading, studiolight_background_alpha=0),
        changed(context.scene.render, film_transparent=True),
    ):
        drawn = draw(context, camera, as_shown=as_shown, with_background=False)
        if drawn.depth.any():
            return drawn
        with changed(space.shading, type="SOLID", show_xray=False):  # some versions of EEVEE leave no depth
            return drawn._replace(depth=draw(context, camera, as_shown=False, with_background=False).depth)


def _splats_in(context: bpy.types.Context, camera: Camera, ceiling: float) -> SplatLayer:
    snapshot, drawing = snapshot_of(context), session().drawing
    groups = drawing.marked_groups(
        snapshot, uploads_of(snapshot, snapshot.shown_in(context.space_data), drawing.uploads)
    )
    check_memory(groups)
    shadows = session().viewports.shadows.shown_in(context, groups, camera)
    return SplatLayer(groups, camera, Rectangle(0, 0, *camera.size), shadows, ceiling)


def merged_frame(context: bpy.types.Context) -> Steps[output.Drawn]:
    """Of the context's region, which must be the same for each step."""
    scene, space, is_linear = context.scene, context.space_data, view_transform.is_linear(context.scene)
    camera, strength = camera_in(context), splat_strength(space.shading)
    splats = _splats_in(context, _from_near_plane(camera), pixels.BRIGHTEST if is_linear else 1)
    yield 0.1
    plain = draw(context, camera, as_shown=not is_linear, with_background=not scene.render.film_transparent).colours
    yield 0.3
    alone, depth = _meshes_alone(context, camera, as_shown=not is_linear)
    yield 0.5
    if not is_linear:
        plain, alone = pixels.shown_to_light(plain), pixels.shown_to_light(alone)
    alone = np.where(alone[..., 3:] >= _COVERED, plain, alone)  # with the overlays that lie on them
    depth = splats.camera.distances(depth)
    layers = layers_of(splats, depths_of(camera.size, depth.__getitem__, alone[..., 3].__getitem__))[:]

    def as_saved(light: np.ndarray, _counts: np.ndarray) -> np.ndarray:
        return strength * (pixels.light_to_scene(light, session().splat_light.of(scene), True) if is_linear else light)

    picture, seen = merged(layers.converted(as_saved, alone[..., 3]), alone, depth, plain - alone)
    yield 0.7
    # Overlays show through faded splats as they are, and a linked scene takes no relief.
    has_covered_overlays = space.overlay.show_overlays and strength == 1 and not scene.library
    if has_covered_overlays and ((distances := splats.distances(None)) < NO_DEPTH).any():
        behind_eye = (camera.view - splats.camera.view)[2, 3]
        overlays = overlay_layer.in_front_of(context, camera, distances - behind_eye)
        picture += seen[..., 3:] * overlays - overlays[..., 3:] * seen
    if not is_linear:
        return output.Drawn(picture)
    return output.Drawn(picture, seen, splats.distances(np.where(alone[..., 3] > 0.5, layers.near, np.inf)))
