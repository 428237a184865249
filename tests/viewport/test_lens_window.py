"""Depth of field in camera view, against Blender's blur of a mesh at the same distance."""

from typing import TYPE_CHECKING

import numpy as np
import pytest
from viewport.test_viewport_window import set_shading

from support.scenes import specks, write_ply

if TYPE_CHECKING:
    import bpy


def add_glowing_plane(place, half_width, brightness):
    bpy.ops.mesh.primitive_plane_add(location=place, rotation=(np.pi / 2, 0, 0))
    plane, paint = bpy.context.object, bpy.data.materials.new("Paint")
    plane.scale, plane.color, paint.use_nodes = (half_width, 2, 1), (*[brightness] * 3, 1), True
    glow = paint.node_tree.nodes.new("ShaderNodeEmission")
    glow.inputs[0].default_value = plane.color
    paint.node_tree.links.new(glow.outputs[0], paint.node_tree.nodes["Material Output"].inputs[0])
    plane.data.materials.append(paint)


def stage():
    """A white bar in the lower half of the view, twice as far as the focus."""
    bpy.context.scene.view_settings.view_transform = "Standard"
    add_glowing_plane((0, 0, -2), 0.05, 1)
    add_glowing_plane((0, 0.1, 0), 2, 0)  # Blender's filters are exact only where the depth is even
    bpy.ops.object.camera_add(location=(0, -4, 0), rotation=(np.pi / 2, 0, 0))
    bpy.context.scene.camera = camera = bpy.context.object
    camera.data.show_passepartout, camera.data.ortho_scale = False, 3
    camera.data.dof.use_dof = True
    bpy.ops.object.armature_add(location=(1, 0, 0))
    camera.data.dof.focus_object, camera.data.dof.focus_subtarget = bpy.context.object, "Bone"
    bpy.context.object.pose.bones["Bone"].location.z = 2  # towards the camera
    bpy.context.scene.unit_settings.scale_length = 0.1
    bpy.context.space_data.region_3d.view_camera_zoom = 28
    bpy.ops.view3d.view_camera()


def set_lens(kind, f_stop, option):
    camera = bpy.context.scene.camera.data
    camera.type, camera.dof.aperture_fstop, bpy.context.space_data.shading.use_dof = kind, f_stop, option
    bpy.context.scene.eevee.taa_samples = 4


def variances(window):
    """Across the line of splats and across the bar, in square pixels."""
    light = window.screenshot()[..., 1] ** 2.2
    (height, width), offsets = light.shape, np.arange(-40, 41)
    for rows in (slice(height // 2 - 100, height // 2 - 60), slice(height // 2 + 60, height // 2 + 100)):
        profile = light[rows, width // 2 + offsets].mean(axis=0)
        yield np.cov(offsets, aweights=profile, ddof=0)


@pytest.fixture
def bars(window, tmp_path):
    splats = specks(np.linspace((0, 0, 0.1), (0, 0, 1.5), 60), size=0.02)
    splats.sh[:], splats.opacity[:] = np.sqrt(np.pi), 0.5
    window.clear()
    window.import_splats(write_ply(tmp_path / "line.ply", splats, ["Vertical Axis: z"]))
    window.run(stage)


def blur_radii(window, kind, f_stop, option):
    """Of the splats and of the mesh, in pixels. A disc's variance is a quarter of its squared radius."""
    found = []
    for each in (1000, f_stop):
        window.run(set_lens, kind, each, option)
        found.append(np.array([*variances(window)]))
    return 2 * np.sqrt(np.abs(found[1] - found[0]))


def test_splats_blur_as_meshes_do(window, bars):
    assert blur_radii(window, "PERSP", 0.3, option=False).max() < 0.5
    for shading, kind, f_stop in (("SOLID", "PERSP", 0.3), ("MATERIAL", "PERSP", 0.3), ("MATERIAL", "ORTHO", 0.6)):
        window.run(set_shading, shading, "BLENDER_EEVEE")
        splats, mesh = blur_radii(window, kind, f_stop, option=shading == "SOLID")
        assert mesh > 8 and splats == pytest.approx(mesh, rel=0.2), (shading, kind)
