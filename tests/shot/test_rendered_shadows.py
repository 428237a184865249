"""Live shadows in final renders."""

import numpy as np
import pytest

from support import shadows, shots
from support.blender import add_splats, bpy, module
from support.materials import glass, principled
from support.scenes import floor

PLATE = np.array([-0.8, 0.1, 1.2])


def set_up(folder, engine):
    capture, scene = shots.set_up(folder, engine, floor(steps=12)), bpy.context.scene
    scene.camera = shots.add_camera((2.5, -2, 3))
    bpy.ops.mesh.primitive_plane_add(size=0.8, location=PLATE)
    bpy.ops.object.light_add(type="SUN", rotation=(0, -0.6, 0))
    bpy.context.object.data.energy, bpy.context.object.data.angle = 2, 0.02
    return capture


def kept_in_umbra(picture):
    scene, sun = bpy.context.scene, bpy.data.objects["Sun"]
    projection = scene.camera.calc_matrix_camera(bpy.context.evaluated_depsgraph_get(), x=160, y=120)
    points = shadows.on_floor(np.array(scene.camera.matrix_world.inverted()), np.array(projection), shots.SIZE)
    is_umbra = shadows.blocked(points, shadows.sun_rays(sun.matrix_world, 0), PLATE, 0.25) == 1
    assert is_umbra.sum() > 100
    return picture[is_umbra][:, :3].sum() / shots.expected((floor(steps=12), np.eye(4)))[is_umbra][:, :3].sum()


DARK, LIT = pytest.approx(shadows.kept(2, 2), abs=0.01), pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("engine", [shots.EEVEE, "CYCLES"])
def test_a_render_has_the_viewports_shadows(tmp_path, engine):
    if engine != "CYCLES":
        shots.skip_eevee_on_software_vulkan()
    set_up(tmp_path, engine)
    bpy.data.objects["Plane"].hide_viewport = True  # a render has its own visibility
    assert kept_in_umbra(shots.rendered(tmp_path)) == DARK


def test_glass_casts_a_full_shadow_under_a_clay_override(tmp_path):
    set_up(tmp_path, "CYCLES")
    bpy.data.objects["Plane"].data.materials.append(glass())
    assert kept_in_umbra(shots.rendered(tmp_path)) > 0.9
    bpy.context.view_layer.material_override = principled({})
    assert kept_in_umbra(shots.rendered(tmp_path)) == DARK


def test_haze_before_a_mesh_does_not_take_the_shadow_behind_it(tmp_path):
    set_up(tmp_path, "CYCLES")  # Workbench on 4.5 covers a pixel just short of fully, so the floor would show through
    bpy.ops.mesh.primitive_plane_add(size=40, location=(0, 0, 2))
    haze = floor(height=2.3, steps=12)
    haze.opacity[:] = 0.03
    capture, shaded = add_splats(haze), shots.rendered(tmp_path)
    capture.splat_layout.shadows = bpy.data.objects["Splats"].splat_layout.shadows = 0
    assert np.array_equal(shaded, shots.rendered(tmp_path))


def test_a_shadow_catcher_takes_their_place_in_cycles(tmp_path):
    capture = set_up(tmp_path, "CYCLES")
    bpy.ops.mesh.primitive_plane_add(size=6)
    bpy.context.object.is_shadow_catcher = True
    caught = shots.rendered(tmp_path)
    capture.splat_layout.shadows = 0
    assert kept_in_umbra(caught) < 0.8 and np.array_equal(caught, shots.rendered(tmp_path))


@pytest.mark.back_end
@pytest.mark.parametrize(
    ("kind", "is_on", "expected"), [("SOLID", False, LIT), ("SOLID", True, DARK), ("MATERIAL", False, DARK)]
)
def test_a_playblast_has_them_where_its_viewport_does(tmp_path, kind, is_on, expected):
    set_up(tmp_path, "CYCLES")
    shading = module("viewport.regions").largest_viewport(bpy.context).spaces.active.shading
    shading.type, shading.show_shadows = kind, is_on
    assert kept_in_umbra(shots.rendered(tmp_path, "playblast/shot.png", playblast=True)) == expected
