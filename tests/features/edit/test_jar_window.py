"""A jar is lifted off a counter and put elsewhere, and its hole is covered, by mouse alone.

The screenshots land in out/jar/.
"""

import os
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pytest
from PIL import Image

from addon.core.splats import Splats
from support.data import ROOT, shared
from support.scenes import look_at, sheet, specks, write_ply
from support.window import open_window

if TYPE_CHECKING:
    import bpy

    from support.window_server import api

X, Y, Z = np.eye(3)
VIEW = look_at((-0.6, -0.05, 1.25), (-1.5, -0.06, 0.85))
# Opposite corners of what the mouse boxes in.
JAR = np.array([(-1.51, -0.174, 0.96), (-1.51, -0.1, 0.805)])
REMAINS = np.array([(-1.51, -0.225, 0.985), (-1.39, -0.075, 0.795)])
PATCH = np.array([(-1.62, -0.365, 1.02), (-1.33, -0.17, 0.8)])
ROW = 21  # pixels by which the prop moves the buttons down
SHIFT, SPOT = 0.14 * Y, np.array([-1.22, 0.06, 0.8])


def stand_in(folder):
    """The kitchen's corner. As in a scan, there is nothing under the jar or behind it."""
    counter, wall = (sheet((-1.64, -0.5, 0.8), 0.8 * Y, 0.6 * side, 50) for side in (X, Z))
    angle, height = (grid.ravel() for grid in np.meshgrid(np.arange(40) * np.pi / 20, np.linspace(0.81, 0.93, 20)))
    jar = specks(np.column_stack([0.035 * np.cos(angle) - 1.55, 0.035 * np.sin(angle) - 0.14, height]), 0.004)
    counter.sh[:], wall.sh[:], jar.sh[:] = -0.2 + counter.sh / 15, 1.2 + wall.sh / 15, (1.7, 0, -1.7)
    room = Splats.joined([counter, wall])
    x, y, z = room.position.T
    room = room[(x > -1.5) | (np.abs(y + 0.145) > 0.055) | (z > 0.93)]
    return write_ply(folder / "kitchen.ply", Splats.joined([room, jar]), ["Vertical Axis: z"])


def kitchen(_folder):
    return shared("captures/kitchen.spz")


def sidebar():
    return next(region for region in bpy.context.area.regions if region.type == "UI")


def sidebar_corner():
    return sidebar().x, bpy.context.window.height - sidebar().y - sidebar().height


def command_under_mouse():
    with bpy.context.temp_override(region=sidebar()):
        bpy.context.window_manager.clipboard = ""
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
    return bpy.context.window_manager.clipboard


def press(window, command, after, column=0):
    """Finds and clicks the sidebar's button for this. Returns its height, from which to look for another."""
    left, top = window.run(sidebar_corner)
    left += 50 + 120 * column
    for y in range(after, window.run(lambda: sidebar().height), 18):
        window.move((left, top + y))
        if command in window.run(command_under_mouse):
            window.click((left, top + y))
            return y
    window.save_screenshot(ROOT / "out" / "jar" / "sidebar.png")
    raise AssertionError(f"no button for {command}")


def is_highlighted(window, y, folder):
    left, top = window.run(sidebar_corner)
    window.save_screenshot(folder / "window.png")
    red, _, blue = Image.open(folder / "window.png").convert("RGB").getpixel((left + 30, top + y))
    return blue > red + 50


@pytest.fixture(scope="module")
def tall_window():
    """Its sidebar shows every button that is needed."""
    if "SPLAT_LAYOUT_BLENDER_ROOT" not in os.environ:
        pytest.skip("needs a Blender with a window: run ./dev test window")
    with open_window((1200, 1080)) as window:
        yield window


def set_up():
    bpy.data.batch_remove(bpy.data.objects)
    bpy.context.space_data.show_region_ui = True
    bpy.context.space_data.lens = 85


@pytest.mark.parametrize("source", [stand_in, kitchen])
def test_moving_a_jar(source, tall_window, tmp_path):
    path, window, pictures = source(tmp_path), tall_window, ROOT / "out" / "jar" / source.__name__
    pictures.mkdir(parents=True, exist_ok=True)
    window.reset()
    window.run(set_up)
    window.import_splats(path)
    window.run(lambda: setattr(sidebar(), "active_panel_category", "Splats"))
    window.set_view(VIEW)
    view = window.view()

    def look(name):
        """The splats alone."""
        window.save_screenshot(pictures / f"{name}.png")
        return window.run(lambda *camera: api.render(*camera), *view[:3])

    def part(picture, corners):
        (left, top), (right, bottom) = (np.array([window.pixel(point) for point in corners]) - view.corner).astype(int)
        return picture[top:bottom, left:right]

    def orange(picture):
        return np.mean(picture[..., 0] > picture[..., 2] + 0.4)

    def box(corners):
        window.drag(*map(window.pixel, corners), steps=2)

    picture = look("before")
    beside = part(picture, JAR - SHIFT)
    assert orange(part(picture, JAR)) > 0.5
    tools = press(window, "splat_layout.select_box", 440)
    box(JAR)
    edits = press(window, "splats_extract", tools + 240)
    place = press(window, "splats_place", edits, 1)
    window.click(window.pixel(SPOT))
    assert np.allclose(window.run(lambda: bpy.context.object.location), SPOT, atol=0.04)
    assert orange(part(look("lifted"), JAR)) < 0.2
    assert window.run(lambda: api.splats(bpy.context.object).position[:, 0].min()) > -0.07  # no wall came along

    for _ in range(2):  # the first lays bare another layer
        box(REMAINS)
        if window.run(lambda: bpy.ops.object.splats_delete.poll()):
            assert press(window, "splats_delete", place, 1) > place + ROW
    assert part(look("cleared"), JAR)[..., 3].min() < 0.7
    box(PATCH)
    for start, end in pairwise(np.array([-1.6, -0.3, 0.9]) + np.outer([0, 0.85, 1.2], SHIFT)):
        press(window, "splats_duplicate", edits)
        window.drag(window.pixel(start), window.pixel(end), steps=1)
        window.wait_for_tools()
    press(window, "DESELECT", tools, 0.5)
    covered = part(picture := look("after"), JAR)
    assert covered[..., 3].min() > 0.9 and orange(covered) == 0
    assert np.abs(covered.mean(axis=(0, 1)) - beside.mean(axis=(0, 1))).max() < 0.05
    assert orange(part(picture, np.add(SPOT, [(0, -0.02, 0.11), (0, 0.02, 0.04)]))) > 0.9
    assert is_highlighted(window, tools + ROW, tmp_path)
    window.click((31, 107))  # Blender's own Select Box
    assert not is_highlighted(window, tools + ROW, tmp_path)
    window.check_console()
