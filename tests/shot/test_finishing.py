"""What Blender does after its engine: the compositor, view layers, stereo, strips, burn-in and metadata."""

import numpy as np
import pytest
from PIL import Image

from support import reference, shots
from support.blender import Matrix, bpy, module
from support.shots import SPLATS, add_compositor, assert_splats_match, expected, load, plain, rendered

from .test_jobs import video_frames


def in_light(display):
    return module("core.srgb").to_linear(display[..., :3])


def test_a_grade_covers_meshes_and_splats(tmp_path):
    shots.set_up(tmp_path)
    shots.add_wall(y=2)
    bpy.context.scene.view_settings.view_transform = "Standard"
    before = rendered(tmp_path)
    add_compositor(bpy.context.scene)
    solid = (expected()[..., 3] > 0.99) | (expected()[..., 3] == 0)
    negative = module("core.srgb").to_srgb(1 - in_light(before))
    assert reference.psnr(rendered(tmp_path), negative, solid & (before[..., :3].max(axis=2) < 0.95)) >= 40


def test_under_agx_a_grade_treats_a_splat_as_a_mesh_of_its_colour(tmp_path):
    grey = shots.backdrop()
    grey.sh[:] = 1
    shots.set_up(tmp_path, splats=grey)
    colour = expected((grey, np.eye(4)))[60, 40, :3]
    shots.add_wall(colour=shots.session().splat_light.of(bpy.context.scene)(colour))
    add_compositor(bpy.context.scene, "CompositorNodeExposure", "Image").nodes["Middle"].inputs[1].default_value = -2
    splat, mesh = (part.mean(axis=(0, 1)) for part in np.split(rendered(tmp_path)[:, 20:140, :3], 3, axis=1)[::2])
    assert splat.max() < colour.min() - 0.15
    np.testing.assert_allclose(splat, mesh, atol=0.01)


def test_splats_that_the_compositor_leaves_alone_keep_their_trained_colours(tmp_path):
    shots.set_up(tmp_path)
    add_compositor(bpy.context.scene, "CompositorNodeExposure", "Image")
    assert_splats_match(rendered(tmp_path), expected())


@pytest.mark.parametrize("output", ["Splat Color", "Splat Depth", "Splat Mask", "Depth", "Mist"])
def test_the_splats_passes_are_inputs(tmp_path, output):
    shots.set_up(tmp_path, "CYCLES", shots.backdrop())
    shots.add_wall()
    scene, layer = bpy.context.scene, bpy.context.view_layer
    scene.render.image_settings.file_format, layer.use_pass_splats, layer.use_pass_z = "OPEN_EXR", True, True
    scene.cycles.samples, layer.use_pass_mist, mist = 1, True, scene.world.mist_settings
    mist.start, mist.depth, mist.falloff = 0, 10, "LINEAR"
    tree = add_compositor(scene, "CompositorNodeExposure", "Image")
    tree.links.new(tree.nodes["Source"].outputs[output], tree.nodes["Middle"].inputs[0])
    on_splats, on_mesh = rendered(tmp_path, "shot.exr")[60, [40, 120], 1]
    green = in_light(expected((shots.backdrop(), np.eye(4))))[60, 40, 1]
    wanted = {"Splat Color": (green, 0), "Splat Depth": (5, 1e10), "Splat Mask": (1, 0), "Depth": (5, 4)}
    wanted = (wanted | {"Mist": (0.508, 0.4065)})[output]
    assert (on_splats, on_mesh) == pytest.approx(wanted, rel=0.01)
    layer.use_pass_splats = False
    assert not layer.aovs


@pytest.mark.parametrize("options", [{}, {"playblast": True}])
def test_the_engines_passes_reach_the_compositor_and_its_links_stay(tmp_path, options):
    shots.set_up(tmp_path, "CYCLES")
    shots.add_wall(y=-2)
    scene, layer = bpy.context.scene, bpy.context.view_layer
    scene.render.image_settings.file_format, scene.cycles.samples = "OPEN_EXR", 1
    layer.use_pass_normal = layer.cycles.denoising_store_passes = layer.use_pass_cryptomatte_object = True
    tree = add_compositor(scene, "CompositorNodeExposure", "Image")
    tree.links.new(tree.nodes["Source"].outputs["Normal"], tree.nodes["Middle"].inputs[0])
    for name in ("Denoising Albedo", "CryptoObject00"):
        tree.links.new(tree.nodes["Source"].outputs[name], tree.nodes.new("CompositorNodeExposure").inputs[0])

    def links():
        return sorted(
            (link.from_socket.name, link.to_node.name, link.is_valid, link.from_socket.enabled) for link in tree.links
        )

    before = links()
    bpy.ops.render.splats(**options)
    assert links() == before
    np.testing.assert_allclose(rendered(tmp_path, "shot.exr")[60, 120, :3], (0, -1, 0), atol=0.01)


