"""Furnishing a room with five props and setting a camera move, by Blender's usual keys alone.

The screenshots land in out/walkthrough/, from where docs/walkthrough.md takes its pictures.
"""

import os
from typing import TYPE_CHECKING

import numpy as np
import pytest

from support.data import ROOT, shared
from support.scenes import look_at
from support.window import open_window

if TYPE_CHECKING:
    import bpy

    from support.window_server import api

START, END = look_at((1.0, 1.5, 1.5), (-0.4, -0.3, 0.6)), look_at((-0.3, 1.3, 1.3), (0.3, -0.5, 0.8))
# What to add, where in the plan, and its half height.
PROPS = [
    ("Add Mesh Cube", (-0.3, 0.25), 0.2),
    ("Add Mesh UV Sphere", (-0.7, -0.45), 0.1),
    ("Add Mesh Cone", (-0.25, -0.4), 0.11),
    ("Add Mesh Ico Sphere", (-1.3, 0.0), 0.09),
    ("Add Mesh Cylinder", (0.2, -0.4), 0.07),
]


def surface_at(x, y):
    return api.ray_cast((x, y, 1.1), (0, 0, -1))[1]


def bottom():
    obj = bpy.context.object
    return np.array([*obj.location[:2], obj.location.z - obj.dimensions.z / 2])


def camera_at(frame):
    bpy.context.scene.frame_set(frame)
    return bpy.context.scene.camera.matrix_world


def test_five_props_and_a_camera_move():
    if "SPLAT_LAYOUT_BLENDER_ROOT" not in os.environ:
        pytest.skip("needs a Blender with a window: run ./dev test window")
    kitchen, pictures = shared("captures/kitchen.spz"), ROOT / "out" / "walkthrough" / "kitchen"
    pictures.mkdir(parents=True, exist_ok=True)

    with open_window((1280, 800)) as window:

        def choose(label):
            window.key("F3")
            window.type(label + "\n")

        def transform(*keys):
            window.key(*keys[:-1])
            window.type(f"{keys[-1]}\n")

        window.import_splats(kitchen)
        window.save_screenshot(pictures / "room.jpg")
        window.set_view(START, distance=2)
        for command, plan, half in PROPS:
            spot = window.run(surface_at, *plan)
            window.click(window.pixel(spot), "shift", button="right")
            choose(command)
            transform("s", half)
            transform("g", "z", half)
            np.testing.assert_allclose(window.run(bottom), spot, atol=0.04)

        window.run(lambda: setattr(bpy.context.tool_settings, "snap_elements", {"FACE"}))
        spot = window.run(surface_at, 0.3, 0.3)
        window.key("g")
        window.click(window.pixel(spot), "ctrl")
        assert window.run(bottom)[2] == pytest.approx(spot[2], abs=0.03)
        np.testing.assert_allclose(window.run(bottom)[:2], spot[:2], atol=0.15)

        choose("Add Light Sun")
        for step in (("g", "z", 2), ("r", "x", -35), ("r", "z", -110)):
            transform(*step)
        unshadowed = window.screenshot()
        window.run(lambda: setattr(bpy.context.space_data.shading, "show_shadows", True))
        darkening = (unshadowed - window.screenshot()).mean(axis=2)
        assert 0.005 < np.mean(darkening > 0.1) < 0.2 and np.mean(darkening == 0) > 0.5
        window.key("z", "2")
        window.save_screenshot(pictures / "props.jpg")
        window.key("z", "6")

        window.run(lambda: setattr(bpy.context.scene.camera.data, "lens", 25))
        for view, jump in ((START, "shift+Left"), (END, "shift+Right")):
            window.set_view(view, distance=2)
            window.key(jump)
            choose("Select Active Camera")
            choose("Align Active Camera to View")
            window.key("i")
        np.testing.assert_allclose(window.run(camera_at, 1), np.linalg.inv(START), atol=1e-3)
        np.testing.assert_allclose(window.run(camera_at, 250), np.linalg.inv(END), atol=1e-3)
        window.run(camera_at, 60)
        window.key("Home")
        assert window.run(lambda: bpy.context.region_data.view_perspective) == "CAMERA"
        window.save_screenshot(pictures / "move.jpg")
        window.check_console()
