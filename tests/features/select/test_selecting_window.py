"""Clicking on splats, and what stays visible among them."""

from typing import TYPE_CHECKING

import numpy as np
import pytest

from support.reference import Placed
from support.scenes import UPRIGHT, look_at, random_splats, room, sheet, write_ply
from support.window_pictures import assert_shows, interior

if TYPE_CHECKING:
    import bpy

pytestmark = pytest.mark.back_end


LEFT, RIGHT = (-1.2, 0, 0), (1.2, 0, 0)


def selection():
    active = bpy.context.view_layer.objects.active
    return sorted(obj.name for obj in bpy.context.selected_objects), active and active.name


def add_cube(location, size=0.4):
    bpy.ops.mesh.primitive_cube_add(location=location, size=size)
    bpy.context.object.color = (0, 0, 1, 1)
    bpy.ops.object.select_all(action="DESELECT")


def show_overlays():
    bpy.context.space_data.overlay.show_overlays = bpy.context.space_data.show_gizmo = True
    bpy.context.scene.cursor.location = 0, 0, -50  # its red ring would count as orange
    bpy.context.space_data.overlay.show_text = bpy.context.space_data.show_gizmo_navigate = False


def is_orange(picture):
    red, green, blue = picture.transpose(2, 0, 1)
    return (red > 0.6) & (red - blue > 0.4) & (green < red) & (green > blue + 0.15)


@pytest.fixture
def pair(window, tmp_path):
    splats = random_splats(600, size=0.08)
    window.clear()
    for name, location in (("Left", LEFT), ("Right", RIGHT)):
        window.import_splats(write_ply(tmp_path / f"{name}.ply", splats))
        window.run(lambda at: setattr(bpy.context.object, "location", at), location)
    window.run(lambda: bpy.ops.object.select_all(action="DESELECT"))
    window.set_view(look_at((0, -7, 0)))
    window.push_undo()


@pytest.fixture
def inside(window, tmp_path):
    """In a closed, green room, looking along +Y."""
    splats = room()
    splats.sh[:, 0] = -1.2, 0, -1.2
    window.clear()
    window.import_splats(write_ply(tmp_path / "Room.ply", splats, ["Vertical Axis: z"]))
    window.run(show_overlays)
    window.run(lambda: bpy.ops.object.select_all(action="DESELECT"))
    window.set_view(look_at((0.3, -2.5, 1.5), (0, 0, 1)))


def test_click_shift_click_and_a_click_on_nothing(window, pair):
    window.click(window.pixel(LEFT))
    assert window.run(selection) == (["Left"], "Left")
    window.click(window.pixel(RIGHT))
    assert window.run(selection) == (["Right"], "Right")
    window.click(window.pixel(LEFT), "shift")
    assert window.run(selection) == (["Left", "Right"], "Left")
    window.click(window.pixel(LEFT), "shift")
    assert window.run(selection)[0] == ["Right"]
    window.key("ctrl+z")
    assert window.run(selection)[0] == ["Left", "Right"]
    window.click(window.pixel((0, 0, 2)))
    assert window.run(selection)[0] == []


@pytest.mark.parametrize(("y", "winner"), [(-2, "Cube"), (2, "Left")])
def test_the_nearer_of_mesh_and_splats_wins(window, pair, y, winner):
    place = LEFT[0] * (7 + y) / 7, y, 0
    window.run(add_cube, place)
    window.click(window.pixel(place))
    assert window.run(selection)[0] == [winner]


def test_an_unselectable_capture_is_not_selected(window, pair):
    window.run(lambda: setattr(bpy.data.objects["Left"], "hide_select", True))
    window.click(window.pixel(LEFT))
    assert window.run(selection)[0] == []


def test_box_select_still_starts_on_splats(window, pair):
    window.run(show_overlays)
    window.drag(window.pixel(LEFT), window.pixel((3, 0, 2)))
    assert window.run(selection)[0] == ["Left", "Right"]


def test_the_tweak_tool_selects_and_drags(window, pair):
    window.run(lambda: bpy.ops.wm.tool_set_by_id(name="builtin.select"))
    window.drag(window.pixel(LEFT), window.pixel((-1.2, 0, 1)), steps=8)
    assert window.run(selection) == (["Left"], "Left")
    assert 0.7 < window.run(lambda: bpy.data.objects["Left"].location.z) < 1.05


