"""A small shot to render, and what it should look like."""

import gpu
import numpy as np
import pytest

from . import reference
from .blender import Matrix, add_splats, bpy, module, session
from .scenes import look_at, random_splats

SPLATS = random_splats(1500, size=0.08)
SIZE = 160, 120
EEVEE = "BLENDER_EEVEE_NEXT" if bpy.app.version < (5, 0) else "BLENDER_EEVEE"


def skip_eevee_on_software_vulkan():
    module("viewport.gpu_start").start_gpu()
    if gpu.platform.backend_type_get() == "VULKAN" and module("render.routes").is_software_gpu():
        pytest.skip("EEVEE crashes now and then in Mesa's software Vulkan driver; the OpenGL runs cover it")


def add_camera(eye=(0, -4, 0), target=(0, 0, 0)):
    bpy.ops.object.camera_add()
    bpy.context.object.matrix_world = Matrix(np.linalg.inv(look_at(eye, target)))
    return bpy.context.object


def set_up(folder, engine="BLENDER_WORKBENCH", splats=SPLATS):
    """Under default colour management, with the camera 4 units down the Y axis."""
    scene = bpy.context.scene
    scene.render.engine, scene.render.filepath = engine, str(folder / "shot")
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.cycles.samples, scene.cycles.use_denoising, scene.eevee.taa_render_samples = 16, False, 4
    scene.world = bpy.data.worlds.new("World")
    scene.camera = add_camera()
    return add_splats(splats)


def as_video(scene):
    if hasattr(scene.render.image_settings, "media_type"):
        scene.render.image_settings.media_type = "VIDEO"
    scene.render.image_settings.file_format = "FFMPEG"
    scene.render.ffmpeg.format, scene.render.ffmpeg.codec = "QUICKTIME", "PNG"


def paint(obj, colour):
    """So that it has that colour in every engine."""
    material = bpy.data.materials.new("Paint")
    material.diffuse_color = (*colour, 1)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    shader = material.node_tree.nodes["Principled BSDF"].inputs
    shader["Base Color"].default_value, shader["Emission Color"].default_value = (0, 0, 0, 1), (*colour, 1)
    shader["Emission Strength"].default_value, shader["Specular IOR Level"].default_value = 1, 0
    obj.data.materials.append(material)
    bpy.context.scene.display.shading.light = "FLAT"


def add_wall(y=0.0, turn=0.0, colour=(0.1, 0.2, 0.8)):
    """Facing the camera, and covering the right half of the picture."""
    bpy.ops.mesh.primitive_plane_add(size=20, location=(10, 0, 0), rotation=(np.pi / 2, 0, 0))
    wall = bpy.context.object
    wall.matrix_world = Matrix.Translation((0, y, 0)) @ Matrix.Rotation(turn, 4, "Y") @ wall.matrix_world
    paint(wall, colour)
    return wall


def expected(*placed, depth=None, **lens):
    scene = bpy.context.scene
    render, camera = scene.render, scene.camera
    size = [side * render.resolution_percentage // 100 for side in (render.resolution_x, render.resolution_y)]
    aspect = {"scale_x": render.pixel_aspect_x, "scale_y": render.pixel_aspect_y}
    projection = camera.calc_matrix_camera(bpy.context.evaluated_depsgraph_get(), x=size[0], y=size[1], **aspect)
    objects = [reference.Placed(*one) for one in placed or [(SPLATS, np.eye(4))]]
    return reference.render(objects, camera.matrix_world.inverted(), projection, size, depth, **lens)


def load(path):
    """The file's own values, top row first."""
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.is_data, image.alpha_mode = True, "CHANNEL_PACKED"
    picture = np.array(image.pixels).reshape(image.size[1], image.size[0], 4)[::-1]
    bpy.data.images.remove(image)
    return picture


def rendered(folder, name="shot.png", **options):
    assert bpy.ops.render.splats(**options) == {"FINISHED"}
    return load(folder / name)


def plain(folder, name="plain.png"):
    render = bpy.context.scene.render
    with (
        module("data.overrides").changed(render, filepath=str(folder / name)),
        session().f12.suspended(),
    ):
        bpy.ops.render.render(write_still=True)
    return load(folder / name)


def assert_splats_match(picture, wanted, where=True):
    opaque = (wanted[..., 3] > 0.99) & where
    assert picture.shape == wanted.shape and opaque.sum() > 200
    assert reference.psnr(picture, wanted, opaque) >= 40
