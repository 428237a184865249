"""The tint, hiding, and the operators that need no mouse."""

import numpy as np
import pytest

from addon.core.steps import finish
from support import shots
from support.blender import (
    CAMERA,
    Matrix,
    add_splats,
    api,
    assert_same_picture,
    assert_shows,
    bpy,
    import_file,
    module,
    session,
    snapshot,
    work_done,
    work_of,
)
from support.scenes import dense_sheet, random_splats, room

HERE, SPLATS = np.eye(4), random_splats(300)
SOME = SPLATS.position[:, 0] > 0


def with_hidden(splats, mask):
    api.select(obj := add_splats(splats), mask)
    bpy.ops.object.splats_hide()
    return obj


def tinted():
    """As a viewport draws it, if the theme's colour were white and covered all."""
    drawing = session().drawing
    groups = drawing.marked_groups(snapshot(), drawing.uploads.of(snapshot(), snapshot().placements)[0], (1, 1, 1, 1))
    frame = module("render.renderer").Frame(groups, module("render.inputs").Camera(*CAMERA), None, "AUTO")
    return drawing.renderer.render(frame).read()


@pytest.mark.back_end
def test_the_tint_follows_the_selection_and_uploads_only_the_marks_that_change():
    obj, mask = add_splats(splats := random_splats(70_000, 0, size=0.01)), np.arange(70_000) % 5 == 0
    api.select(obj, mask)
    plain, _, before = api.render(*CAMERA), tinted(), work_done()
    mask[np.argsort(splats.position[:, 1])[:1000]] = True
    api.select(obj, mask)
    picture, work = tinted(), work_done() - before
    assert 0 < work["uploaded marks"] <= 8000 and not work["upload"] and not work["uploaded splats"]
    assert np.array_equal(api.render(*CAMERA), plain)
    splats.sh[mask] = 0.5 / 0.28209479
    obj.hide_set(True), add_splats(splats)
    assert_same_picture(picture, api.render(*CAMERA), 55)


def test_equal_captures_hide_their_own_splats_and_share_one_upload():
    with_hidden(SPLATS, SOME)
    with_hidden(SPLATS, ~SOME).location.z = 0.5
    assert work_of(*CAMERA)["upload"] == 1
    assert_shows((SPLATS[~SOME], HERE), (SPLATS[SOME], Matrix.Translation((0, 0, 0.5))))


@pytest.mark.back_end
def test_a_moving_view_merges_around_what_is_hidden():
    splats = dense_sheet()
    with_hidden(splats, np.linalg.norm(splats.position[:, :2], axis=1) < 0.5)
    still, work = api.render(*CAMERA), work_of(*CAMERA, moving=True)
    assert work["projected splats"] < len(splats) / 2
    assert_same_picture(api.render(*CAMERA, moving=True), still, 33)


def test_hidden_splats_cannot_be_selected_and_come_back_selected():
    obj = with_hidden(SPLATS, SOME)
    obj.modifiers.new("Mirror", "MIRROR")
    assert_shows((SPLATS[~SOME], HERE), (SPLATS[~SOME], np.diag([-1, 1, 1, 1])))
    api.select(obj, SOME)
    assert not api.selection(obj).any()
    bpy.ops.object.splats_reveal()
    assert np.array_equal(api.selection(obj), SOME)
    assert_shows((SPLATS, HERE), (SPLATS, np.diag([-1, 1, 1, 1])))


def test_renders_and_exports_have_the_hidden_splats_and_no_tint(tmp_path):
    obj = shots.set_up(tmp_path)
    whole, rows = shots.rendered(tmp_path), np.arange(len(obj.data.vertices))
    module("data.selection").hide(obj, rows % 2 == 0)
    api.select(obj, rows % 2 == 1)
    assert np.array_equal(shots.rendered(tmp_path), whole)
    module("data.objects").select_only(bpy.context, [obj])
    bpy.ops.export_scene.splats(filepath=str(tmp_path / "all.ply"))
    assert len(api.splats(import_file(tmp_path / "all.ply"))) == len(rows)


def test_all_invert_and_the_ranges_leave_out_what_is_cropped():
    obj, operators = add_splats(SPLATS, Matrix.Scale(2, 4)), bpy.ops.object
    api.add_crop(obj, Matrix.Translation((10, 0, 0)) @ Matrix.Scale(10, 4))
    is_faint, is_large = SPLATS.opacity <= 0.5, 2 * SPLATS.scale.max(axis=1) >= 0.2
    for act, expected in (
        (lambda: operators.splats_select_all(), True),
        (lambda: operators.splats_select_opacity(most=0.5), is_faint),
        (lambda: operators.splats_select_all(action="INVERT"), ~is_faint),
        (lambda: operators.splats_select_size(least=0.2, mode="AND"), ~is_faint & is_large),
        (lambda: operators.splats_select_colour(tolerance=2), True),
        (lambda: operators.splats_select_all(action="DESELECT"), False),
    ):
        assert act() == {"FINISHED"} and np.array_equal(api.selection(obj), SOME & expected)
    with pytest.raises(RuntimeError, match="no splats are selected"):
        operators.splats_select_more()


@pytest.mark.parametrize(("name", "options"), [("all", {"action": "DESELECT"}), ("opacity", {"most": 0.5})])
def test_a_new_selection_ends_that_of_other_captures(name, options):
    api.select(other := add_splats(SPLATS), SOME)
    add_splats(SPLATS)
    bpy.ops.object.splats_select_opacity(mode="ADD")
    assert np.array_equal(api.selection(other), SOME)
    getattr(bpy.ops.object, f"splats_select_{name}")(**options)
    assert not api.selection(other).any()


def test_a_piece_that_stops_at_surfaces_is_never_the_whole_room():
    obj, piece_at = add_splats(room(20)), module("features.select.selecting").piece_at
    assert finish(piece_at(bpy.context, obj, 210, lifts_off=False)).all()
    with pytest.raises(module("data.datablock").SplatDataError, match="nearly all of the capture"):
        finish(piece_at(bpy.context, obj, 210, lifts_off=True))