@pytest.mark.parametrize("name", ["Left", "Empty"])
def test_the_tweak_tool_drags_the_whole_selection_and_a_click_narrows_it(window, pair, name):
    window.run(show_overlays)
    window.run(lambda: bpy.ops.object.empty_add(location=(1.2, -1.5, 0), radius=0.3))
    window.run(lambda: bpy.ops.object.select_all(action="SELECT"))
    window.run(lambda: bpy.ops.wm.tool_set_by_id(name="builtin.select"))

    def place():
        return window.pixel(window.run(lambda: bpy.data.objects[name].location))

    window.drag(place(), place() - (0, 50), steps=8)
    assert min(window.run(lambda: [obj.location.z for obj in bpy.data.objects])) > 0.3
    window.click(place())
    assert window.run(selection) == ([name], name)


def test_a_click_on_a_grid_line_selects_the_splats_below_it(window, ball):
    window.run(show_overlays)
    window.run(lambda: setattr(bpy.context.object, "location", (0, 0, -1)))
    window.set_view(look_at((2.4, -3, 1.2), (0, 0, -1)))
    for point in [(1, -1, 0), (1, -0.8, 0), (0.8, -1, 0), (1, -1.2, 0), (0.6, -1, 0)]:
        window.run(lambda: bpy.ops.object.select_all(action="DESELECT"))
        window.click(window.pixel(point))
        assert window.run(selection)[0] == ["ball"], point


def test_the_picture_follows_a_drag_before_it_is_confirmed(window, ball):
    window.move(window.pixel((0, 0, 0)))
    window.key("g")
    window.move(window.pixel((0.3, 0.3, 0.4)))
    matrix = window.run(lambda: bpy.context.object.matrix_world)
    assert matrix[2, 3] > 0.2
    assert_shows(window, [Placed(ball[0].splats, matrix)])
    window.key("Escape")
    assert_shows(window, [Placed(ball[0].splats, UPRIGHT)])


def test_a_room_seen_from_inside_shows_that_it_is_selected(window, inside):
    window.run(lambda: setattr(bpy.context.space_data.overlay, "show_object_origins", False))  # the dot is orange
    assert is_orange(window.screenshot()).sum() < 10
    window.click(window.pixel((1, 3, 2)))
    assert window.run(selection) == (["Room"], "Room")
    assert is_orange(window.screenshot()).sum() > 1000


def test_a_capture_with_far_strays_shows_that_it_is_selected(window, tmp_path):
    splats = random_splats(1500, degree=0)
    splats.position[:10] *= 1000
    splats.sh[:] = 0
    window.clear()
    window.run(show_overlays)
    window.import_splats(write_ply(tmp_path / "strays.ply", splats))
    assert is_orange(window.screenshot()).sum() > 300


ADDERS = {
    "mesh": lambda at: bpy.ops.mesh.primitive_cube_add(location=at, size=0.5),
    "light": lambda at: bpy.ops.object.light_add(location=at),
    "empty": lambda at: bpy.ops.object.empty_add(location=at, type="CUBE", radius=0.3),
    "camera": lambda at: bpy.ops.object.camera_add(location=at, rotation=(1.5, 0, 0.5)),
}


@pytest.mark.parametrize("kind", ADDERS)
def test_outlines_in_front_stay_visible_in_a_room(window, inside, kind):
    window.run(ADDERS[kind], (0, 0, 1))
    in_room = is_orange(window.screenshot()).sum()
    window.run(lambda: bpy.data.objects["Room"].hide_set(True))
    alone = is_orange(window.screenshot()).sum()
    assert alone > 30 and in_room > 0.7 * alone


def test_a_light_in_a_room_can_be_clicked(window, inside):
    window.run(ADDERS["light"], (0, 0, 1))
    window.run(lambda: bpy.ops.object.select_all(action="DESELECT"))
    window.click(window.pixel((0, 0, 1)))
    assert window.run(selection)[0] == ["Point"]


