"""Makes one merged frame of what a viewport shows."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import bpy
import numpy as np

from ..data.extension import session
from ..data.overrides import changed
from ..render.inputs import Camera
from ..scene.snapshot import snapshot_of
from ..viewport.draw_handlers import splat_strength
from . import overlay_layer, pixels
from .frames import NO_DEPTH, Merged, splat_depth
from .merging import Merge, Meshes
from .splat_layer import layer_of
from .viewport_draws import Drawn, camera_in, draw

_COVERED = 0.99  # of a pixel, by meshes


def lacks_engine(scene: bpy.types.Scene, space: bpy.types.SpaceView3D) -> bool:
    """Cycles and other external engines draw only in a viewport of a window."""
    return space.shading.type == "RENDERED" and not scene.render.engine.startswith("BLENDER_")


@contextmanager
def drawable(scene: bpy.types.Scene, space: bpy.types.SpaceView3D) -> Iterator[None]:
    """For the whole job."""
    with ExitStack() as stack:
        stack.enter_context(changed(scene.render, use_border=False))  # as in Blender's own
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


def merged_frame(context: bpy.types.Context) -> Merged:
    """Of the context's region."""
    scene, space, is_linear = context.scene, context.space_data, pixels.is_linear(context.scene)
    camera, strength = camera_in(context), splat_strength(space.shading)
    splats = layer_of(snapshot_of(context), session().drawing.uploads, space, _from_near_plane(camera))
    plain = draw(context, camera, as_shown=not is_linear, with_background=not scene.render.film_transparent).colours
    alone, depth = _meshes_alone(context, camera, as_shown=not is_linear)
    if not is_linear:
        plain, alone = pixels.shown_to_light(plain), pixels.shown_to_light(alone)
    alone = np.where(alone[..., 3:] >= _COVERED, plain, alone)  # with the overlays that lie on them
    to_light = pixels.srgb_to_scene_linear if is_linear else pixels.display_to_light
    merge = Merge(
        Meshes(alone, splats.camera.distances(depth), None),
        lambda limit: strength * to_light(pixels.straight(splats.draw(limit))),
    )
    picture = merge.over(plain)
    # Overlays show through faded splats as they are, and a linked scene takes no relief.
    has_covered_overlays = space.overlay.show_overlays and strength == 1 and not scene.library
    if has_covered_overlays and ((distances := splat_depth(splats, None)) < NO_DEPTH).any():
        behind_eye = (camera.view - splats.camera.view)[2, 3]
        overlays = overlay_layer.in_front_of(context, camera, distances - behind_eye)
        picture += merge.splats[..., 3:] * overlays - overlays[..., 3:] * merge.splats
    return Merged(picture, merge.splats, splat_depth(splats, merge.splat_limit)) if is_linear else Merged(picture)
