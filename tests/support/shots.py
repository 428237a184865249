"""A small shot to render, and what it should look like."""

import gpu
import numpy as np
import pytest

from . import reference
from .blender import Matrix, add_splats, bpy, module, session
from .scenes import look_at, random_splats, sheet

SPLATS = random_splats(1500, size=0.08)
SIZE = 160, 120
OFF_THE_EDGE = np.abs(np.arange(SIZE[0]) - SIZE[0] / 2) > 3
EEVEE = "BLENDER_EEVEE_NEXT" if bpy.app.version < (5, 0) else "BLENDER_EEVEE"


def skip_eevee_on_software_vulkan():
    module("viewport.gpu_start").start_gpu()
    if gpu.platform.backend_type_get() == "VULKAN" and module("render.device.programs").is_software_gpu():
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


def wall_depth(distance):
    return np.where(np.arange(SIZE[0]) < SIZE[0] / 2, np.inf, distance) * np.ones((SIZE[1], 1))


def backdrop():
    """Opaque, dark green splats that fill the left and middle of the picture, 5 units from the camera."""
    splats = sheet((-3, 1, -2), np.array([4, 0, 0]), np.array([0, 0, 4]))
    splats.sh[:] = -1.4, -0.5, -1.4
    return splats


def colour_world(colour):
    """Returns its Background node."""
    world = bpy.context.scene.world
    if bpy.app.version < (5, 0):
        world.use_nodes = True
    world.color, node = colour, world.node_tree.nodes["Background"]
    node.inputs[0].default_value = (*colour, 1)
    return node


def move(obj, path, index, change):
    """From frame 1 to 3, at a pace that changes. The render is of frame 2."""
    scene = bpy.context.scene
    for frame in (1, 3):
        getattr(obj, path)[index] += change * (-0.5 if frame == 1 else 1)
        obj.keyframe_insert(path, index=index, frame=frame)
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 0.8
    scene.frame_set(2)


def add_compositor(scene, kind="CompositorNodeInvert", socket="Color"):
    """One node between the render and the output. By default it turns the picture into its negative."""
    if bpy.app.version < (5, 0):
        scene.use_nodes = True
        tree = scene.node_tree
        source, sink = tree.nodes["Render Layers"], tree.nodes["Composite"]
    else:
        tree = scene.compositing_node_group = bpy.data.node_groups.new("Compositor", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        source, sink = tree.nodes.new("CompositorNodeRLayers"), tree.nodes.new("NodeGroupOutput")
    node = tree.nodes.new(kind)
    source.name, node.name, sink.name = "Source", "Middle", "Sink"
    tree.links.new(source.outputs["Image"], node.inputs[socket])
    tree.links.new(node.outputs[0], sink.inputs[0])
    return tree


def strips_of(scene):
    editor = scene.sequence_editor_create()
    return editor.strips if hasattr(editor, "strips") else editor.sequences


def read_exr(path):
    """Its channels, and its metadata."""
    module("data.extension").expose_bundled_libraries()
    image = module("formats.common.libraries").require("OpenImageIO").ImageBuf(str(path))
    planes = image.get_pixels().transpose(2, 0, 1)
    metadata = {each.name: each.value for each in image.spec().extra_attribs}
    return dict(zip(image.spec().channelnames, planes, strict=True)), metadata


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


def add_box(material, location, sides):
    bpy.ops.mesh.primitive_cube_add(size=1, location=location)
    bpy.context.object.scale = sides
    bpy.context.object.data.materials.append(material)
    return bpy.context.object


def add_ball(material, location, radius):
    bpy.ops.mesh.primitive_uv_sphere_add(radius=radius, location=location)
    bpy.context.object.data.shade_smooth()
    bpy.context.object.data.materials.append(material)
    return bpy.context.object
