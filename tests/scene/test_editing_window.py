"""Editing, undo, playback, local view and several windows, with real input."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pytest

from support.reference import Placed
from support.scenes import UPRIGHT, look_at, random_splats, write_ply
from support.window_pictures import assert_alike, assert_shows

if TYPE_CHECKING:
    import bpy

    from support.window_server import session


def uploads():
    return session().drawing.device.counts["upload"]


def select_vertices(mask):
    bpy.context.object.data.vertices.foreach_set("select", mask)


def test_moving_and_deleting_vertices_and_undoing_it(window, ball):
    splats = ball[0].splats
    some = splats.position[:, 0] > 0.1
    window.run(select_vertices, some)
    window.push_undo()
    window.key("Tab", "g", "x")
    window.type("0.4\n")
    moved = [Placed(replace(splats, position=splats.position + some[:, None] * (0.4, 0, 0)), UPRIGHT)]
    assert_shows(window, moved)
    window.key("x", "v")
    assert_shows(window, [Placed(splats[~some], UPRIGHT)])
    window.key("ctrl+z")
    assert_shows(window, moved)
    window.key("Tab")
    assert_shows(window, moved)
    window.key("ctrl+z", "ctrl+z")
    assert_shows(window, ball)


def test_turning_applying_and_undoing(window, ball):
    before = window.run(uploads)
    window.key("r", "z")
    window.type("70\n")
    turned = [Placed(ball[0].splats, window.run(lambda: bpy.context.object.matrix_world))]
    window.key("ctrl+z")
    assert_shows(window, ball)
    window.key("ctrl+shift+z")
    assert window.run(uploads) == before
    for keys in (["ctrl+a", "a"], ["ctrl+z"], ["ctrl+shift+z"]):
        window.key(*keys)
        assert_shows(window, turned)
    np.testing.assert_allclose(window.run(lambda: bpy.context.object.matrix_world), np.eye(4), atol=1e-6)


def test_playback(window, ball):
    def animate():
        obj = bpy.context.object
        for frame, obj.location.z in ((1, 0), (250, 1)):
            obj.keyframe_insert("location", frame=frame)

    def draws():
        return session().drawing.device.counts["draw"]

    window.run(animate)
    drawn = window.run(draws)
    window.run(lambda: bpy.ops.screen.animation_play())
    window.wait_until(lambda: window.run(draws) > drawn + 10)
    window.run(lambda: bpy.ops.screen.animation_cancel(restore_frame=False))
    matrix = window.run(lambda: bpy.context.object.matrix_world)
    assert matrix[2, 3] > 0
    assert_shows(window, [Placed(ball[0].splats, matrix)])


def test_local_view_in_one_of_two_opposed_viewports(window, ball):
    window.key("shift+d", "x")
    window.type("0.6\n")
    copy = Placed(ball[0].splats, window.run(lambda: bpy.context.object.matrix_world))
    window.run(lambda: bpy.ops.screen.area_split(direction="VERTICAL"))
    window.move(window.pixel((0, 0, 0), viewport=1))
    window.key("slash")
    for viewport, eye in enumerate([(2, -4, 1), (-2, 4, -1)]):
        window.set_view(look_at(eye), viewport=viewport)
    assert_shows(window, [*ball, copy], viewport=0)
    assert_shows(window, [copy], viewport=1)


@pytest.mark.back_end
def test_a_second_window_with_its_own_scene(window, ball, tmp_path):
    others = random_splats(1500, seed=1, size=0.08)
    path = str(write_ply(tmp_path / "others.ply", others))

    def fill_second_window():
        second = bpy.context.window_manager.windows[1]
        second.scene = bpy.data.scenes.new("Second")
        with bpy.context.temp_override(window=second):
            bpy.ops.import_scene.splats(filepath=path)

    def pictures():
        states = session().viewports.regions._states.values()
        return [state.pacer.picture.read()[..., 3].mean() for state in states if state.pacer.picture]

    def close_second_window():
        with bpy.context.temp_override(window=bpy.context.window_manager.windows[1]):
            bpy.ops.wm.window_close()

    window.run(lambda: bpy.ops.wm.window_new_main())
    window.run(fill_second_window, viewport=None)
    window.settle()
    coverage = window.run(pictures, viewport=None)
    window.run(close_second_window, viewport=None)
    assert len(set(coverage)) == 2 and min(coverage) > 0.02
    window.redraw()
    assert_shows(window, ball)


def test_geometry_nodes_copies_are_not_speckled_with_blenders_vertex_dots(window, ball):
    def copy_through_nodes():
        source = bpy.context.object
        bpy.ops.mesh.primitive_plane_add(rotation=source.rotation_euler)
        bpy.ops.node.new_geometry_nodes_modifier()
        tree = bpy.context.object.modifiers[0].node_group
        info = tree.nodes.new("GeometryNodeObjectInfo")
        info.inputs["Object"].default_value, info.transform_space = source, "RELATIVE"
        tree.links.new(info.outputs["Geometry"], tree.nodes["Group Output"].inputs[0])
        source.hide_set(True)
        bpy.ops.object.select_all(action="DESELECT")

    window.run(lambda: setattr(bpy.context.space_data.overlay, "show_overlays", True))
    window.run(lambda: setattr(bpy.context.space_data.overlay, "show_text", False))
    window.key("alt+a")
    original = window.screenshot()
    window.run(copy_through_nodes)
    assert_alike(window.screenshot(), original, decibels=45)


def call(group, name, options):
    getattr(getattr(bpy.ops, group), name)("EXEC_DEFAULT", True, **options)


ACTIONS = [
    lambda w, r: (w.key("g", "xyz"[r.integers(3)]), w.type(f"{r.uniform(0, 0.5):.2f}\n")),
    lambda w, r: (w.key("r", "xyz"[r.integers(3)]), w.type(f"{r.integers(10, 170)}\n")),
    lambda w, r: (w.key("s", "xyz"[r.integers(3)]), w.type(f"{r.choice(['0.8', '1.3', '1-'])}\n")),
    lambda w, r: (w.key(r.choice(["shift+d", "alt+d"]), "x"), w.type("0.3\n")),
    lambda w, r: w.click(w.pixel(r.normal(0, 0.2, 3))),
    lambda w, r: w.run(call, "object", "transform_apply", {"isolate_users": True}),
    lambda w, r: w.run(call, "object", "origin_set", {"type": "ORIGIN_CURSOR"}),
    lambda w, r: w.key("a", "ctrl+j"),
    lambda w, r: (
        w.key("Tab", "alt+a"),
        w.run(call, "mesh", "select_random", {"ratio": 0.1}),
        w.key("x", "v", "Tab"),
    ),
    lambda w, r: w.key("ctrl+z", "ctrl+shift+z"),
    lambda w, r: (w.key("Delete"), w.key("ctrl+z")),
]


@pytest.mark.parametrize("seed", [1, 2])
def test_a_random_sequence_ends_as_a_fresh_load_of_its_file(window, ball, tmp_path, seed):
    random, path = np.random.default_rng(seed), str(tmp_path / "end.blend")
    for index in random.permutation(2 * list(range(len(ACTIONS)))):
        if not window.run(lambda: len(bpy.context.selected_objects)):
            window.key("a")
        ACTIONS[index](window, random)
    live = window.screenshot()
    window.run(lambda: bpy.ops.wm.save_as_mainfile(filepath=path))
    window.run(lambda: bpy.ops.wm.open_mainfile(filepath=path), viewport=None)
    assert live.mean() > 0.02
    assert_alike(window.screenshot(), live, decibels=60)
