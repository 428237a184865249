"""Panoramic cameras, against the engine's own picture of meshes in the splats' places."""

import numpy as np
import pytest

from support import shots
from support.blender import bpy, module
from support.scenes import floor, sky, specks

KINDS = [each.identifier for each in bpy.types.Camera.bl_rna.properties["panorama_type"].enum_items]
AHEAD = module("render.faces").bearings(*np.radians([(-20, 18, 3), (12, 8, -14)])).T
PLACES = np.array([*AHEAD, (1, 0, 0), (-1, 0, 0), (0.5, 0.6, 0.62), (-0.3, -0.75, -0.59)])


def set_up(folder, splats, kind="EQUIRECTANGULAR", engine="CYCLES"):
    """The camera's space is the world's. Files are linear, on a transparent film."""
    if engine == shots.EEVEE:
        shots.skip_eevee_on_software_vulkan()
    capture, scene = shots.set_up(folder, engine, splats), bpy.context.scene
    scene.camera.matrix_world, scene.cycles.samples = np.eye(4), 32
    scene.camera.data.type, scene.camera.data.panorama_type = "PANO", kind
    scene.render.image_settings.file_format, scene.render.film_transparent = "OPEN_EXR", True
    return scene, capture


def add_ball(place, radius, colour=(1, 0, 0)):
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=3, radius=radius, location=place)
    shots.paint(bpy.context.object, colour)
    return bpy.context.object


def blobs(alpha):
    """Each one's pixels and weights."""
    labels = np.where(alpha > 0.02, np.arange(alpha.size).reshape(alpha.shape), -1)
    for _ in range(30):
        labels = np.where(labels >= 0, module("shot.depths").around(np.maximum, labels), -1)
    return [(np.argwhere(labels == each), alpha[labels == each]) for each in np.unique(labels[labels >= 0])]


def middles(alpha):
    inner = [each for each in blobs(alpha) if ((each[0] > 0) & (each[0] < np.subtract(alpha.shape, 1))).all()]
    return np.array([np.average(places, axis=0, weights=weights) for places, weights in inner])


def assert_markers_match(folder, capture, views=("",), within=0.35):
    """Balls in the splats' places."""

    def brightness(name):
        return shots.load(folder / f"{name}.png")[..., ::3].prod(axis=2)

    scene = bpy.context.scene
    scene.render.image_settings.file_format, scene.view_settings.view_transform = "PNG", "Standard"
    assert bpy.ops.render.splats() == {"FINISHED"}
    ours = [brightness(f"shot{view}") for view in views]
    capture.hide_render = True
    for vertex in capture.data.vertices:
        add_ball(capture.matrix_world @ vertex.co, 0.035 * vertex.co.length)
    scene.render.filepath = str(folder / "plain")
    bpy.ops.render.render(write_still=True)
    for view, alpha in zip(views, ours, strict=True):
        wanted = middles(brightness(f"plain{view}"))
        misses = np.linalg.norm(wanted[:, None] - middles(alpha), axis=2).min(axis=1)
        assert len(wanted) >= 2 and misses.max() < within, misses


def markers(distance=2):
    splats = specks(distance * PLACES, size=0.012 * distance)
    splats.sh[:] = 0.5 / 0.28209479
    return splats


@pytest.mark.parametrize("kind", KINDS)
def test_cycles_puts_meshes_where_the_splats_are(tmp_path, kind):
    scene, capture = set_up(tmp_path, markers(), kind)
    data, scene.render.pixel_aspect_x = scene.camera.data, 1.2
    data.shift_x, data.shift_y, data.longitude_min, data.latitude_max, data.fisheye_fov = 0.04, -0.03, -2, 1.2, 4
    data.sensor_fit = ("AUTO", "VERTICAL", "HORIZONTAL")[KINDS.index(kind) % 3]
    data.fisheye_polynomial_k1, data.fisheye_polynomial_k3 = -0.08, -1e-4
    if kind == "CENTRAL_CYLINDRICAL":
        data.central_cylindrical_range_u_min, data.central_cylindrical_radius = -2, 0.8
    scene.render.use_border, scene.render.border_min_x, scene.render.border_max_y = True, 0.04, 0.95
    scene.render.use_crop_to_border = KINDS.index(kind) % 2
    assert_markers_match(tmp_path, capture)


@pytest.mark.parametrize("engine", ["BLENDER_WORKBENCH", shots.EEVEE])
def test_other_engines_match_whether_or_not_they_heed_it(tmp_path, engine):
    scene, capture = set_up(tmp_path, markers(), "FISHEYE_EQUISOLID", engine)
    data, scene.eevee.taa_render_samples = scene.camera.data, 1
    data.lens, data.shift_x, data.fisheye_lens, data.fisheye_fov = 25, 0.04, 30, 1.2
    assert_markers_match(tmp_path, capture, within=0.5)


