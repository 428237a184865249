"""Rendering in a window, and from the command line of a real Blender."""

import time
from typing import TYPE_CHECKING

import numpy as np
import pytest
from PIL import Image

from support import reference

if TYPE_CHECKING:
    import bpy

pytestmark = pytest.mark.back_end


def set_up(folder, frames):
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=(0, -4, 0), rotation=(np.pi / 2, 0, 0))
    scene.camera, scene.frame_end = bpy.context.object, frames
    for frame, scene.camera.location.x in ((1, 0), (frames, 0.3)):
        scene.camera.keyframe_insert("location", frame=frame)
    scene.frame_set(1)
    scene.render.engine, scene.render.filepath = "BLENDER_WORKBENCH", f"{folder}/"
    scene.render.resolution_x, scene.render.resolution_y = 160, 120
    bpy.context.preferences.view.render_display_type = "AREA"
    return scene.camera.matrix_world.inverted(), scene.camera.calc_matrix_camera(
        bpy.context.evaluated_depsgraph_get(), x=160, y=120
    )


def is_rendering():
    windows = bpy.context.window_manager.windows
    return any("RENDER_OT_splats" in [operator.bl_idname for operator in one.modal_operators] for one in windows)


def state():
    scene, areas = bpy.context.scene, bpy.context.screen.areas
    shown = [area.spaces.active.image.name for area in areas if area.type == "IMAGE_EDITOR"]
    return shown, scene.frame_current, scene.render.film_transparent, scene.render.use_lock_interface


def wait(window):
    window.wait_until(lambda: not window.run(is_rendering, viewport=None))


def test_a_still_opens_in_the_image_editor(window, ball, tmp_path):
    view, projection = window.run(set_up, str(tmp_path), 2)
    window.run(lambda: bpy.ops.render.splats("INVOKE_DEFAULT"))
    wait(window)
    assert window.run(state, viewport=None) == (["Splat Render"], 1, False, False)
    expected = reference.render(ball, view, projection, (160, 120))
    assert reference.psnr(np.asarray(Image.open(tmp_path / "0001.png")) / 255, expected, expected[..., 3] > 0.99) >= 40


def test_an_animation_in_blenders_usual_render_window(window, ball, tmp_path):
    def close_render_window():
        second = bpy.context.window_manager.windows[1]
        shown = second.screen.areas[0].spaces.active.image.name
        with bpy.context.temp_override(window=second):
            bpy.ops.wm.window_close()
        return shown

    window.run(set_up, str(tmp_path), 3)
    window.run(lambda: setattr(bpy.context.preferences.view, "render_display_type", "WINDOW"))
    window.run(lambda: bpy.ops.render.splats("INVOKE_DEFAULT", animation=True))
    wait(window)
    assert window.run(close_render_window, viewport=None) == "Splat Render"
    assert len(list(tmp_path.glob("*.png"))) == 3


@pytest.mark.parametrize("delay", [0, 0.04, 0.08, 0.12, 0.16, 0.2])  # to meet each stage of a frame
def test_escape_stops_an_animation_and_keeps_its_frames(window, ball, tmp_path, delay):
    window.run(set_up, str(tmp_path), 60)
    window.run(lambda: bpy.ops.render.splats("INVOKE_DEFAULT", animation=True))
    window.wait_until((tmp_path / "0002.png").exists)
    time.sleep(delay)
    window.press("Escape")
    wait(window)
    assert 2 <= len(list(tmp_path.glob("*.png"))) < 60
    assert window.run(state, viewport=None) == (["Splat Render"], 1, False, False)


def test_escape_stops_a_frame_that_would_take_hours(window, ball, tmp_path):
    def has_started():
        return bpy.app.is_job_running("RENDER")

    def make_slow():
        scene = bpy.context.scene
        scene.render.engine = "CYCLES"
        scene.cycles.samples, scene.cycles.use_adaptive_sampling, scene.cycles.use_denoising = 2**24, False, False

    window.run(set_up, str(tmp_path), 2)
    window.run(make_slow)
    window.run(lambda: bpy.ops.render.splats("INVOKE_DEFAULT"))
    window.wait_until(lambda: window.run(has_started, viewport=None))
    window.press("Escape")
    wait(window)
    assert not list(tmp_path.glob("*.png"))


@pytest.mark.parametrize("frames", [["1..3"], ["1", "2..3"]])
def test_separate_processes_with_no_display_give_the_same_frames(window, ball, tmp_path, frames):
    path = str(tmp_path / "set.blend")
    window.run(set_up, str(tmp_path), 3)
    window.run(lambda: bpy.ops.wm.save_as_mainfile(filepath=path))
    window.run(lambda: bpy.ops.wm.save_userpref())
    window.run(lambda: bpy.ops.render.splats(animation=True))
    for span in frames:
        assert window.command("render_splats", path, "--frames", span, "--output", f"{tmp_path}/farm/") == 0
    for name in ("0001.png", "0002.png", "0003.png"):
        assert (np.asarray(Image.open(tmp_path / "farm" / name)) == np.asarray(Image.open(tmp_path / name))).all()
    assert window.command("render_splats", str(tmp_path / "missing.blend")) == 1


def test_the_view_menus_own_entries_render_the_splats_and_stop_on_escape(window, ball, tmp_path):
    def search(label):
        window.key("F3")
        window.type(f"View {label}")
        window.press("Return")

    is_renamed = window.run(lambda: bpy.app.version >= (5, 0))
    window.run(set_up, str(tmp_path), 500)
    view = window.view()
    search("Render Playblast" if is_renamed else "Viewport Render Animation")
    window.wait_until((tmp_path / "playblast" / "0002.png").exists)
    window.key("Escape")
    assert 2 <= len(list(tmp_path.glob("playblast/*.png"))) < 500 and not list(tmp_path.glob("*.png"))
    projection = view.projection.copy()
    projection[1, 1] = projection[0, 0] * 160 / 120
    expected = reference.render(ball, view.matrix, projection, (160, 120))
    picture = np.asarray(Image.open(tmp_path / "playblast" / "0002.png")) / 255
    assert reference.psnr(picture, expected, expected[..., 3] > 0.99) >= 40

    search("Render Viewport Preview" if is_renamed else "Viewport Render Image")
    window.settle()
    assert window.run(state, viewport=None) == (["Splat Render"], 1, False, False)