def test_the_depth_pass_has_no_holes_along_a_mesh(tmp_path):
    shots.set_up(tmp_path, "CYCLES", shots.backdrop())
    shots.add_wall(turn=0.1)
    scene = bpy.context.scene
    scene.render.image_settings.file_format, bpy.context.view_layer.use_pass_z, scene.cycles.samples = (
        "OPEN_EXR",
        True,
        4,
    )
    tree = add_compositor(scene, "CompositorNodeExposure", "Image")
    tree.links.new(tree.nodes["Source"].outputs["Depth"], tree.nodes["Middle"].inputs[0])
    assert rendered(tmp_path, "shot.exr")[..., 0].max() < 5.1


def in_own_collection(obj):
    bpy.context.scene.collection.children.link(collection := bpy.data.collections.new(obj.name))
    bpy.context.scene.collection.objects.unlink(obj), collection.objects.link(obj)


def test_each_view_layer_has_its_own_splats(tmp_path):
    scene, moved = bpy.context.scene, Matrix.Translation((0.7, 0, 0))
    captures = shots.set_up(tmp_path), shots.add_splats(SPLATS[::2], moved, "Other")
    layers = scene.view_layers[0], scene.view_layers.new("Second")
    for capture, hiding in zip(captures, layers[::-1], strict=True):
        in_own_collection(capture)
        hiding.layer_collection.children[capture.name].exclude = True
    assert_splats_match(rendered(tmp_path), expected())
    add_compositor(scene, "CompositorNodeExposure", "Image").nodes["Source"].layer = "Second"
    assert_splats_match(rendered(tmp_path), expected((SPLATS[::2], moved)))


def editing_scene(folder):
    scene = bpy.data.scenes.new("Edit")
    scene.render.engine, scene.render.filepath = "BLENDER_WORKBENCH", str(folder / "shot")
    scene.render.resolution_x, scene.render.resolution_y = shots.SIZE
    return scene


def test_the_compositor_shows_another_scenes_splats(tmp_path):
    shots.set_up(tmp_path)
    wanted, source, edit = expected(), bpy.context.scene, editing_scene(tmp_path)
    edit.camera, source.render.resolution_percentage = source.camera, 50
    add_compositor(edit, "CompositorNodeExposure", "Image").nodes["Source"].scene = source
    module("shot.job").run(edit, None)
    assert_splats_match(load(tmp_path / "shot.png"), wanted)


def test_a_scene_strip_has_its_own_frame_and_camera_under_other_strips(tmp_path):
    obj, source, edit = shots.set_up(tmp_path), bpy.context.scene, editing_scene(tmp_path)
    for frame, obj.rotation_euler.z in ((1, 0), (5, 2)):
        obj.keyframe_insert("rotation_euler", frame=frame)
    first, strips = source.camera, shots.strips_of(edit)
    strip = strips.new_scene("Shot", source, 1, 10)
    strip.scene_camera = shots.add_camera((3, 2, 1))
    Image.new("RGB", (20, 20)).save(tmp_path / "logo.png")
    strips.new_image("Logo", str(tmp_path / "logo.png"), 2, 13).blend_type = "ALPHA_OVER"
    module("shot.job").run(edit, [13])
    assert (source.frame_current, source.camera) == (1, first)
    source.frame_set(4)
    picture, source.camera, beside = (
        load(tmp_path / "shot0013.png"),
        strip.scene_camera,
        np.abs(np.arange(160) - 80) > 12,
    )
    assert_splats_match(picture, expected((SPLATS, obj.matrix_world)), beside)
    assert picture[52:68, 72:88, :3].max() < 0.01


def test_a_video_of_strips_has_their_splats(tmp_path):
    shots.set_up(tmp_path)
    edit = editing_scene(tmp_path)
    shots.strips_of(edit).new_scene("Shot", bpy.context.scene, 1, 1)
    shots.as_video(edit)
    module("shot.job").run(edit, [1])
    assert_splats_match(video_frames(tmp_path / "shot0001-0001.mov", tmp_path)[0], expected())


