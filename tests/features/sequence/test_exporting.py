"""An animated scene goes out as numbered files, and comes back as a sequence."""

from itertools import count, islice

import numpy as np
import pytest

from support.blender import CAMERA, add_splats, api, assert_same_picture, bpy, import_file, module, select, snapshot
from support.formats import skip_without_library
from support.scenes import random_splats, write_ply
from support.sequences import write_frames


def export(path, **options):
    return bpy.ops.export_scene.splats(filepath=str(path), animation=True, **options)


def pictures(*frames):
    return [bpy.context.scene.frame_set(frame) or api.render(*CAMERA) for frame in frames]


def test_a_sequence_and_a_moving_capture_come_back_the_same(tmp_path):
    write_frames(tmp_path)
    sequence, scene = import_file(tmp_path / "take_8.ply", sequence=True), bpy.context.scene
    prop = add_splats(random_splats(200, seed=9))
    for frame in (1, 3):
        prop.location.x = frame / 3
        prop.keyframe_insert("location", frame=frame)
    scene.frame_end, before = 3, pictures(1, 2, 3)
    scene.frame_set(2)
    select(sequence, prop)
    export(tmp_path / "out.ply")
    assert scene.frame_current == 2 and len(list(tmp_path.glob("out_000[123].ply"))) == 3
    bpy.data.batch_remove([sequence, prop])
    import_file(tmp_path / "out_0001.ply", sequence=True)
    for picture, expected in zip(pictures(1, 2, 3), before, strict=True):
        assert_same_picture(picture, expected)


@pytest.mark.parametrize("ending", [writer.ending for writer in module("formats").WRITERS])
def test_every_format_holds_a_frame_with_nothing_to_show(tmp_path, ending):
    if bpy.app.version < (4, 5) and ending.startswith((".sog", ".usd", "lod")):
        pytest.skip("this wheel has neither OpenImageIO nor pxr")
    obj, scene = add_splats(random_splats(200, 0)), bpy.context.scene
    for frame in (9, 11):
        obj.hide_viewport = frame == 9
        obj.keyframe_insert("hide_viewport", frame=frame)
    scene.frame_start, scene.frame_end, scene.frame_step = 9, 11, 2
    scene.frame_set(11)
    select(obj)
    name = f"a{{}}b{'/' * ending.startswith('lod')}{ending}"
    export(tmp_path / name.format("##"), count=50)
    played = import_file(tmp_path / name.format("11"), sequence=True)
    first, second = (scene.frame_set(frame) or api.splats(played) for frame in (9, 10))
    assert (tmp_path / name.format("09")).exists() and (first.opacity < 1 / 255).all() and len(second) == 50


@pytest.mark.parametrize("name", ["a_#.ply", "a_#.usdc", "a_#/lod-meta.json"])
def test_stopping_at_any_step_keeps_only_whole_frames_and_the_scenes_time(tmp_path, name):
    skip_without_library(name)
    obj, scene = add_splats(random_splats(100, 0)), bpy.context.scene
    scene.frame_end, kept = 2, set()
    scene.frame_set(7, subframe=0.5)
    for stop in count(1):
        (folder := tmp_path / str(stop)).mkdir()
        steps = module("features.files.numbered_export").export(scene, {obj}, folder / name, 3, 0)
        is_finished = len(list(islice(steps, stop))) < stop
        steps.close()
        assert (scene.frame_current, scene.frame_subframe) == (7, 0.5)
        paths = [folder / name.replace("#", str(frame + 1)) for frame, _ in enumerate(folder.iterdir())]
        assert all(len(module("formats").read(path).splats) == 100 for path in paths)
        kept.add(len(paths))
        if is_finished:
            break
    assert kept == {0, 1, 2}


def test_it_refuses_to_write_over_its_own_frames_or_nothing_at_all(tmp_path):
    write_frames(tmp_path, (1, 2), "take_{:04}.ply")
    import_file(path := tmp_path / "take_0002.ply", sequence=True)
    bpy.context.scene.frame_end, before = 3, {path: path.read_bytes() for path in tmp_path.iterdir()}
    for act in (lambda: export(tmp_path / "take.ply"), lambda: bpy.ops.export_scene.splats(filepath=str(path))):
        with pytest.raises(RuntimeError, match="choose another name"):
            act()
    bpy.ops.object.select_all(action="DESELECT")
    with pytest.raises(RuntimeError, match="no splats"):
        export(tmp_path / "out.ply")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_dialog_foresees_the_splats_on_disk(tmp_path):
    path, forecasts = write_ply(tmp_path / "scan.ply", random_splats(3000, 2)), []
    for reference in (False, True):
        api.add_crop(obj := import_file(path, reference=reference), np.diag([0.5, 1, 1, 1]))
        forecasts.append(module("features.files.forecast").Forecast.of(snapshot(), {obj}))
    assert forecasts[0] == forecasts[1] and 1000 < forecasts[0].total < 3000