@pytest.mark.parametrize("kind, is_spherical", [("PANO", True), ("PANO", False), ("PERSP", True)])
def test_stereo(tmp_path, kind, is_spherical):
    scene, capture = set_up(tmp_path, markers(1))
    data, scene.render.use_multiview = scene.camera.data, True
    data.type, data.lens, data.stereo.use_spherical_stereo = kind, 25, is_spherical
    data.stereo.interocular_distance, data.stereo.use_pole_merge = 0.2 if kind == "PANO" else 0.065, True
    scene.camera.rotation_euler = capture.rotation_euler = (1.4, 0.2, 0)
    assert_markers_match(tmp_path, capture, ("_L", "_R"))


def green_sky():
    splats = sky(2000, 2, 0.11, opacity=0.99)
    splats.sh[:, 0] = np.array([-0.5, 0.5, -0.5]) / 0.28209479
    return splats


def test_meshes_cut_the_splats_in_every_direction(tmp_path):
    set_up(tmp_path, green_sky())
    near = [add_ball(0.9 * place, 0.15) for place in PLACES[2:]]
    far = add_ball((0, 0, 0), 3, (0, 0, 1))
    picture = shots.rendered(tmp_path, "shot.exr")
    far.hide_render = True
    wanted = shots.plain(tmp_path, "plain.exr")[..., 3]
    assert len(near) == len(blobs(wanted)) and np.abs(picture[..., 0] - wanted).mean() < 0.01
    assert picture[wanted == 1][:, 1].max() < 0.02 and picture[..., 3].min() > 0.99


def test_a_holdout_cuts_them_and_the_world_leaves_no_ring_around_a_fisheye(tmp_path):
    scene, _ = set_up(tmp_path, green_sky(), "FISHEYE_EQUIDISTANT")
    scene.render.film_transparent, scene.world.color = False, (1, 0, 0)
    if scene.world.node_tree:
        scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (1, 0, 0, 1)
    add_ball((0.56, 0.24, -0.48), 0.2).is_holdout = True
    picture, wanted = shots.rendered(tmp_path, "shot.exr"), shots.plain(tmp_path, "plain.exr")
    assert (wanted[..., 3] == 0).sum() > 100 and np.abs(picture - wanted)[..., 3].mean() < 0.002
    assert picture[..., 0].max() < 0.1


def test_a_live_shadow_is_as_in_a_perspective_view(tmp_path):
    ground = floor(half=1.5, height=-3, steps=50)
    ground.sh[:] = 1
    scene, _ = set_up(tmp_path, ground, "FISHEYE_LENS_POLYNOMIAL")  # by default, that is a pinhole's
    scene.camera.rotation_euler.y = 0.2
    add_ball((-0.9, 0, -2.5), 0.2)
    bpy.ops.object.light_add(type="SUN", rotation=(0.8, 0, 0))
    panoramic, scene.camera.data.type = shots.rendered(tmp_path, "shot.exr"), "PERSP"
    wanted = shots.rendered(tmp_path, "shot.exr")
    is_floor = (wanted[..., 3] > 0.99) & np.isclose(wanted[..., 0], wanted[..., 1], atol=0.002)
    assert (wanted[is_floor, 1] < 0.3).sum() > 100 and np.abs(panoramic - wanted)[is_floor, 1].mean() < 0.01


@pytest.mark.parametrize("blur", ["lens", "motion"])
def test_splats_blur_as_meshes_do(tmp_path, blur):
    scene, capture = set_up(tmp_path, specks(PLACES[3:], size=0.02))
    scene.cycles.samples, camera = 128, scene.camera
    if blur == "lens":
        camera.data.dof.use_dof, camera.data.dof.focus_distance, camera.data.dof.aperture_fstop = True, 4, 0.1
    else:
        scene.render.use_motion_blur = True
        for frame in (0, 2):
            camera.rotation_euler.y = 0.8 * (frame - 1)
            camera.keyframe_insert("rotation_euler", frame=frame)
    ours = shots.rendered(tmp_path, "shot.exr")[..., 3]
    capture.hide_render = True
    for place in PLACES[3:]:
        add_ball(place, 0.04)

    def spreads(alpha):
        found = sorted(blobs(4 * alpha), key=lambda each: each[0][:, 1].mean())
        return np.array([np.sqrt(np.cov(places.T, aweights=weights).trace()) for places, weights in found])

    wanted = spreads(shots.plain(tmp_path, "plain.exr")[..., 3])
    assert wanted.min() > 2.5 and spreads(ours) == pytest.approx(wanted, rel=0.15)
