"""Animations, video, the command, and leaving everything as it was."""

from contextlib import closing

import numpy as np
import psutil
import pytest

from support import shots
from support.blender import Matrix, api, bpy, gpu_bytes, module
from support.shots import SPLATS, as_video, assert_splats_match, expected, load

pytestmark = pytest.mark.back_end


def animate(folder):
    obj, scene = shots.set_up(folder), bpy.context.scene
    for frame, obj.rotation_euler.z, scene.camera.location.x in ((1, 0, -0.3), (5, 2, 0.3)):
        obj.keyframe_insert("rotation_euler", frame=frame)
        scene.camera.keyframe_insert("location", frame=frame)
    scene.timeline_markers.new("First", frame=1).camera = scene.camera
    scene.timeline_markers.new("Second", frame=5).camera = shots.add_camera((3, 2, 1))
    scene.frame_end, scene.frame_step = 5, 2
    return obj


def expected_at(obj, frame):
    bpy.context.scene.frame_set(frame)
    return expected((SPLATS, obj.matrix_world))


def names(folder, pattern="shot*"):
    return sorted(path.name for path in folder.glob(pattern))


def test_each_frame_has_its_camera_and_placement(tmp_path):
    obj = animate(tmp_path)
    bpy.ops.render.splats(animation=True)
    assert names(tmp_path) == ["shot0001.png", "shot0003.png", "shot0005.png"]
    for frame in (1, 3, 5):
        assert_splats_match(load(tmp_path / f"shot{frame:04}.png"), expected_at(obj, frame))
    assert bpy.data.images["Splat Render"].size[:] == shots.SIZE


def video_frames(path, folder):
    scene = bpy.data.scenes.new("Player")
    strip = shots.strips_of(scene).new_movie("Video", str(path), 1, 1)
    scene.render.resolution_x, scene.render.resolution_y = shots.SIZE
    scene.view_settings.view_transform, scene.render.filepath = "Standard", str(folder / "played")
    scene.frame_end = strip.duration if hasattr(strip, "duration") else strip.frame_final_duration
    bpy.ops.render.render(animation=True, scene=scene.name)
    return [load(folder / name) for name in names(folder, "played*")]


def test_video(tmp_path):
    obj = animate(tmp_path)
    as_video(bpy.context.scene)
    bpy.ops.render.splats(animation=True)
    assert names(tmp_path) == ["shot0001-0005.mov"]
    for picture, frame in zip(video_frames(tmp_path / "shot0001-0005.mov", tmp_path), (1, 3, 5), strict=True):
        assert_splats_match(picture, expected_at(obj, frame))


@pytest.mark.parametrize("is_video", [False, True])
def test_stopping_keeps_the_finished_frames(tmp_path, is_video):
    animate(tmp_path)
    if is_video:
        as_video(bpy.context.scene)
    with closing(module("shot.job").steps(bpy.context.scene, [1, 3, 5])) as steps:
        while next(steps).frame < 5:
            bpy.ops.render.render()
    assert len(video_frames(tmp_path / "shot0001-0005.mov", tmp_path) if is_video else names(tmp_path)) == 2


@pytest.mark.parametrize(("path", "name"), [("a.png", "a.png"), ("a_##", "a_01.png"), ("new/", "new/0001.png")])
def test_a_stills_name(tmp_path, path, name):
    shots.set_up(tmp_path)
    bpy.context.scene.render.filepath = f"{tmp_path}/{path}"
    bpy.ops.render.splats()
    assert (tmp_path / name).exists()


def test_other_add_ons_see_one_render(tmp_path):
    animate(tmp_path)
    heard, events = [], ("init", "pre", "post", "write", "complete")
    listeners = {event: lambda scene, _=None, event=event: heard.append(event) for event in events}
    for event, listener in listeners.items():
        getattr(bpy.app.handlers, f"render_{event}").append(listener)
    bpy.ops.render.splats(animation=True)
    for event, listener in listeners.items():
        getattr(bpy.app.handlers, f"render_{event}").remove(listener)
    assert heard == ["init", *["pre", "post", "write"] * 3, "complete"]


def test_keyframes_do_not_undo_what_the_render_changes(tmp_path):
    shots.set_up(tmp_path)
    bpy.context.scene.render.keyframe_insert("film_transparent")
    assert_splats_match(shots.rendered(tmp_path), expected())
    assert not module("data.animation").keyed_curves(bpy.context.scene)[0].mute


def test_a_disabled_crop_is_still_animated(tmp_path):
    crop = api.add_crop(shots.set_up(tmp_path), Matrix.Scale(5, 4))
    for frame, crop.location.x in ((2, 5), (1, -5)):
        crop.keyframe_insert("location", frame=frame)
    crop.hide_viewport = crop.hide_render = True
    bpy.context.scene.frame_end = 2
    bpy.ops.render.splats(animation=True)
    for frame, side in ((1, -1), (2, 1)):
        half = SPLATS[side * SPLATS.position[:, 0] >= 0]
        assert_splats_match(load(tmp_path / f"shot000{frame}.png"), expected((half, np.eye(4))))


