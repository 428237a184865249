"""Depth of field and motion blur, against the mean light of many sharp views."""

import numpy as np
import pytest

from support import reference, shots
from support.blender import Matrix, api, bpy, module
from support.scenes import specks
from support.shots import SIZE, move, rendered

WALL = np.array([0.6, 0.5, 0.05])
VIEWS = 150


def set_up(folder, splats=shots.SPLATS):
    obj, scene = shots.set_up(folder, "CYCLES", splats), bpy.context.scene
    scene.view_settings.view_transform, scene.cycles.samples = "Standard", 1
    shots.colour_world((0, 0, 0))
    return obj, scene


def open_lens(camera):
    """Half a unit wide, and focused at 2."""
    lens = camera.data
    lens.lens, lens.dof.use_dof, lens.dof.aperture_fstop, lens.dof.focus_distance = 50, True, 0.1, 2


def light(offset=(0, 0), focus=1, wall_y=None):
    """Of a sharp view from that place on the lens. The wall is `add_wall`'s, and fills the pixels that it covers."""
    camera = bpy.context.scene.camera
    projection = np.array(camera.calc_matrix_camera(bpy.context.evaluated_depsgraph_get(), x=SIZE[0], y=SIZE[1]))
    projection[:2, 2] -= projection.diagonal()[:2] * offset / focus
    placed = camera.matrix_world @ Matrix.Translation((*offset, 0))
    picture = api.render(placed.inverted(), projection, SIZE)
    splats = (picture[..., :3] / (picture[..., 3:] + 1e-9)).clip(0, 1) ** 2.2 * picture[..., 3:]
    if wall_y is None:
        return splats
    edge = projection @ placed.inverted() @ [0, wall_y, 0, 1]
    covered = np.clip(np.arange(SIZE[0]) + 1 - (edge[0] / edge[3] + 1) * SIZE[0] / 2, 0, 1)[:, None]
    return covered * (1.055 * WALL ** (1 / 2.4) - 0.055) ** 2.2 + (1 - covered) * splats


def across_lens(**options):
    steps = np.arange(VIEWS) + 0.5
    places = 0.25 * np.sqrt(steps / VIEWS) * np.exp(2.39996j * steps)
    return np.mean([light(np.array([each.real, each.imag]), 2, **options) for each in places], axis=0)


def over_shutter(times, weights=None, **options):
    scene, views = bpy.context.scene, []
    for time in times:
        scene.frame_set(int(time), subframe=time % 1)
        views.append(light(**options))
    scene.frame_set(2)
    weights = np.ones(len(times))[:, None, None, None] if weights is None else weights
    return np.sum(views * weights, axis=0) / weights.sum(axis=0)


def assert_near(picture, mean, sharp):
    assert reference.psnr(sharp ** (1 / 2.2), mean ** (1 / 2.2)) < 33
    assert reference.psnr(picture, mean ** (1 / 2.2)) >= 40


@pytest.mark.back_end
def test_depth_of_field(tmp_path):
    open_lens(set_up(tmp_path)[1].camera)
    assert_near(rendered(tmp_path), across_lens(), light())


def test_workbench_blurs_only_when_asked(tmp_path):
    shots.set_up(tmp_path)
    open_lens(bpy.context.scene.camera)
    shots.assert_splats_match(rendered(tmp_path), shots.expected())


@pytest.mark.parametrize(("samples", "is_denoised", "behind"), [(64, False, "world"), (16, True, "mesh")])
def test_a_blurred_mesh_has_no_halo_or_speckle_against_splats(tmp_path, samples, is_denoised, behind):
    _, scene = set_up(tmp_path, shots.backdrop())
    scene.camera.location.x, scene.cycles.samples, scene.cycles.use_denoising = -0.5, samples, is_denoised
    open_lens(scene.camera)
    shots.add_wall(y=-0.5, colour=WALL)
    shots.colour_world((1, 0, 1))
    if behind == "mesh":
        shots.add_wall(y=3, colour=(1, 0, 1)).location.x = 0
    around_edge = np.s_[:, 85:135]
    assert_near(*(each[around_edge] for each in (rendered(tmp_path), across_lens(wall_y=-0.5), light(wall_y=-0.5))))