def test_the_cursor_gizmos_and_camera_frame_show_in_a_room(window, inside):
    def changed(action):
        before = window.screenshot()
        window.run(action)
        return ((np.abs(window.screenshot() - before).max(axis=2) > 0.1) & interior(before)).sum()

    assert changed(lambda: setattr(bpy.context.scene.cursor, "location", (0, 1, 1))) > 40
    window.run(ADDERS["camera"], (0, 0, 1))
    assert changed(lambda: setattr(bpy.context.space_data, "show_gizmo_object_translate", True)) > 300
    window.run(lambda: bpy.ops.view3d.object_as_camera())
    assert changed(lambda: setattr(bpy.context.scene.camera.data, "passepartout_alpha", 1)) > 10_000


def turn_cursor():
    bpy.context.scene.cursor.location, bpy.context.scene.cursor.rotation_euler = (0.4, 1, 1.2), (0.5, 0.3, 0.9)


def show_names():
    bpy.context.space_data.overlay.show_text = True
    for obj in bpy.data.objects:
        obj.show_name = obj.name != "Wall"


@pytest.mark.parametrize("perspective", ["PERSP", "ORTHO"])
@pytest.mark.parametrize("show", [turn_cursor, show_names])
def test_the_cursor_and_names_look_the_same_with_splats_behind_them(window, tmp_path, show, perspective):
    def marks(has_wall):
        window.run(lambda: bpy.data.objects["Wall"].hide_set(not has_wall))
        return window.screenshot()[60:]  # below the view's own text

    splats = sheet((-4, 2, -3), np.array([8, 0, 0]), np.array([0, 0, 7]))
    splats.sh[:] = 0
    window.clear()
    window.import_splats(write_ply(tmp_path / "Wall.ply", splats, ["Vertical Axis: z"]))
    window.run(show_overlays)
    window.run(lambda: setattr(bpy.context.space_data.shading, "background_color", (0.214,) * 3))  # the splats' grey
    window.run(ADDERS["empty"], (-0.5, -1, 1))
    window.run(ADDERS["light"], (0.5, -1, 1.5))
    window.set_view(look_at((0.3, -2.5, 1.5), (0, 0, 1)), perspective)
    before = marks(False), marks(True)
    window.run(show)
    alone, on_wall = (np.abs(marks(has_wall) - before[has_wall]).max(axis=2) > 0.15 for has_wall in (False, True))
    assert alone.sum() > 80
    assert (alone & on_wall).sum() > 0.8 * (alone | on_wall).sum()


@pytest.mark.parametrize("keys", ["alt+z", "shift+z"])
def test_meshes_show_and_are_clicked_through_splats_in_xray_and_wireframe(window, inside, keys):
    window.key(keys)
    before = window.screenshot()
    window.run(lambda: setattr(bpy.context.space_data.shading, "wireframe_color_type", "OBJECT"))
    window.run(add_cube, (0, 5, 1), 2)
    assert (np.abs(window.screenshot() - before).max(axis=2) > 0.1).sum() > 300
    window.click(window.pixel((1, 4, 1)))
    assert window.run(selection)[0] == ["Cube"]
    window.click(window.pixel((-2, 3, 2)))
    assert window.run(selection)[0] == ["Room"]


@pytest.mark.parametrize(("y", "winner"), [(0.1, "Plane"), (0.5, "Soft")])
def test_a_click_goes_to_what_shows_more_where_a_plane_cuts_a_soft_splat(window, tmp_path, y, winner):
    splat = random_splats(1, degree=0)
    splat.position[:], splat.scale[:], splat.opacity[:] = 0, 0.6, 0.75  # 0.42 and 0.60 lie before the plane
    window.clear()
    window.import_splats(write_ply(tmp_path / "Soft.ply", splat))
    window.run(lambda: bpy.ops.mesh.primitive_plane_add(location=(0, y, 0), rotation=(np.pi / 2, 0, 0)))
    window.run(lambda: bpy.ops.object.select_all(action="DESELECT"))
    window.set_view(look_at((0, -7, 0)))
    window.click(window.pixel((0, 0, 0)))
    assert window.run(selection)[0] == [winner]