def test_burn_in_and_metadata_are_as_in_a_plain_render(tmp_path):
    shots.set_up(tmp_path)
    render = bpy.context.scene.render
    render.use_stamp_date = render.use_stamp_render_time = False
    render.use_stamp, render.use_stamp_note, render.stamp_note_text = True, True, 'Take "7"'
    render.stamp_background, bpy.context.scene.camera.data.lens = (0, 0, 0, 1), 80
    render.stamp_font_size = 9
    picture, without, wanted = rendered(tmp_path), plain(tmp_path), expected()
    is_stamped = np.abs(without - without[60, 80]).max(axis=2) > 0.05
    assert (is_stamped & (wanted[..., 3] > 0.9)).sum() > 200
    assert reference.psnr(picture, without, is_stamped) >= 35
    assert_splats_match(picture[45:85], wanted[45:85])
    ours, blenders = (Image.open(tmp_path / name) for name in ("shot.png", "plain.png"))
    assert ours.text.items() >= blenders.text.items() and ours.text["Note"] == 'Take "7"' and ours.mode == blenders.mode


def test_the_render_time_is_the_engines(tmp_path):
    shots.set_up(tmp_path)
    scene = bpy.context.scene
    scene.render.use_stamp = scene.render.use_stamp_note = True
    scene.render.stamp_note_text, times = "Take 7", []
    for _ in module("shot.job").steps(scene, None):
        bpy.ops.render.render()
        bpy.data.images["Render Result"].save_render(str(tmp_path / "engine.png"))
        times.append(Image.open(tmp_path / "engine.png").text["RenderTime"])
    saved = Image.open(tmp_path / "shot.png").text
    assert ([saved["RenderTime"]], saved["Note"], scene.render.stamp_note_text) == (times, "Take 7", "Take 7")


@pytest.mark.parametrize(("mode", "size"), [("OFFAXIS", (160, 120)), ("OFFAXIS", (90, 120)), ("TOE", (160, 120))])
def test_each_eye_sees_splats_where_it_sees_a_mesh(tmp_path, mode, size):
    capture, scene = shots.set_up(tmp_path, splats=shots.backdrop()), bpy.context.scene
    stereo, scene.render.use_multiview = scene.camera.data.stereo, True
    stereo.convergence_mode, stereo.interocular_distance, stereo.convergence_distance = mode, 0.5, 2.5
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.film_transparent, scene.camera.data.lens = True, 35
    capture.location = -1, 0, 2.5  # its right edge is above the wall's left one
    shots.add_wall(y=1).location.z = -10.5
    bpy.ops.render.splats()
    covered = np.array([load(tmp_path / f"shot_{eye}.png")[[20, 100], :, 3].sum(axis=1) for eye in "LR"])
    splats, wall = covered[1] - covered[0]
    assert abs(wall) > 8 and splats == pytest.approx(-wall, abs=0.3)


def test_both_eyes_in_one_picture_and_in_videos(tmp_path):
    shots.set_up(tmp_path)
    scene, image = bpy.context.scene, bpy.context.scene.render.image_settings
    scene.render.use_multiview, scene.camera.data.stereo.interocular_distance, scene.frame_end = True, 0.5, 1
    bpy.ops.render.splats()
    eyes = [load(tmp_path / f"shot_{eye}.png") for eye in "LR"]
    assert reference.psnr(*eyes) < 25
    image.views_format, image.stereo_3d_format.display_mode = "STEREO_3D", "SIDEBYSIDE"
    assert reference.psnr(rendered(tmp_path), np.hstack(eyes)) > 60
    shots.as_video(scene)
    image.views_format = "INDIVIDUAL"
    bpy.ops.render.splats(animation=True)
    assert reference.psnr(video_frames(tmp_path / "shot0001-0001_R.mov", tmp_path)[0], eyes[1]) > 45


def test_a_large_frame_is_the_same(tmp_path, monkeypatch):
    shots.set_up(tmp_path, "CYCLES")
    shots.add_wall(y=-0.4, turn=0.3)
    usual = rendered(tmp_path)
    monkeypatch.setattr(module("shot.framing"), "_LARGE", 1)
    np.testing.assert_allclose(rendered(tmp_path), usual, atol=1.01 / 255)


def test_a_frame_in_many_bands_is_the_same(tmp_path, monkeypatch):
    shots.set_up(tmp_path, "CYCLES")  # which gives the same pixels every time
    shots.add_wall(y=-0.4, turn=0.3), shots.add_wall(y=2, turn=-1, colour=(1, 0, 0))
    whole = rendered(tmp_path)
    monkeypatch.setattr(module("shot.bands"), "_PIXELS", 1)
    np.testing.assert_array_equal(rendered(tmp_path), whole)