SHARES = (np.arange(60) + 0.5) / 60


@pytest.mark.parametrize(
    ("mover", "position", "opens"), [("camera", "CENTER", 1.6), ("capture", "START", 2), ("modifier", "END", 1.2)]
)
def test_motion_blur(tmp_path, mover, position, opens):
    obj, scene = set_up(tmp_path)
    scene.render.motion_blur_position = position
    if mover == "modifier":
        bpy.ops.object.empty_add()
        hook = obj.modifiers.new("Hook", "HOOK")
        hook.object = bpy.context.object
        hook.vertex_indices_set(range(len(shots.SPLATS)))
        move(hook.object, "location", 0, 0.5)
    else:
        move(*((scene.camera, "location", 0, 0.5) if mover == "camera" else (obj, "rotation_euler", 1, 1)))
    assert_near(rendered(tmp_path), over_shutter(opens + 0.8 * SHARES), light())
    assert scene.frame_float == 2


@pytest.mark.parametrize("kind", ["curve", "rolling"])
def test_the_shutters_shape(tmp_path, kind):
    _, scene = set_up(tmp_path)
    move(scene.camera, "location", 0, 0.8)
    if kind == "curve":
        curve = scene.render.motion_blur_shutter_curve
        for point in curve.curves[0].points:
            point.location.y = point.location.x
        curve.update()
        weights = SHARES[:, None, None, None]
    else:
        scene.cycles.rolling_shutter_type, scene.cycles.rolling_shutter_duration = "TOP", 0.2
        middles = 0.1 + 0.8 * (np.arange(SIZE[1]) + 0.5) / SIZE[1]
        weights = np.clip((0.1 - np.abs(SHARES[:, None] - middles)) * 60 + 0.5, 0, 1)[..., None, None]
    times = 1.6 + 0.8 * SHARES
    assert_near(rendered(tmp_path), over_shutter(times, weights), over_shutter(times))


def test_a_mesh_blurs_with_the_splats_when_the_camera_moves(tmp_path):
    _, scene = set_up(tmp_path)
    shots.add_wall(y=-2, colour=WALL)
    move(scene.camera, "location", 0, 0.3)
    scene.cycles.samples = 64
    assert_near(rendered(tmp_path), over_shutter(1.6 + 0.8 * SHARES, wall_y=-2), light(wall_y=-2))


def test_a_long_streak_shows_no_steps(tmp_path):
    obj, scene = set_up(tmp_path, specks([(0, 0, 0)], size=0.004))
    obj.data.attributes["radiance:dc"].data[0].vector = 2, 2, 2
    scene.render.resolution_x, scene.render.resolution_y = 400, 8
    scene.render.image_settings.color_depth = "16"
    move(obj, "location", 0, 3.5)
    streak = (rendered(tmp_path)[..., 1] ** 2.2).sum(axis=0)
    first, *_, last = np.flatnonzero(streak > 0.2 * streak.max())
    inner = streak[first + 10 : last - 10]
    assert len(inner) > 200 and np.abs(np.diff(inner)).max() < 0.2 * inner.mean()


def test_a_volume_at_rest_blurs_nothing(tmp_path):
    _, scene = set_up(tmp_path)
    bpy.ops.object.volume_add(location=(0, 5, 0))
    sharp = rendered(tmp_path)
    scene.render.use_motion_blur, counts = True, module("data.extension").session().drawing.device.counts
    before = counts["tiles"] + counts["quads"]
    np.testing.assert_array_equal(rendered(tmp_path), sharp)
    assert counts["tiles"] + counts["quads"] - before < 16


def test_a_capture_can_opt_out_as_a_mesh_can(tmp_path):
    obj, _ = set_up(tmp_path)
    move(obj, "location", 0, 1)
    obj.cycles.use_motion_blur = False
    shots.assert_splats_match(rendered(tmp_path), shots.expected((shots.SPLATS, obj.matrix_world)))
