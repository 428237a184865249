import numpy as np
import pytest
from PIL import Image

from addon.core.splats import Splats
from support.blender import add_splats, bpy, import_file, module
from support.data import shared
from support.scenes import random_splats, room, sheet


def build(**options):
    capture = bpy.context.view_layer.objects.active
    assert bpy.ops.object.splats_surface_mesh(**options) == {"FINISHED"}
    assert bpy.context.view_layer.objects.active == capture
    return module("features.surface.surface_mesh").find(capture)


def cast(origin, direction):
    hit, location, normal, *_ = bpy.context.scene.ray_cast(bpy.context.evaluated_depsgraph_get(), origin, direction)
    assert hit
    return np.array(location), np.array(normal)


@pytest.mark.parametrize("slope", [0, 0.3, 1])
def test_a_floor_of_large_splats_has_no_holes_and_faces_the_ray(slope):
    add_splats(sheet((-2, -2, -2 * slope), np.array([4, 0, 4 * slope]), np.array([0, 4, 0]), steps=8))
    build(resolution=64)
    for x, y in np.random.default_rng(0).uniform(-1.8, 1.8, (500, 2)):
        location, normal = cast((x, y, 9), (0, 0, -1))
        assert abs(location[2] - slope * x) < 0.15 * 3.5 / 64
        assert normal @ (-slope, 0, 1) > 0.95 * np.hypot(slope, 1)


def test_a_second_run_follows_the_crop_and_keeps_the_object():
    capture = add_splats(room(), np.diag([2.0, 2, 2, 1]))
    first = build(resolution=32)
    assert first.parent == capture and first.users_collection == capture.users_collection
    assert cast((0, 0, 1), (0, 0, 1))[0][2] == pytest.approx(6, abs=0.05)
    first.location.z = 5
    module("features.crop.cropping").add(capture, np.diag([3.0, 3, 1, 1]), "BOX", False)
    assert build(resolution=32) == first and len(bpy.data.meshes) == 2
    assert cast((0, 0, 9), (0, 0, -1))[0][2] == pytest.approx(0, abs=0.02)
    assert not first.data.validate()


def test_faint_splats_are_refused():
    splats = room(8)
    splats.opacity[:] = 0.02
    capture = add_splats(splats)
    with pytest.raises(RuntimeError, match="too faint"):
        build()
    assert not capture.children


def test_a_rigid_body_comes_to_rest_on_the_floor():
    add_splats(room())
    bpy.context.view_layer.objects.active = surface = build(resolution=32)
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    surface.rigid_body.collision_shape, surface.rigid_body.collision_margin = "MESH", 0
    bpy.ops.mesh.primitive_cube_add(size=0.5, location=(0, 0, 1))
    bpy.ops.rigidbody.object_add()
    for frame in range(1, 40):
        bpy.context.scene.frame_set(frame)
    assert bpy.context.object.matrix_world.translation.z == pytest.approx(0.25, abs=0.03)


def test_cycles_catches_a_shadow_in_a_closed_room(tmp_path):
    add_splats(room())
    build(resolution=32)
    scene = bpy.context.scene
    bpy.ops.mesh.primitive_cube_add(size=0.6, location=(0, 0, 1))
    bpy.context.object.visible_camera = False
    bpy.ops.object.light_add(type="SUN")
    bpy.ops.object.camera_add(location=(0, 0, 2.5))
    scene.camera, scene.cycles.samples, scene.cycles.use_denoising = bpy.context.object, 8, False
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.render.resolution_x = scene.render.resolution_y = 32
    scene.render.filepath = str(tmp_path / "shadow.png")
    with module("shot.job")._prepared(bpy.context.scene):
        bpy.ops.render.render(write_still=True)
    alpha = np.asarray(Image.open(scene.render.filepath))[..., 3] / 255
    assert alpha[14:18, 14:18].min() > 0.9 and alpha[:4].max() < 0.05


@pytest.mark.parametrize("name", ["plant.ply", "playbot31k.ply"])
def test_a_real_capture_lies_on_its_mesh(name):
    capture = import_file(shared(f"captures/{name}"))
    surface = build(resolution=64)
    splats = module("data.datablock").read(capture.data)
    cell = module("core.steps").finish(module("features.surface.skin").surface_of(splats, 64)).cell
    solid = splats.position[splats.opacity > 0.5][::10]
    distances = [np.linalg.norm(point - surface.closest_point_on_mesh(point)[1]) for point in solid]
    assert np.percentile(distances, 95) < 2 * cell and np.median(distances) < 0.5 * cell


def test_an_opaque_floater_is_not_meshed():
    floater = random_splats(1, 0)
    floater.position[:], floater.scale[:], floater.opacity[:] = (0, 0, 1.5), 0.1, 0.99
    add_splats(Splats.joined([room(), floater]))
    build(resolution=128)
    assert cast((0, 0, 2.5), (0, 0, -1))[0][2] == pytest.approx(0, abs=0.02)


def test_a_child_of_the_unseen_mesh_shows_once():
    add_splats(room())
    surface = build(resolution=16)
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.parent = surface
    shown = [each.object.name for each in bpy.context.evaluated_depsgraph_get().object_instances if each.show_self]
    assert sorted(shown) == ["Cube", "Splats"]
