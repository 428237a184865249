"""Sequences and 4D captures act as any capture does, at each frame."""

import numpy as np
import pytest

from support import shots
from support.blender import (
    CAMERA,
    Matrix,
    api,
    assert_same_picture,
    assert_shows,
    bpy,
    import_file,
    module,
    problems,
    select,
    session,
    work_of,
)
from support.data import shared
from support.nodes import instance_on
from support.scenes import UPRIGHT, floor, write_ply
from support.sequences import write_frames, write_spacetime


@pytest.fixture
def frames(tmp_path):
    written = write_frames(tmp_path)
    import_file(tmp_path / "take_10.ply", sequence=True, up_axis="-Y")
    return written


def go_to(frame, subframe=0):
    bpy.context.scene.frame_set(frame, subframe=subframe)


def counts_at(obj, *frames):
    return [go_to(frame) or len(api.splats(obj)) for frame in frames]


def test_it_plays_in_natural_order_from_the_first_frame_of_the_scene(tmp_path):
    frames, bpy.context.scene.frame_start = write_frames(tmp_path), 5
    files = [{"name": path.name} for path in tmp_path.iterdir()]
    bpy.ops.import_scene.splats(directory=str(tmp_path), files=files, sequence=True, up_axis="-Y")
    (obj,) = bpy.data.objects
    assert obj.name == "take"
    for index in (2, 0, 3, 1):
        go_to(5 + index)
        assert_shows((frames[index], UPRIGHT))
        assert np.allclose(api.splats(obj).sh, frames[index].sh) and len(api.selection(obj)) == len(frames[index])


def test_start_speed_and_loop_belong_to_each_object(frames):
    obj = bpy.context.object
    assert counts_at(obj, -3, 1, 4, 9) == [300, 300, 420, 420]
    bpy.ops.object.duplicate(linked=True)
    twin = bpy.context.object
    twin.splat_layout.frame_start, twin.splat_layout.speed, twin.splat_layout.loop = 3, 0.5, True
    assert counts_at(twin, 2, 3, 4, 5, 11) == [420, 300, 300, 340, 300]
    twin.splat_layout.speed = -1
    go_to(3)
    assert_shows((frames[2], UPRIGHT), (frames[3], UPRIGHT))


def test_crops_colour_instances_and_export_follow_the_frame(frames, tmp_path):
    obj = bpy.context.object
    api.add_crop(obj, np.diag([0.5, 2, 2, 1]))
    obj.splat_layout.exposure = -0.5
    instancer = instance_on([(0.5, 0, 0)], obj)
    api.render(*CAMERA)
    go_to(3)
    picture = api.render(*CAMERA)
    select(obj, instancer)
    bpy.ops.export_scene.splats(filepath=str(tmp_path / "out.ply"))
    bpy.data.batch_remove(list(bpy.data.objects))
    assert len(api.splats(import_file(tmp_path / "out.ply"))) == 2 * (np.abs(frames[2].position[:, 0]) < 0.5).sum()
    assert_same_picture(api.render(*CAMERA), picture)


def test_rays_and_new_crops_meet_the_current_frame(tmp_path):
    for height in (1, 2):
        write_ply(tmp_path / f"{height}.ply", floor(height=height, steps=12))
    obj = import_file(tmp_path / "1.ply", sequence=True, up_axis="Z")
    for frame in (1, 2):
        go_to(frame)
        assert api.ray_cast((0, 0, 9), (0, 0, -1))[1].z == pytest.approx(frame, abs=0.05)
    bpy.ops.object.splats_crop_add()
    assert obj.children[0].matrix_world.translation.z == pytest.approx(2)


def test_applying_the_transform_keeps_the_picture_of_every_frame(frames):
    obj = bpy.context.object
    obj.matrix_world = Matrix.LocRotScale((0.2, 0, 0.1), Matrix.Rotation(1, 3, "Y"), (1.3, 0.7, 1))
    bpy.context.view_layer.update()
    matrix = np.array(obj.matrix_world)
    bpy.ops.object.transform_apply()
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    go_to(3)
    assert_shows((frames[2], matrix))
    bpy.ops.object.splats_embed()
    go_to(1)
    assert_shows((frames[2], matrix))


