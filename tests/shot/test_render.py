"""Stills with splats and meshes together."""

import sys

import numpy as np
import pytest

from support import reference, shots
from support.blender import Matrix, api, bpy
from support.scenes import sheet
from support.shots import (
    EEVEE,
    OFF_THE_EDGE,
    SIZE,
    SPLATS,
    assert_splats_match,
    backdrop,
    expected,
    plain,
    rendered,
    wall_depth,
)

pytestmark = pytest.mark.back_end

needs_openimageio = pytest.mark.skipif(bpy.app.version < (4, 4), reason="this wheel has no OpenImageIO")

ENGINES = ["BLENDER_WORKBENCH", "CYCLES"]


@pytest.mark.parametrize("camera", ["PERSP", "ORTHO"])
@pytest.mark.parametrize("engine", [*ENGINES, EEVEE])
def test_a_mesh_cutting_through_a_capture(tmp_path, engine, camera):
    if engine == EEVEE:
        shots.skip_eevee_on_software_vulkan()
    shots.set_up(tmp_path, engine)
    shots.add_wall(y=-0.4)
    bpy.context.scene.camera.data.type, bpy.context.scene.camera.data.ortho_scale = camera, 4
    bpy.context.scene.camera.data.lens = 30
    picture, wanted, without = rendered(tmp_path), expected(depth=wall_depth(3.6)), plain(tmp_path)
    assert_splats_match(picture, wanted, OFF_THE_EDGE)
    assert (expected()[..., 3] - wanted[..., 3] > 0.3).sum() > 200  # the wall hides some
    clear = (wanted[..., 3] == 0) & OFF_THE_EDGE
    assert clear[:, : SIZE[0] // 2].sum() > 200 and clear[:, SIZE[0] // 2 :].sum() > 200
    np.testing.assert_allclose(picture[clear], without[clear], atol=1.01 / 255)
    soft = (
        wanted[..., 3:] * (wanted[..., :3] / (wanted[..., 3:] + 1e-9)).clip(0, 1) ** 2.2
        + (1 - wanted[..., 3:]) * without[..., :3] ** 2.2
    )
    assert reference.psnr(picture, soft ** (1 / 2.2), np.ones(SIZE[::-1], bool) & OFF_THE_EDGE) >= 40


def test_our_own_depth_where_the_engines_own_would_crash(tmp_path, monkeypatch):
    monkeypatch.setattr(shots.module("shot.frames"), "_depth_pass_crashes", lambda scene: True)
    shots.set_up(tmp_path, "CYCLES")
    shots.add_wall(y=-0.4)
    assert_splats_match(rendered(tmp_path), expected(depth=wall_depth(3.6)), OFF_THE_EDGE)


@pytest.mark.parametrize("behind", ["world", "mesh"])
@pytest.mark.parametrize("engine", ENGINES)
def test_edges_are_antialiased_with_no_halo_of_what_is_behind_the_splats(tmp_path, engine, behind):
    shots.set_up(tmp_path, engine, backdrop())
    shots.add_wall(y=-1, turn=0.1, colour=(0, 0, 0.3))
    shots.colour_world((5, 0, 0))
    if behind == "mesh":
        shots.add_wall(y=3, colour=(1, 0, 0)).location.x = 0
    middle = rendered(tmp_path)[20:100, 65:95]
    splat, wall = middle[0, 0], middle[0, -1]
    assert middle[..., 0].max() < max(splat[0], wall[0]) + 0.08
    share = (middle[..., 2] - splat[2]) / (wall[2] - splat[2])
    assert ((share > 0.15) & (share < 0.85)).any(axis=1).mean() > 0.4


SETTINGS = {
    "percentage": lambda scene: setattr(scene.render, "resolution_percentage", 133),
    "pixel aspect": lambda scene: setattr(scene.render, "pixel_aspect_x", 1.5),
    "shift": lambda scene: setattr(scene.camera.data, "shift_x", 0.15),
    "filmic": lambda scene: setattr(scene.view_settings, "view_transform", "Filmic"),
    "exposure": lambda scene: setattr(scene.view_settings, "exposure", 2),
    "16 bits": lambda scene: setattr(scene.render.image_settings, "color_depth", "16"),
    "no alpha": lambda scene: setattr(scene.render.image_settings, "color_mode", "RGB"),
}


@pytest.mark.parametrize("setting", SETTINGS)
def test_settings(tmp_path, setting):
    shots.set_up(tmp_path)
    SETTINGS[setting](bpy.context.scene)
    picture, wanted = rendered(tmp_path), expected()
    assert_splats_match(picture, wanted)
    np.testing.assert_allclose(picture[wanted[..., 3] == 0], plain(tmp_path)[wanted[..., 3] == 0], atol=1.01 / 255)


@pytest.mark.parametrize("is_cropped", [False, True])
def test_border(tmp_path, is_cropped):
    shots.set_up(tmp_path)
    shots.add_wall()
    render = bpy.context.scene.render
    render.use_border, render.use_crop_to_border = True, is_cropped
    render.border_min_x, render.border_max_x, render.border_min_y, render.border_max_y = 0.31, 0.705, 0.238, 0.63
    picture, wanted, inside = rendered(tmp_path), expected(depth=wall_depth(4)), np.s_[45:92, 49:112]
    assert_splats_match(picture if is_cropped else picture[inside], wanted[inside], OFF_THE_EDGE[49:112])
    assert is_cropped or np.count_nonzero(picture[..., 3]) == 47 * 63


@pytest.mark.parametrize("bits", ["8", "16"])
def test_transparent_film(tmp_path, bits):
    shots.set_up(tmp_path)
    bpy.context.scene.render.image_settings.color_depth = bits
    bpy.context.scene.render.film_transparent = True
    picture, wanted = rendered(tmp_path), expected()
    np.testing.assert_allclose(picture[..., 3], wanted[..., 3], atol=0.015)
    assert reference.psnr(picture * picture[..., 3:], wanted) >= 45


def test_render_visibility_render_modifiers_and_crops(tmp_path):
    shown = shots.set_up(tmp_path)
    shots.add_splats(backdrop(), Matrix.Translation((0, -3, 0))).hide_render = True
    array = shown.modifiers.new("Array", "ARRAY")
    array.use_relative_offset, array.use_constant_offset, array.constant_offset_displace = False, True, (0.3, 0, 0)
    api.add_crop(shown, Matrix.LocRotScale((0, 0, -5), None, (9, 9, 5)))
    array.show_viewport, shown.hide_viewport = False, True
    lower = SPLATS[SPLATS.position[:, 2] <= 0]
    assert_splats_match(rendered(tmp_path), expected((lower, np.eye(4)), (lower, Matrix.Translation((0.3, 0, 0)))))


@pytest.mark.parametrize(("file_format", "ending"), [("JPEG", "jpg"), ("TIFF", "tif"), ("WEBP", "webp")])
def test_other_display_formats(tmp_path, file_format, ending):
    shots.set_up(tmp_path)
    image = bpy.context.scene.render.image_settings
    image.file_format, image.quality = file_format, 100
    picture, wanted = rendered(tmp_path, f"shot.{ending}"), expected()
    assert reference.psnr(picture, wanted, wanted[..., 3] > 0.99) > (
        30 if file_format == "JPEG" else 40
    )  # chroma is halved


def linear(wanted):
    colour = wanted[..., :3] / (wanted[..., 3:] + 1e-9)
    colour = np.where(colour < 0.04045, colour / 12.92, ((colour + 0.055) / 1.055) ** 2.4)
    return np.dstack([colour * wanted[..., 3:], wanted[..., 3]])


def test_exr_is_scene_linear_with_the_splats_and_their_depth_beside_it(tmp_path):
    shots.set_up(tmp_path, splats=backdrop())
    shots.add_wall(colour=(3, 0.2, 0.1))
    bpy.context.scene.render.image_settings.file_format = "OPEN_EXR"
    picture = rendered(tmp_path, "shot.exr")
    wanted = linear(expected((backdrop(), np.eye(4)), depth=wall_depth(4)))
    splats, depth = (shots.load(tmp_path / folder / "shot.exr") for folder in ("splats", "splats_depth"))
    np.testing.assert_allclose(picture[:, :75, :3], wanted[:, :75, :3], atol=0.004)
    np.testing.assert_allclose(picture[:, 85:], plain(tmp_path, "plain.exr")[:, 85:], atol=0.004)
    np.testing.assert_allclose(splats[:, OFF_THE_EDGE], wanted[:, OFF_THE_EDGE], atol=0.004)
    np.testing.assert_allclose(depth[:, :75, 0], 5, rtol=1e-3)
    assert depth[:, 85:, 0].min() > 1e9


@needs_openimageio
def test_a_dump_reads_as_openimageio_reads_it(tmp_path):
    shots.set_up(tmp_path, "CYCLES")
    shots.add_wall(turn=0.1, colour=(3, 0.2, 0.1))
    layer = bpy.context.view_layer
    layer.name, layer.use_pass_z, layer.use_pass_uv, layer.use_pass_cryptomatte_object = "Set.001", True, True, True
    shots.plain(tmp_path)
    dump = shots.module("shot.results").dumps_of(bpy.context.scene, tmp_path / "dump.exr")[""]
    wanted, metadata = shots.read_exr(tmp_path / "dump.exr")
    assert dump.passes_of("Set.001")["UV"] == "UVA" and dump.metadata["Camera"] == metadata["Camera"] == "Camera"
    assert dump.channels().keys() == wanted.keys()
    for name, channel in dump.channels().items():
        np.testing.assert_array_equal(channel, wanted[name], name)


def test_a_missing_openimageio_is_named_for_a_multilayer_exr(tmp_path, monkeypatch):
    shots.set_up(tmp_path)
    shots.module("data.overrides").set_format(bpy.context.scene, "OPEN_EXR_MULTILAYER")
    monkeypatch.setitem(sys.modules, "OpenImageIO", None)
    with pytest.raises(RuntimeError, match="Cannot render: multilayer EXR needs the Python library OpenImageIO"):
        bpy.ops.render.splats()


@needs_openimageio
def test_multilayer_exr_has_the_engines_passes_and_the_splats(tmp_path):
    shots.set_up(tmp_path, splats=backdrop())
    shots.add_wall()
    shots.module("data.overrides").set_format(
        bpy.context.scene, "OPEN_EXR_MULTILAYER", color_depth="32", exr_codec="NONE"
    )
    bpy.ops.render.splats()
    passes, metadata = shots.read_exr(tmp_path / "shot.exr")
    assert metadata["Camera"] == "Camera"
    assert {"Composite.Combined.R", "Splats.Combined.A", "ViewLayer.Combined.R"} <= set(passes)
    assert passes["Splats.Depth.Z"][60, 40] == pytest.approx(5, rel=1e-3)
    assert passes["Composite.Combined.G"][60, 40] == pytest.approx(passes["Splats.Combined.G"][60, 40], abs=1e-3)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_surface_mesh_hides_nothing_and_in_cycles_catches_a_shadow(tmp_path, engine):
    floor = sheet((-3, -3, 0), np.array([6, 0, 0]), np.array([0, 6, 0]))
    floor.sh[:] = 1
    shots.set_up(tmp_path, engine, floor)
    bpy.ops.object.splats_surface_mesh()
    bpy.context.scene.camera = shots.add_camera((0, -0.01, 6))
    bpy.ops.mesh.primitive_cube_add(size=0.6, location=(0, 0, 1))
    bpy.ops.object.light_add(type="SUN", rotation=(0, np.pi / 4, 0))
    bpy.context.object.data.energy = 5
    picture, wanted = rendered(tmp_path), expected((floor, np.eye(4)))
    assert_splats_match(picture, wanted, np.arange(SIZE[0]) > 115)
    shade = picture[57:63, 38:46, :3].mean() / wanted[57:63, 38:46, :3].mean()
    assert shade < 0.6 if engine == "CYCLES" else shade == pytest.approx(1, abs=0.01)


def test_a_playblast_has_the_viewports_look_whatever_the_engine(tmp_path):
    shots.set_up(tmp_path, "CYCLES")
    shots.add_wall(y=-3)
    shading = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D").spaces.active.shading
    shading.light, shading.color_type, shading.single_color = "FLAT", "SINGLE", (1, 0, 0)
    picture = rendered(tmp_path, "playblast/shot.png", playblast=True)
    np.testing.assert_allclose(picture[60, 120, :3], (1, 0, 0), atol=0.02)
    assert_splats_match(picture, expected(depth=wall_depth(1)), OFF_THE_EDGE)
    assert (bpy.context.scene.render.engine, bpy.context.scene.view_settings.view_transform) == ("CYCLES", "AgX")
