"""What the viewport shows right after an import, in a scene that already has meshes."""

from typing import TYPE_CHECKING

import numpy as np
import pytest

from support.data import shared
from support.places import furnished_room, garden
from support.reference import Placed
from support.scenes import UPRIGHT, random_splats, room, write_ply
from support.window_pictures import assert_shows, interior

if TYPE_CHECKING:
    import bpy


def hidden():
    return [obj.name for obj in bpy.data.objects if obj.hide_get()]


def add_box(name, location=(0, 0, 0), scale=(1, 1, 1)):
    bpy.ops.mesh.primitive_cube_add(location=location)
    bpy.context.object.name, bpy.context.object.scale = name, scale


def import_ball(window, tmp_path, radius=1):
    splats = random_splats(1500, size=0.08 * radius)
    splats.position *= radius
    window.import_splats(write_ply(tmp_path / "ball.ply", splats))
    return [Placed(splats, UPRIGHT)]


def import_room(window, tmp_path):
    splats = room()
    # Seen along its diagonal, an exact grid has rows of equal depth, whose order is a matter of rounding.
    splats.position += np.random.default_rng(0).normal(0, 0.01, splats.position.shape)
    window.import_splats(write_ply(tmp_path / "Room.ply", splats, ["Vertical Axis: z"]))
    return [Placed(splats, np.eye(4))]


def eye_of(window):
    return np.linalg.inv(window.view().matrix)[:3, 3]


@pytest.fixture
def factory(window):
    """The factory scene, with nothing drawn over the splats."""
    window.run(lambda: setattr(bpy.context.space_data.overlay, "show_overlays", False))
    window.run(lambda: setattr(bpy.context.space_data, "show_gizmo", False))


@pytest.mark.parametrize("perspective", ["PERSP", "ORTHO"])
@pytest.mark.parametrize("radius", [0.1, 0.4, 1, 2])
def test_the_default_cube_gives_way(window, factory, tmp_path, radius, perspective):
    window.run(lambda: setattr(bpy.context.region_data, "view_perspective", perspective))
    ball = import_ball(window, tmp_path, radius)
    assert window.run(hidden) == ["Cube"]
    assert "Hid Cube in the viewport to show the capture: Alt+H" in window.read_console()
    assert window.run(lambda: bpy.data.objects["Cube"].hide_render)
    assert_shows(window, ball)


def test_undo_and_alt_h_bring_the_cube_back(window, tmp_path):
    window.push_undo()
    import_ball(window, tmp_path)
    window.key("ctrl+z")
    assert (window.run(hidden), window.run(lambda: len(bpy.data.objects))) == ([], 3)
    window.key("ctrl+shift+z")
    assert window.run(hidden) == ["Cube"]
    window.key("alt+h")
    assert window.run(lambda: bpy.data.objects["Cube"].visible_get())


def test_the_default_cube_stays_where_it_covers_little(window, tmp_path):
    import_ball(window, tmp_path, 20)
    assert window.run(hidden) == []


@pytest.mark.parametrize("around", ["the capture", "the view"])
def test_any_solid_gives_way(window, tmp_path, around):
    def add_sphere(location):
        bpy.ops.mesh.primitive_uv_sphere_add(location=location)
        bpy.context.object.scale = (-1.5, 1.4, 1.3)

    window.clear()
    window.push_undo()
    import_ball(window, tmp_path)
    eye = eye_of(window)
    window.key("ctrl+z")
    window.run(add_sphere, eye.tolist() if around == "the view" else (0, 0, 0))
    ball = import_ball(window, tmp_path)
    assert window.run(hidden) == ["Sphere"]
    assert_shows(window, ball)
    assert not window.run(lambda: any(obj.hide_render for obj in bpy.data.objects))


def floor():
    bpy.ops.mesh.primitive_plane_add(size=20)


def slab():
    add_box("Slab", (0, 0, -1.95), (10, 10, 2))


def hall():
    add_box("Hall", scale=(20, 20, 20))


def wire():
    add_box("Guide", scale=(1.5, 1.5, 1.5))
    bpy.context.object.display_type = "WIRE"


def no_faces():
    bpy.context.collection.objects.link(bpy.data.objects.new("Nothing", bpy.data.meshes.new("Nothing")))
    add_box("Flat", scale=(0, 0, 0))


@pytest.mark.parametrize("build", [floor, slab, hall, wire, no_faces])
def test_meshes_that_leave_the_capture_in_sight_stay(window, tmp_path, build):
    window.clear()
    window.run(build)
    import_ball(window, tmp_path)
    assert window.run(hidden) == []
    assert "Local View" not in window.read_console()


def thick_walls():
    add_box("Set", scale=(1.6, 1.6, 1.6))
    bpy.context.object.modifiers.new("Walls", "SOLIDIFY").thickness = 0.1


def furnished_box():
    add_box("Set", scale=(1.6, 1.6, 1.6))
    add_box("Chair", (-1, 1, -1.3), (0.2, 0.2, 0.3))


