"""The relief that makes the engine drop what opaque splats hide."""

import numpy as np
import pytest

from addon.core.splats import Splats
from support import reference, scenes, shots
from support.blender import add_splats, api, bpy, module, session, snapshot
from support.materials import glowing_smoke, principled
from support.reference import psnr
from support.shots import EEVEE, SIZE, add_box, rendered, set_up

ACROSS, UP = np.array([1.0, 0, 0]), np.array([0, 0, 1.0])
WALL = scenes.sheet(np.array([-2, 0, -2]), 4 * ACROSS, 4 * UP)
VIEW = scenes.look_at((0.5, -4, 0.3))


def camera_of(projection):
    return module("render.inputs").Camera(VIEW, projection, SIZE)


@pytest.mark.parametrize("projection", [scenes.perspective(SIZE), scenes.orthographic(SIZE, 5)])
def test_it_lies_just_behind_opaque_splats_and_nowhere_before_them(projection):
    sieve = scenes.sheet(np.array([-1.5, -2, 0]), ACROSS, UP, steps=60)
    sieve.scale[:] /= 8
    add_splats(splats := Splats.joined([WALL, sieve, scenes.random_splats(600, size=0.08)]))
    module("viewport.gpu_start").start_gpu()
    drawing, camera = session().drawing, camera_of(projection)
    scan = module("shot.stand_ins.scan").Scan(drawing.groups_as_loaded(snapshot(), snapshot().placements))
    quads = module("shot.stand_ins.blocker").quads_of(scan, camera, np.empty((0, 8, 3)), False)
    corners = np.arange(4 * len(quads), dtype=np.int32).reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    batch = module("render.triangles").Triangles(quads.reshape(-1, 3).astype(np.float32), corners).batch
    drawn = module("render.passes.mesh_depth").draw_depth(drawing.device, [(batch, np.eye(4))], camera)
    depth = camera.distances(drawn.values)[::-1]
    is_blocked, is_opaque = np.isfinite(depth), api.render(VIEW, projection, SIZE)[..., 3] >= 0.99
    before = reference.render([reference.Placed(splats, np.eye(4))], VIEW, projection, SIZE, depth)
    assert before[is_blocked, 3].min() >= 0.99
    assert is_blocked[is_opaque].mean() > 0.9 and np.median(quads[..., 1]) < 0.5


@pytest.mark.parametrize("seed", range(3))
def test_its_quads_have_no_skirts(seed):
    random, cells = np.random.default_rng(seed), camera_of(scenes.perspective(SIZE))
    depths = random.choice([2, 5, np.inf], SIZE[::-1]) * random.uniform(1, 1.05, SIZE[::-1])
    quads = module("shot.stand_ins.blocker").quads_behind(depths, cells)
    behind = -(quads @ VIEW[2, :3] + VIEW[2, 3]) / depths[np.isfinite(depths), None]
    assert behind.min() > 1 - 1e-9 and behind.max() < 1.05


def test_a_wall_hides_the_smoke_behind_it(tmp_path):
    set_up(tmp_path, "CYCLES", WALL)
    bare, smoke = rendered(tmp_path), add_box(glowing_smoke(), (0, -0.5, 0), (6, 1, 6))
    wanted = rendered(tmp_path)
    smoke.location.y, smoke.scale.y = 4, 10
    assert psnr(rendered(tmp_path), wanted) >= 30 > 25 > psnr(bare, wanted)


@pytest.mark.parametrize(("engine", "traces"), [("CYCLES", False), (EEVEE, False), (EEVEE, True)])
def test_a_wall_hides_a_mesh_behind_a_blended_one(tmp_path, engine, traces):
    if engine == EEVEE:
        shots.skip_eevee_on_software_vulkan()
    set_up(tmp_path, engine, WALL)
    scene = bpy.context.scene
    scene.eevee.use_raytracing, scene.eevee.taa_render_samples = traces, 1
    veil = principled({"Alpha": 0.3, "Specular IOR Level": 0, "Base Color": (0, 0, 0, 1)})
    veil.surface_render_method = "BLENDED"
    add_box(veil, (0, -1, 0), (6, 0.01, 6))
    wanted = rendered(tmp_path)
    shots.add_wall(y=2, colour=(4, 0, 0))
    assert psnr(rendered(tmp_path), wanted) >= 40
    assert psnr(wanted, shots.expected((WALL, np.eye(4)))) < 25


def test_splats_that_move_block_nothing(tmp_path):
    capture, scene = set_up(tmp_path, "CYCLES", WALL), bpy.context.scene
    scene.render.use_motion_blur, scene.camera.data.dof.use_dof = True, True
    shots.add_wall(y=2)

    def blockers():
        (shot,) = module("shot.survey").shots_of(scene, [scene], session().drawing.uploads).values()
        with module("shot.stand_ins.staging").staged(shot, np.asarray) as found:
            return list(found)

    module("viewport.gpu_start").start_gpu()
    with session().f12.suspended():
        assert blockers() == ["ViewLayer"]
        for frame in (0, 2):
            capture.location.x = frame
            capture.keyframe_insert("location", frame=frame)
        assert blockers() == []
