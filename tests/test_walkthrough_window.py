"""From a raw scan to a levelled, metric, cropped set with a chair and a camera, by mouse and keyboard alone.

The screenshots land in out/walkthrough/, from where docs/walkthrough.md takes its pictures.
"""

import os
from typing import TYPE_CHECKING

import numpy as np
import pytest

from addon import formats
from addon.core.baking import bake
from addon.core.capture import Capture
from addon.core.splats import Splats
from addon.core.transforms import moved, upright
from support.data import ROOT, shared
from support.scenes import look_at, random_splats, sheet
from support.window import open_window

if TYPE_CHECKING:
    import bpy

    from support.window_server import api

RAW = np.diag([7.0, 7, 7, 1])  # upside down, tilted and at no real scale
RAW[:3, :3], RAW[:3, 3] = 7 * upright((0.3, 0.25, -1)), (3, -2, 5)
FLOOR_POINTS = np.array([(-0.75, -0.75, 0), (0.75, -0.75, 0)])
REAL_LENGTH = 3


def generated():
    """A floor 2 wide at Z = 0, with something standing on it."""
    statue = random_splats(3000, 0, size=0.02)
    statue.position[:] = 0.3 * statue.position + (0, 0, 0.5)
    return Splats.joined([sheet((-1, -1, 0), np.array([2, 0, 0]), np.array([0, 2, 0]), 100), statue])


def playbot():
    capture = formats.read(shared("captures/playbot31k.ply"))
    matrix = np.eye(4)
    matrix[:3, :3] = upright(capture.up)
    bake(capture.splats, matrix)
    capture.splats.position[:, 2] -= np.quantile(capture.splats.position[:, 2], 0.2)
    return capture.splats


def add_chair():
    for location, scale in [((0, 0, 0.45), (0.22, 0.22, 0.025)), ((0, 0.2, 0.7), (0.22, 0.02, 0.25))]:
        bpy.ops.mesh.primitive_cube_add(location=location, scale=scale)
    for x, y in [(-1, -1), (-1, 1), (1, -1), (1, 1)]:
        bpy.ops.mesh.primitive_cube_add(location=(0.19 * x, 0.19 * y, 0.22), scale=(0.02, 0.02, 0.22))
    for obj in bpy.data.objects:
        obj.select_set(obj.name.startswith("Cube"))
    bpy.ops.object.join()
    bpy.context.object.name = "Chair"


def show_sidebar():
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    bpy.context.space_data.show_region_ui = True
    bpy.context.space_data.overlay.show_relationship_lines = False


def open_tab():
    next(region for region in bpy.context.area.regions if region.type == "UI").active_panel_category = "Splats"


def world_of(name):
    return bpy.data.objects[name].matrix_world


@pytest.mark.parametrize("source", [generated, playbot])
def test_the_whole_minute(source, tmp_path):
    if "SPLAT_LAYOUT_BLENDER_ROOT" not in os.environ:
        pytest.skip("needs a Blender with a window: run ./dev test window")
    subject, floaters = source(), random_splats(150, 0, seed=3, size=0.04)
    floaters.position *= 2.6 / np.linalg.norm(floaters.position, axis=1, keepdims=True)
    floaters.opacity *= 0.5
    scan = Splats.joined([subject, floaters])
    bake(scan, RAW)
    formats.write(tmp_path / "Scan.ply", Capture(scan, up=(0, 0, 1)))
    pictures = ROOT / "out" / "walkthrough" / source.__name__
    pictures.mkdir(parents=True, exist_ok=True)

    with open_window((1280, 800)) as window:

        def choose(label):
            window.move(np.add(window.view().corner, 200))
            window.key("F3")
            window.type(label + "\n")

        def placed(points):
            return moved(points, window.run(world_of, "Scan") @ RAW)

        def look():
            centre, corner = placed(np.array([(0, 0, 0.4), (0, -1, 0.4)]))
            distance = 3.6 * np.linalg.norm(corner - centre)
            window.set_view(
                look_at(corner + 2 * (corner - centre) + (0.1 * distance, 0, 0.45 * distance), centre),
                distance=distance,
            )

        window.run(show_sidebar)
        window.settle()
        window.run(open_tab)
        window.import_splats(tmp_path / "Scan.ply")
        window.save_screenshot(pictures / "raw.jpg")

        choose("Level to Ground")
        up = np.diff(placed(np.array([(0, 0, 0), (0, 0, 1)])), axis=0)[0]
        assert np.degrees(np.arccos(up[2] / 7)) < 2 and abs(placed(np.zeros(3))[2]) < 0.3

        look()
        choose("Measure and Scale")
        for point in placed(FLOOR_POINTS):
            window.click(window.pixel(point))
        window.type(f"{REAL_LENGTH}m")
        window.save_screenshot(pictures / "measure.jpg")
        window.key("Return")
        assert np.linalg.norm(np.diff(placed(FLOOR_POINTS), axis=0)) == pytest.approx(REAL_LENGTH, rel=0.05)

        choose("Crop Box")
        window.key("s")
        window.type("1.05\n")
        window.save_screenshot(pictures / "crop.jpg")
        choose("Apply Crop")
        assert 0.97 * len(subject) < window.run(lambda: len(api.splats(bpy.data.objects["Scan"]))) < len(subject) + 5

        window.run(add_chair)
        window.run(lambda: setattr(bpy.context.tool_settings, "snap_elements", {"FACE"}))
        spot = placed(np.array([0.55, -0.35, 0]))
        window.key("g")
        window.click(window.pixel(spot), "ctrl")
        chair = window.run(
            lambda: np.array(bpy.context.object.bound_box).min(axis=0)[2] + bpy.context.object.location.z
        )
        assert abs(chair) < 0.15
        np.testing.assert_allclose(window.run(world_of, "Chair")[:2, 3], spot[:2], atol=0.5)

        view = window.view().matrix
        choose("Align Active Camera to View")
        np.testing.assert_allclose(window.run(world_of, "Camera"), np.linalg.inv(view), atol=1e-3)
        window.check_console()
