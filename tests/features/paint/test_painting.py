"""Strokes of paint, without the mouse."""

import numpy as np
import pytest

from support.blender import (
    CAMERA,
    add_splats,
    api,
    assert_same_picture,
    assert_shows,
    bpy,
    module,
    session,
    work_done,
)
from support.scenes import dense_sheet, random_splats

HERE, ROWS, SHARES = np.eye(4), np.arange(100), np.zeros(100)


def stroke_on(obj, attribute="radiance:dc", value=(1.0, -1.0, 0.0), strength=1.0, **options):
    api.render(*CAMERA)
    sight = module("features.select.sight").Sight(bpy.context, obj, module("render.inputs").Camera(*CAMERA), None, True)
    painting = module("features.paint.painting")
    return painting.PaintStroke(sight, painting.Paint(attribute, value, strength, 0.5), **options)


@pytest.mark.back_end
@pytest.mark.parametrize("way", ["plain", "mirrored", "unpatched"])
def test_a_stroke_shows_at_once_and_is_stored_at_its_end(way, monkeypatch):
    old, new, aside = random_splats(300), random_splats(300), np.eye(4)
    aside[2, 3], new.sh[ROWS, 0] = 0.6, (old.sh[ROWS, 0] + (1, -1, 0)) / 2
    add_splats(old, aside)  # it shares the upload, and must not change
    obj, copies = add_splats(old), [HERE, np.diag([-1, 1, 1, 1])][: 1 + (way == "mirrored")]
    if way == "mirrored":
        obj.modifiers.new("Mirror", "MIRROR")
    if way == "unpatched":
        api.render(*CAMERA)
        monkeypatch.setattr(session().drawing.renderer, "broken", frozenset([module("render.routes").Part.PATCHING]))
    stroke, before = stroke_on(obj, strength=0.5), work_done()
    for rows in (ROWS[:60], ROWS):
        stroke.dab(rows, SHARES[rows])
    assert_shows((old, aside), *((old if way == "unpatched" else new, each) for each in copies))
    assert np.array_equal(api.splats(obj).sh, old.sh)
    stroke.finish()
    assert_shows((old, aside), *((new, each) for each in copies))
    assert np.allclose(api.splats(obj).sh, new.sh, atol=1e-6)
    work = work_done() - before
    assert way != "plain" or (work["uploaded splats"], work["upload"]) == (100, 0)


def test_a_linked_duplicate_with_a_modifier_follows():
    obj = add_splats(splats := random_splats(300))
    bpy.ops.object.duplicate(linked=True)
    bpy.context.object.modifiers.new("Mirror", "MIRROR")
    (stroke := stroke_on(obj, "opacity", 0.0)).dab(ROWS, SHARES)
    stroke.finish()
    assert_shows((splats[100:], HERE), (splats[100:], HERE), (splats[100:], np.diag([-1, 1, 1, 1])))


def test_erasing_shows_in_a_moving_view_and_to_rays():
    obj = add_splats(splats := dense_sheet())
    rows = np.flatnonzero(np.linalg.norm(splats.position[:, :2], axis=1) < 0.5)
    api.render(*CAMERA, moving=True)
    assert api.ray_cast((0, 0, 5), (0, 0, -1))
    (stroke := stroke_on(obj, "opacity", 0.0)).dab(rows, np.zeros(len(rows)))
    assert_same_picture(api.render(*CAMERA, moving=True), api.render(*CAMERA), 33)
    stroke.finish()
    assert not api.ray_cast((0, 0, 5), (0, 0, -1)) and api.ray_cast((0.8, 0, 5), (0, 0, -1))


def test_only_selected_splats_take_paint_if_asked():
    obj, mask = add_splats(splats := random_splats(300)), np.arange(300) < 40
    with pytest.raises(ValueError, match="no splats are selected"):
        stroke_on(obj, only_selected=True)
    api.select(obj, mask)
    (stroke := stroke_on(obj, "opacity", 1.0, only_selected=True)).dab(ROWS, SHARES)
    stroke.finish()
    assert np.array_equal(api.splats(obj).opacity, np.where(mask, 1, splats.opacity))