def flat():
    add_box("Set", (1.5, 0, 0), (0.05, 5, 5))


@pytest.mark.parametrize("build", [thick_walls, furnished_box, flat])
def test_a_set_in_the_way_stays_and_is_named(window, tmp_path, build):
    window.clear()
    window.run(build)
    ball = import_ball(window, tmp_path)
    assert window.run(hidden) == []
    assert "The capture is behind Set: Local View (/)" in window.read_console()
    window.key("slash")
    assert_shows(window, ball)


def test_a_room_is_seen_from_inside_without_the_default_cube(window, factory, tmp_path):
    walls = import_room(window, tmp_path)
    assert (np.abs(eye_of(window) - (0, 0, 1.5)) < (2.5, 2.5, 1)).all()
    assert_shows(window, walls)


def test_props_stay_in_a_room(window, tmp_path):
    window.clear()
    window.run(add_box, "Statue", (0, 0, 0.9), (0.3, 0.3, 0.9))
    window.run(add_box, "Crate", (1, -1, 0.5), (0.5, 0.5, 0.5))
    import_room(window, tmp_path)
    assert window.run(hidden) == []


def test_a_plan_view_of_a_room_stays_a_plan(window, tmp_path):
    window.run(lambda: bpy.ops.view3d.view_axis(type="TOP"))
    import_room(window, tmp_path)
    np.testing.assert_allclose(window.view().matrix[:3, :3], np.eye(3), atol=1e-6)


def test_the_kitchen_shows_its_cupboards_under_its_worktop(window, factory):
    window.import_splats(shared("captures/kitchen.spz"))
    assert window.run(hidden) == ["Cube"]
    picture = window.screenshot()
    red, green, blue = picture.transpose(2, 0, 1)
    rows, _ = np.nonzero((red > green + 0.2) & (blue > green) & interior(picture))  # the pink doors
    assert len(rows) > 0.02 * red.size and np.median(rows) > len(picture) / 2


def test_a_garden_opens_at_eye_height_under_its_far_sky(window, factory, tmp_path):
    window.import_splats(write_ply(tmp_path / "garden.ply", garden(0, sky=20_000)))
    assert eye_of(window)[2] == pytest.approx(1.6, abs=0.2)
    red, _, blue = window.screenshot().transpose(2, 0, 1)
    assert np.mean((blue > 0.85) & (blue > red + 0.3)) > 0.03


def test_the_file_browsers_import_can_be_adjusted_and_undone(window, tmp_path):
    def up():
        return tuple(np.rint(window.run(lambda: bpy.data.objects["room"].matrix_world)[2, :3]))

    def browser():
        areas = (area for each in bpy.context.window_manager.windows for area in each.screen.areas)
        return next((area.spaces.active for area in areas if area.type == "FILE_BROWSER"), None)

    def is_open():
        return bool(browser() and browser().params)

    def choose(folder):
        browser().params.directory, browser().params.filename = folder.encode(), "room.ply"

    write_ply(tmp_path / "room.ply", furnished_room(0))
    window.push_undo()
    window.run(lambda: setattr(bpy.context.preferences.view, "filebrowser_display_type", "SCREEN"))
    window.run(lambda: bpy.ops.import_scene.splats_browse("INVOKE_DEFAULT"))
    window.wait_until(lambda: window.run(is_open, viewport=None))
    window.run(choose, str(tmp_path), viewport=None)
    window.move((400, 300))
    window.key("Return")
    assert up() == (0, 0, 1) and "+Z is up, as the capture stands on it" in window.read_console()
    assert window.run(lambda: any(region.type == "HUD" and region.width > 1 for region in bpy.context.area.regions))

    window.run(lambda: setattr(bpy.context.window_manager.operators[-1].properties, "up_axis", "-X"))
    window.run(lambda: bpy.ops.ed.undo_redo())
    assert up() == (-1, 0, 0) and window.run(lambda: len(bpy.data.objects)) == 4
    window.key("ctrl+z")
    assert window.run(lambda: len(bpy.data.objects)) == 3


def test_the_view_stays_at_eye_height_when_the_room_is_levelled(window, tmp_path):
    splats = furnished_room(0)
    splats.position[:, 2] -= 1.5
    path = write_ply(tmp_path / "room.ply", splats)
    window.import_splats(path)
    before = eye_of(window)
    window.run(lambda: bpy.ops.object.splats_level("EXEC_DEFAULT", True))
    np.testing.assert_allclose(eye_of(window) - before, (0, 0, 1.5), atol=0.02)
    window.key("ctrl+z")
    np.testing.assert_allclose(eye_of(window), before, atol=1e-4)

    window.run(lambda: bpy.ops.import_scene.splats(filepath=str(path), up_axis="X"))
    window.run(lambda: bpy.ops.object.splats_level())
    assert eye_of(window)[2] == pytest.approx(1.6, abs=0.15)
