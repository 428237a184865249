import numpy as np
import pytest

from support import camera_files as files
from support.blender import add_splats, bpy, select
from support.scenes import random_splats


def look_through(folder, name, size, parameters):
    """At the origin, where the world's axes run right, down and forwards."""
    capture = add_splats(random_splats(10))
    (folder / "cameras.txt").write_text(" ".join(map(str, [1, name, *size, *parameters])))
    (folder / "images.txt").write_text("1 1 0 0 0 0 0 0 1 a.jpg\n\n")
    assert bpy.ops.import_scene.splat_cameras(filepath=str(folder)) == {"FINISHED"}
    camera = select(capture.children[0])
    assert bpy.ops.view3d.splat_look_through() == {"FINISHED"}
    return camera.data


def pixels_of(directions, radius, focal, centre):
    aside = np.linalg.norm(directions[..., :2], axis=-1, keepdims=True)
    return directions[..., :2] / aside * radius(np.arctan2(aside, directions[..., 2:])) * focal + centre


def rays_by_cycles_formula(data, pixels, size):
    on_sensor = (pixels / size - 0.5 + (data.shift_x, -data.shift_y)) * (data.sensor_width, data.sensor_height)
    distance = np.linalg.norm(on_sensor, axis=1, keepdims=True)
    angle = -sum(getattr(data, f"fisheye_polynomial_k{power}") * distance**power for power in range(5))
    assert angle.max() < data.fisheye_fov / 2
    return np.hstack([on_sensor / distance * np.sin(angle), np.cos(angle)])


def rendered_rays(folder):
    """Cycles' own, for each pixel: the world's colour is its direction."""
    scene = bpy.context.scene
    scene.world = bpy.data.worlds.new("Directions")
    if not scene.world.node_tree:
        scene.world.use_nodes = True
    nodes, links = scene.world.node_tree.nodes, scene.world.node_tree.links
    brighter = nodes.new("ShaderNodeVectorMath")
    brighter.inputs[1].default_value = (2, 2, 2)
    links.new(nodes.new("ShaderNodeTexCoord").outputs["Generated"], brighter.inputs[0])
    links.new(brighter.outputs[0], nodes["Background"].inputs["Color"])
    scene.camera.parent.hide_render = True
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.cycles.filter_width = 0.01
    scene.render.image_settings.file_format, scene.render.filepath = "OPEN_EXR", str(folder / "rays.exr")
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(scene.render.filepath)
    rays = np.reshape(image.pixels[:], (image.size[1], image.size[0], 4))[::-1, :, :3] - 2
    return rays, np.stack(np.meshgrid(*map(np.arange, image.size)), axis=-1) + 0.5


@pytest.mark.parametrize("name, extra, radius", files.FISHEYES, ids=[model[0] for model in files.FISHEYES])
def test_points_land_where_the_model_puts_them(tmp_path, name, extra, radius):
    focal, centre = [620] if name.startswith(("SIMPLE", "RADIAL")) else [620, 640], (770, 590)
    data = look_through(tmp_path, name, (1500, 1200), [*focal, *centre, *extra])
    directions = np.random.default_rng(0).normal(size=(2000, 3))
    pixels = pixels_of(directions[directions[:, 2] > 0], radius, focal, centre)
    pixels = pixels[((pixels > 0) & (pixels < (1500, 1200))).all(axis=1)]
    rays = rays_by_cycles_formula(data, pixels, (1500, 1200))
    assert len(pixels) > 300 and np.linalg.norm(pixels_of(rays, radius, focal, centre) - pixels, axis=1).max() < 0.5


@pytest.mark.parametrize("size, focal", [((60, 40), (28, 31)), ((40, 60), (31, 28))])
def test_cycles_sees_through_the_fisheye(tmp_path, size, focal):
    name, extra, radius = files.FISHEYES[4]
    centre = np.divide(size, 2) + np.array([3, -2])
    look_through(tmp_path, name, size, [*focal, *centre, *extra])
    rays, pixels = rendered_rays(tmp_path)
    assert np.abs(pixels_of(rays, radius, focal, centre) - pixels).max() < 0.05


def test_cycles_sees_through_the_panorama(tmp_path):
    look_through(tmp_path, "EQUIRECTANGULAR", (40, 20), (40, 20))
    rays, pixels = rendered_rays(tmp_path)
    angles = np.stack([np.arctan2(rays[..., 0], rays[..., 2]), np.arcsin(rays[..., 1])], axis=-1)
    assert np.abs(angles * 20 / np.pi + (20, 10) - pixels).max() < 0.05
