"""Cycles' shadow catcher at few samples."""

import numpy as np
import pytest

from support import shadows, shots
from support.blender import bpy
from support.scenes import floor

FLOOR = floor(steps=12)


def set_up(folder, is_denoised):
    """A white cube on the floor. Returns where each pixel's ray meets the floor."""
    shots.set_up(folder, "CYCLES", FLOOR)
    bpy.ops.object.splats_surface_mesh(resolution=16)
    scene = bpy.context.scene
    scene.camera, scene.cycles.samples, scene.cycles.use_denoising = shots.add_camera((0, -0.01, 5)), 4, is_denoised
    bpy.ops.mesh.primitive_cube_add(size=0.6, location=(0, 0, 0.3))
    projection = scene.camera.calc_matrix_camera(bpy.context.evaluated_depsgraph_get(), x=160, y=120)
    return shadows.on_floor(np.array(scene.camera.matrix_world.inverted()), np.array(projection), shots.SIZE)


def kept(folder):
    return shots.rendered(folder)[..., :3].sum(axis=2) / shots.expected((FLOOR, np.eye(4)))[..., :3].sum(axis=2)


@pytest.mark.parametrize("is_denoised", [False, True])
def test_a_shadow_is_even_and_the_lit_floor_has_no_fireflies(tmp_path, is_denoised):
    x, y, _ = set_up(tmp_path, is_denoised).transpose(2, 0, 1)
    bpy.ops.object.light_add(type="SUN", rotation=(0, -1, 0))
    bpy.context.object.data.energy = 2
    found = kept(tmp_path)
    umbra, lit = found[(np.abs(x - 0.8) < 0.35) & (np.abs(y) < 0.22)], found[(x < -0.4) | (np.abs(y) > 0.4)]
    assert umbra.max() < 0.5 and umbra.std() < 0.02
    assert 0.96 < lit.min() <= lit.max() < 1.02


def test_an_unlit_catcher_does_not_flare_where_a_prop_bounces_light(tmp_path):
    points = set_up(tmp_path, is_denoised=False)
    bpy.context.scene.world = None
    bpy.ops.object.light_add(type="SPOT", location=(-2, 0, 1.5), rotation=(0, -1, 0))
    bpy.context.object.data.energy, bpy.context.object.data.spot_size = 500, 0.5
    found = kept(tmp_path)[points[..., 0] < -0.4]
    assert 0.98 < found.min() <= found.max() < 1.02


def test_a_capture_that_the_camera_does_not_see_leaves_its_surface_meshs_shadow(tmp_path):
    x, y, _ = set_up(tmp_path, is_denoised=False).transpose(2, 0, 1)
    scene = bpy.context.scene
    scene.objects["Splats"].visible_camera, scene.render.film_transparent = False, True
    bpy.ops.object.light_add(type="SUN", rotation=(0, -1, 0))
    bpy.context.object.data.energy = 2
    alpha = shots.rendered(tmp_path)[..., 3]
    assert alpha[(np.abs(x - 0.8) < 0.35) & (np.abs(y) < 0.22)].min() > 0.5
    assert alpha[(x < -0.4) | (np.abs(y) > 0.4)].max() < 0.05