def test_frames_are_read_once_while_they_fit_the_cache(frames, monkeypatch):
    def uploaded():
        return sum(go_to(frame) or work_of(*CAMERA)["uploaded splats"] for frame in (1, 2, 3, 4))

    assert (uploaded(), uploaded()) == (sum(map(len, frames)), 0)
    monkeypatch.setattr(module("data.extension").preferences(), "frame_cache", 2)
    assert uploaded() > 0 and 0 < session().drawing.frames.size <= 2e6
    bpy.data.objects.remove(bpy.context.object)
    bpy.context.view_layer.update()
    assert session().drawing.frames.size == 0


def test_a_final_render_plays_it_and_names_a_missing_frame(tmp_path):
    bpy.data.objects.remove(shots.set_up(tmp_path))
    frames, scene = write_frames(tmp_path), bpy.context.scene
    import_file(tmp_path / "take_8.ply", sequence=True, up_axis="-Y")
    scene.frame_start, scene.frame_end = 2, 3
    bpy.ops.render.splats(animation=True)
    for frame in (2, 3):
        picture = shots.load(tmp_path / f"shot000{frame}.png")
        shots.assert_splats_match(picture, shots.expected((frames[frame - 1], UPRIGHT)))
    go_to(2)
    api.render(*CAMERA)
    (tmp_path / "take_9.ply").unlink()
    assert not api.render(*CAMERA).any() and "take_9.ply is missing" in problems()["take"]
    for act in (bpy.ops.render.splats, lambda: bpy.ops.export_scene.splats(filepath=str(tmp_path / "out.ply"))):
        with pytest.raises(RuntimeError, match=r"take_9\.ply is missing"):
            act()
    write_ply(tmp_path / "take_9.ply", frames[0])
    assert_shows((frames[0], UPRIGHT))


def test_motion_blur_mixes_no_two_files(tmp_path):
    bpy.data.objects.remove(shots.set_up(tmp_path, "CYCLES"))
    frames, scene = write_frames(tmp_path), bpy.context.scene
    import_file(tmp_path / "take_8.ply", sequence=True, up_axis="-Y")
    scene.render.use_motion_blur, scene.render.motion_blur_shutter, scene.cycles.samples = True, 0.9, 2
    go_to(2)
    shots.assert_splats_match(shots.rendered(tmp_path), shots.expected((frames[1], UPRIGHT)))


def test_a_damaged_frame_is_named_and_an_empty_one_shows_nothing(frames, tmp_path):
    whole = (tmp_path / "take_8.ply").read_bytes()
    (tmp_path / "take_8.ply").write_bytes(whole[:-999])
    assert "take_8.ply cannot be read: it is shorter" in problems()["take"]
    (tmp_path / "take_8.ply").write_bytes(whole.partition(b"end_header")[0].replace(b" 300", b" 0") + b"end_header\n")
    assert not problems() and not len(api.splats(bpy.context.object))


def test_frames_of_a_survey_stay_in_line(tmp_path):
    for index in (1, 2):
        splats = floor(half=40, steps=4)
        splats.position += (500_000 + 64 * index, 0, 0)
        write_ply(tmp_path / f"{index}.ply", splats)
    obj = import_file(tmp_path / "1.ply", sequence=True, up_axis="Z")
    first, second = (go_to(frame) or api.splats(obj).position for frame in (1, 2))
    assert np.abs(first).max() < 1000 and np.allclose(second - first, (64, 0, 0))


def test_a_frame_that_states_another_up_axis_stands_upright_too(frames, tmp_path):
    write_ply(tmp_path / "take_8.ply", frames[2], ["Vertical Axis: z"])
    assert_shows((frames[2], np.eye(4)))


def test_a_4d_capture_plays_between_frames_too_and_needs_its_file_no_more(tmp_path):
    at = write_spacetime(tmp_path / "fire.ply")
    import_file(tmp_path / "fire.ply", up_axis="-Y")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    (tmp_path / "fire.ply").unlink()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    for frame, subframe, time in ((1, 0, 0), (11, 0.5, 0.21), (90, 0, 0.98)):
        go_to(frame, subframe)
        assert_shows((at(time), UPRIGHT))


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="this wheel has no OpenImageIO")
def test_the_real_sequence_plays():
    obj = import_file(shared("sequence/wave_0001.sog"), sequence=True)
    for frame in (7, 24):
        go_to(frame)
        expected = module("formats").read(shared(f"sequence/wave_{frame:04}.sog")).splats
        assert np.array_equal(api.splats(obj).position, expected.position)
