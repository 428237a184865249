"""The colours and widths in which a viewport draws its overlays."""

import math
from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Color

from ..core.srgb import to_linear
from ..render.passes.overlays import Look, Palette
from .view_camera import camera_in_use, engine_of


def _light(colour: Color | Sequence[float] | np.ndarray) -> np.ndarray:
    return to_linear(np.clip(colour[:3], 0, 1))


def _grid_inks(theme: bpy.types.Theme) -> list[np.ndarray]:
    """Of the minor and the major lines and of the X and Y axes, shaded as Blender does."""
    view, grid = theme.view_3d, np.array(theme.view_3d.grid[:3])
    brightness = getattr(view, "grid_axis_brightness", None)
    share, shade = (0.5, -10 / 255) if brightness is None else (0.85, 2 * brightness - 1)
    axes = np.array([theme.user_interface.axis_x[:3], theme.user_interface.axis_y[:3]])
    is_on_dark = sum(grid) + 0.24 > sum(view.space.gradients.high_gradient[:3])
    major = np.array(getattr(view, "grid_major", grid)[:3]) + (20 if is_on_dark else -10) / 255
    return [*map(_light, (grid + 10 / 255, major, *(grid + share * (axes - grid) + shade)))]


def _sky(context: bpy.types.Context) -> list[np.ndarray]:
    """The background that the overlay buffer holds at its bottom and top, where the engine has drawn nothing."""
    shading, scene = context.space_data.shading, context.scene
    theme = context.preferences.themes[0].view_3d.space.gradients
    top, bottom = _light(theme.high_gradient), _light(theme.gradient)
    sky = {"LINEAR": [bottom, top], "RADIAL": [(bottom + top) / 2] * 2}.get(theme.background_type, [top, top])
    if shading.type in ("WIREFRAME", "SOLID"):
        own = {"VIEWPORT": shading.background_color, "WORLD": scene.world and scene.world.color}
        colour = own.get(shading.background_type)
        return sky if colour is None else [np.array(colour)] * 2
    is_rendered = shading.type == "RENDERED"
    if is_rendered and scene.render.film_transparent:
        return sky  # for the checks, which are about as dark
    has_world = shading.use_scene_world_render if is_rendered else shading.use_scene_world
    opacity = 1 if has_world or engine_of(context) == "BLENDER_WORKBENCH" else shading.studiolight_background_alpha
    return [(1 - opacity) * colour for colour in sky]


def _images(context: bpy.types.Context) -> list[bpy.types.CameraBackgroundImage]:
    """The background images of the camera that the view looks through."""
    camera = camera_in_use(context)
    if not camera or camera.type != "CAMERA" or not camera.data.show_background_images:
        return []
    return [
        each
        for each in camera.data.background_images
        if each.show_background_image and (each.image or each.source != "IMAGE")
    ]


def look_of(context: bpy.types.Context) -> Look:
    theme, system, images = context.preferences.themes[0], context.preferences.system, _images(context)
    depths = {image.display_depth for image in images}
    outlines = map(_light, (theme.view_3d.object_active, theme.view_3d.object_selected, theme.view_3d.transform))
    return Look(
        Palette(*_grid_inks(theme), *outlines, *_sky(context)),
        line_width=max(round(system.pixel_size), 1),
        outline_width=round(theme.view_3d.outline_width * system.ui_scale) + 2,
        has_front_image="FRONT" in depths,
        has_back_image="BACK" in depths,
        image_alpha=1 - math.prod(1 - image.alpha for image in images),
    )