def test_an_odd_size_for_h264_is_refused_before_rendering(tmp_path):
    animate(tmp_path)
    as_video(bpy.context.scene)
    bpy.context.scene.render.ffmpeg.codec, bpy.context.scene.render.resolution_x = "H264", 161
    with pytest.raises(RuntimeError, match="even width"):
        bpy.ops.render.splats(animation=True)
    assert "Splat Render" not in bpy.data.images


def test_frames_are_kept_when_the_video_cannot_be_written(tmp_path):
    animate(tmp_path)
    as_video(bpy.context.scene)
    with pytest.raises(module("shot.errors").ShotError, match="its frames are in"):
        for _ in module("shot.job").steps(bpy.context.scene, [1, 3, 5]):
            (tmp_path / "shot0001-0005.mov").mkdir(exist_ok=True)  # after the output was checked
            bpy.ops.render.render()
    assert len(names(tmp_path / "shot0001-0005_frames", "*.png")) == 3


def settings(tree):
    scene = bpy.context.scene
    owners = [scene, scene.render, scene.render.image_settings, scene.render.ffmpeg, scene.view_settings, scene.display]
    owners += [scene.display.shading, scene.view_layers[0], scene.view_layers[0].cycles, *scene.objects]
    simple = ("BOOLEAN", "INT", "FLOAT", "ENUM", "STRING")
    values = [
        repr(np.array(getattr(owner, prop.identifier)).tolist())
        for owner in owners
        for prop in owner.bl_rna.properties
        if prop.type in simple and not prop.is_readonly and prop.identifier != "use_nodes"
    ]
    blocks = [len(getattr(bpy.data, kind)) for kind in ("scenes", "objects", "actions", "node_groups", "worlds")]
    return values, blocks, scene.camera, len(tree.nodes), len(tree.links), len(bpy.app.handlers.frame_change_post)


@pytest.mark.parametrize("playblast", [False, True])
@pytest.mark.parametrize("failure", [None, "video", "path", "attribute"])
def test_everything_is_left_as_it_was(tmp_path, failure, playblast):
    obj, scene = animate(tmp_path), bpy.context.scene
    tree = shots.add_compositor(scene)
    scene.view_settings.look = "AgX - Punchy"
    scene.frame_set(2)
    if failure == "video":
        failure = as_video(scene)
    elif failure == "path":
        (tmp_path / "file").touch()
        scene.render.filepath = str(tmp_path / "file" / "shot")
    elif failure == "attribute":
        obj.data.attributes.remove(obj.data.attributes["scale"])
    bpy.context.view_layer.update()
    before = settings(tree)
    if failure:
        with pytest.raises(RuntimeError, match=r"^Error: Cannot render: [^\n]+\.\n$"):
            bpy.ops.render.splats(animation=True, playblast=playblast)
    else:
        bpy.ops.render.splats(animation=True, playblast=playblast)
    assert settings(tree) == before
    bpy.ops.wm.read_homefile(use_empty=True)
    assert not gpu_bytes()


def test_memory_stays_flat_over_100_frames(tmp_path):
    animate(tmp_path)
    scene, resident, images = bpy.context.scene, [], set()
    scene.render.film_transparent, scene.display.render_aa = True, "OFF"
    scene.render.resolution_x, scene.render.resolution_y = 320, 240  # 1.2 MB for each float picture
    for _ in module("shot.job").steps(scene, range(110)):
        bpy.ops.render.render()
        resident.append(psutil.Process().memory_info().rss)
        images.add(len(bpy.data.images))
    assert np.median(resident[-10:]) - np.median(resident[10:20]) < 30e6 and max(images) <= 2


def test_the_command_splits_a_job_in_step_with_the_range(tmp_path):
    animate(tmp_path)
    bpy.ops.render.splats(animation=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "set.blend"))
    for frames in ("1..1", "2..5"):
        assert (
            module("shot.command").main(
                [str(tmp_path / "set.blend"), "--frames", frames, "--output", f"{tmp_path}/farm/"]
            )
            == 0
        )
    assert names(tmp_path / "farm", "*") == ["0001.png", "0003.png", "0005.png"]
    for name in names(tmp_path / "farm", "*"):
        assert (load(tmp_path / "farm" / name) == load(tmp_path / f"shot{name}")).all()


@pytest.mark.parametrize(
    "arguments", [["missing.blend"], ["set.blend"], ["set.blend", "--scene", "None"], ["set.blend", "--frames", "5..1"]]
)
def test_the_command_fails_with_a_status(tmp_path, monkeypatch, arguments):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "set.blend"))  # with no camera
    monkeypatch.chdir(tmp_path)
    assert module("shot.command").main(arguments) != 0
