"""Tiny renders by Blender's own Render Image, from the tests' usual camera."""

import tempfile

import numpy as np

from . import reference
from .blender import Matrix, bpy, module
from .scenes import look_at, perspective

HAS_NATIVE_SPLATS = module("features.native.converting").is_available()
SIZE = (64, 48)
VIEW = look_at((2.4, -3.1, 1.5))


def plain_render(engine="CYCLES"):
    """As the reference gives it: premultiplied sRGB values, top row first."""
    scene = bpy.context.scene
    if not scene.camera:
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        scene.collection.objects.link(scene.camera)
        scene.camera.matrix_world = Matrix(np.linalg.inv(VIEW))
        scene.camera.data.sensor_fit, scene.camera.data.angle_y = "VERTICAL", np.radians(45)
    scene.render.engine, scene.render.film_transparent = engine, True
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.cycles.samples = scene.eevee.taa_render_samples = 16
    scene.cycles.use_denoising = False
    scene.view_settings.view_transform = "Standard"
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = f"{folder}/render.png"
        bpy.ops.render.render(write_still=True)
        image = bpy.data.images.load(scene.render.filepath)
        picture = np.reshape(image.pixels[:], (*SIZE[::-1], 4))[::-1]
        bpy.data.images.remove(image)
    picture[..., :3] *= picture[..., 3:]
    return picture


def assert_renders(*placed, engine="CYCLES"):
    """Blender's splats only resemble the reference's, but far more than an empty picture does."""
    expected = reference.render([reference.Placed(*one) for one in placed], VIEW, perspective(SIZE), SIZE)
    score, empty = reference.psnr(plain_render(engine), expected), reference.psnr(0 * expected, expected)
    assert score >= max(23, empty + 8), f"{score:.1f} dB, where an empty picture has {empty:.1f} dB"
