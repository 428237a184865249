"""Where frames go, Overwrite and Placeholders, and outputs that cannot be written."""

from contextlib import closing

import pytest

from support import shots
from support.blender import bpy, module
from support.shots import as_video


@pytest.fixture
def scene(tmp_path):
    shots.set_up(tmp_path, splats=shots.SPLATS[:20])
    scene = bpy.context.scene
    scene.frame_end, scene.render.film_transparent, scene.display.render_aa = 2, True, "OFF"
    return scene


@pytest.mark.parametrize("name", ["shot.png", "shot0001.png", "shot0001-0001.mov"])
def test_a_playblast_has_a_folder_of_its_own(scene, tmp_path, capfd, name):
    scene.frame_end = 1
    if name.endswith(".mov"):
        as_video(scene)
    (tmp_path / name).write_bytes(b"final")
    bpy.ops.render.splats(animation=name != "shot.png", playblast=True)
    assert (tmp_path / name).read_bytes() == b"final" and (tmp_path / "playblast" / name).stat().st_size > 100
    assert f"Rendered to {tmp_path / 'playblast' / name}" in capfd.readouterr().out


@pytest.mark.parametrize("placeholders", [False, True])
@pytest.mark.parametrize("overwrite", [False, True])
def test_overwrite(scene, tmp_path, overwrite, placeholders):
    scene.render.use_overwrite, scene.render.use_placeholder = overwrite, placeholders
    (tmp_path / "shot0001.png").touch()  # another machine's placeholder
    bpy.ops.render.splats(animation=True)
    assert [bool((tmp_path / f"shot000{frame}.png").stat().st_size) for frame in (1, 2)] == [overwrite, True]


@pytest.mark.parametrize("placeholders", [False, True])
@pytest.mark.parametrize("fails", [False, True])
def test_a_placeholder_lasts_only_while_its_frame_renders(scene, tmp_path, placeholders, fails):
    scene.render.use_placeholder = placeholders
    with closing(module("shot.job").steps(scene, [1, 2])) as steps:
        next(steps)
        assert [path.name for path in tmp_path.iterdir()] == ["shot0001.png"] * placeholders
        if fails:
            with pytest.raises(module("shot.errors").ShotError):
                next(steps)  # without the render that it asked for
    assert not list(tmp_path.iterdir())


def assert_refused_at_once(cause):
    with pytest.raises(module("shot.errors").ShotError, match=cause):
        next(module("shot.job").steps(bpy.context.scene, [1, 2]))


@pytest.mark.parametrize("last", ["shot0002.png", "splats_depth/shot0002.exr", "shot0001-0002.mov"])
@pytest.mark.parametrize("cause", ["is read-only", "is a folder", "is a file", "folder .* is read-only"])
def test_an_unwritable_output_is_refused_at_once(scene, tmp_path, last, cause):
    scene.render.filepath, path = str(tmp_path / "out" / "shot"), tmp_path / "out" / last
    if last.endswith(".mov"):
        as_video(scene)
    elif last.endswith(".exr"):
        scene.render.image_settings.file_format = "OPEN_EXR"
    path.parent.mkdir(parents=True)
    if cause == "is read-only":
        path.touch(0o444)
    elif cause == "is a folder":
        path.mkdir()
    elif cause == "is a file":
        path.parent.rmdir()
        path.parent.touch()
    elif bpy.app.build_platform == b"Windows":
        pytest.skip("a folder has no mode")
    else:
        path.parent.chmod(0o555)
    assert_refused_at_once(cause)


def test_a_read_only_frame_that_is_skipped_is_no_obstacle(scene, tmp_path):
    scene.render.use_overwrite = False
    (tmp_path / "shot0001.png").touch(0o444)
    assert bpy.ops.render.splats(animation=True) == {"FINISHED"}


@pytest.mark.parametrize(
    ("container", "codec", "sound"),
    [("WEBM", "H264", "NONE"), ("MPEG4", "DNXHD", "NONE"), ("WEBM", "WEBM", "AAC"), ("MKV", "NONE", "NONE")],
)
def test_an_impossible_video_is_refused_at_once(scene, tmp_path, container, codec, sound):
    as_video(scene)
    video = scene.render.ffmpeg
    video.format = container
    video.codec, video.audio_codec = codec, sound
    assert_refused_at_once(f"cannot encode {codec} .* in {container}|no video codec")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("is_split", [False, True])
def test_the_usual_video_is_accepted(scene, tmp_path, is_split):
    as_video(scene)
    video = scene.render.ffmpeg
    video.format, video.codec, video.audio_codec, video.use_autosplit = "MPEG4", "H264", "AAC", is_split
    bpy.ops.render.splats(animation=True)
    assert list(tmp_path.iterdir()) == [tmp_path / ("shot0001-0002_000.mp4" if is_split else "shot0001-0002.mp4")]
