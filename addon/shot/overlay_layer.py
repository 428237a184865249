"""The overlays that a viewport would show if the splats were a mesh.

Many overlays write no depth, so only Blender knows which lie in front. It is given a relief of the splats to hide
the others, and draws everything on black and on white. The difference is how much the overlays let through.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import bpy
import numpy as np
from mathutils import Matrix

from ..data.overrides import changed
from ..features.surface.surface_mesh import write_quads
from ..render.inputs import Camera
from . import viewport_draws
from .splat_layer import NO_DEPTH

_CELLS = 480  # along the relief's longer side, at most
_LEAD = 0.01  # of the view's width, by which the relief is nearer, so that a floor on the grid hides it
_FLAT = {"type": "SOLID", "light": "FLAT", "color_type": "SINGLE", "background_type": "VIEWPORT"}
_EFFECTS = ("show_xray", "show_shadows", "show_cavity", "show_object_outline", "show_backface_culling", "use_dof")
_ON_EVERY_MESH = ("show_wireframes", "show_face_orientation", "show_fade_inactive", "show_object_origins_all")


def _relief(depth: np.ndarray, projection: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Vertices in view space that fill the picture, and their quads."""
    (height, width), step = depth.shape, -(-max(depth.shape) // _CELLS)
    for axis, length in enumerate(depth.shape):
        depth = np.minimum.reduceat(depth, np.arange(0, length, step), axis)
    z = -np.pad(np.minimum(depth, depth[depth < NO_DEPTH].max()), 1, mode="edge")
    rows, columns = (np.indices(z.shape) - 0.5) * step
    z += 2 * _LEAD * (projection[3, 2] * z + projection[3, 3]) / projection[0, 0]
    w = projection[3, 2] * z + projection[3, 3]
    x, y = (
        (on_screen * w - projection[axis, 2] * z - projection[axis, 3]) / projection[axis, axis]
        for axis, on_screen in enumerate((2 * columns / width - 1, 1 - 2 * rows / height))
    )
    firsts = np.arange(z.size, dtype=np.int32).reshape(z.shape)[:-1, :-1].reshape(-1, 1)
    ring = np.array([0, z.shape[1], z.shape[1] + 1, 1], np.int32)
    return np.dstack([x, y, z]).reshape(-1, 3).astype(np.float32), firsts + ring


@contextmanager
def _standing_in(context: bpy.types.Context, camera: Camera, depth: np.ndarray) -> Iterator[None]:
    mesh = bpy.data.meshes.new("Relief")
    obj = bpy.data.objects.new("Relief", mesh)
    try:
        write_quads(mesh, *_relief(depth, camera.projection))
        obj.matrix_world = Matrix(np.linalg.inv(camera.view))
        context.scene.collection.objects.link(obj)
        if context.space_data.local_view:
            context.view_layer.update()
            obj.local_view_set(context.space_data, True)
        yield
    finally:
        bpy.data.batch_remove([obj, mesh])


def in_front_of(context: bpy.types.Context, camera: Camera, depth: np.ndarray) -> np.ndarray:
    """Premultiplied, in linear light. `depth` is that of the splats, which some pixel has."""
    space, pictures = context.space_data, []
    with ExitStack() as stack:
        stack.enter_context(_standing_in(context, camera, depth))
        stack.enter_context(changed(space.overlay, **dict.fromkeys(_ON_EVERY_MESH, False)))
        stack.callback(setattr, context.preferences, "is_dirty", context.preferences.is_dirty)
        stack.enter_context(changed(context.preferences.system, viewport_aa="OFF"))  # the meshes are all of one grey
        stack.enter_context(changed(space.shading, **_FLAT, **dict.fromkeys(_EFFECTS, False)))
        for grey in (0, 1):
            with changed(space.shading, single_color=(grey,) * 3, background_color=(grey,) * 3):
                pictures.append(viewport_draws.draw(context, camera, as_shown=False, with_background=True).colours)
    on_black, on_white = (picture[..., :3] for picture in pictures)
    return np.dstack([on_black, np.clip(1 - (on_white - on_black).max(axis=2), 0, 1)])
